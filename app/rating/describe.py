"""A board's method in plain words, the same for a terminal and a page."""

from app.languages import N_, _, local, ngettext
from app.notices import Notice, Wording, labelled, with_commas
from app.rating.board import Board
from app.rating.controls import SIDE
from app.vocabulary import plain_name

_RATINGS = {
    "bt": N_("Bradley-Terry ratings, fitted to all votes at once."),
    "style": N_(
        "Bradley-Terry ratings with style control: the effects of length, headers, list items and "
        "bold text are fitted too, and taken out."
    ),
    "elo": N_("Online Elo ratings with K = {k:g}, which depend on the votes' order."),
}
_INTERVALS = Wording(
    {
        "vote": N_(
            "The {confidence:.0%} intervals come from {rounds:count bootstrap round} with seed {seed}, "
            "resampling single votes."
        ),
        "voter": N_(
            "The {confidence:.0%} intervals come from {rounds:count bootstrap round} with seed {seed}, "
            "resampling voters ({voters:,} known, {effective_voters:,.0f} effective)."
        ),
        "prompt": N_(
            "The {confidence:.0%} intervals come from {rounds:count bootstrap round} with seed {seed}, "
            "resampling prompts ({prompts:,} known, {effective_prompts:,.0f} effective)."
        ),
        "both": N_(
            "The {confidence:.0%} intervals come from {rounds:count bootstrap round} with seed {seed}, "
            "resampling both voters ({voters:,} known, {effective_voters:,.0f} effective) "
            "and prompts ({prompts:,} known, {effective_prompts:,.0f} effective)."
        ),
    }
)
_RANKS = {
    "each": N_("A rank range holds for one model at a time, not for all at once."),
    "all": N_("The rank ranges hold for all models at once."),
}


def describe_method(board: Board) -> str:
    """One paragraph of plain text on how the board's numbers were made."""
    return " ".join([_ratings(board), _scale(board), _intervals(board), _votes(board)])


def _ratings(board: Board) -> str:
    method = _(_RATINGS[board.method], k=board.settings.k or 0)
    if board.controls:  # only a file's board has them, which no page shows
        names = ", ".join("being side A" if name == SIDE else name for name in board.controls)
        method += f" Also fitted and taken out: {names}."
    return method + " " + _("A tie or a both-bad counts as half a win.")


def _scale(board: Board) -> str:
    anchor = board.settings.anchor
    if anchor is None:
        return _("A gap of 400 points means odds of 10 to 1, and the mean is 1000.")
    return _(
        "A gap of 400 points means odds of 10 to 1. {model} is fixed at {rating:g}, "
        "and the other models' intervals are for their distance from it.",
        model=anchor.model,
        rating=anchor.rating,
    )


def _intervals(board: Board) -> str:
    settings = board.settings
    unit = settings.resample if settings.resample in _INTERVALS.sentences else "vote"
    return f"{_INTERVALS.say(Notice(unit, vars(settings)))} {_(_RANKS[settings.ranks])}"


def _votes(board: Board) -> str:
    tally = board.votes
    if not tally.excluded:
        return ngettext(
            "{n:,} vote counted, none left out.", "{n:,} votes counted, none left out.", tally.counted
        )
    reasons = (
        labelled(plain_name("reason", reason).replace("_", " "), local(votes, ","))
        for reason, votes in tally.excluded.items()
    )
    return ngettext(
        "{counted:,} of {n:,} vote counted (left out, {reasons}).",
        "{counted:,} of {n:,} votes counted (left out, {reasons}).",
        tally.read,
        counted=tally.counted,
        reasons=with_commas(reasons),
    )
