"""Two models head to head: is one better, for which work, and how sure is that?"""

from pydantic import BaseModel, Field

from app.errors import NotFound, UserError
from app.languages import _, local, ngettext
from app.leaderboard.fitting import METHODS
from app.leaderboard_pages.views.board import BoardView, ModelLine, Provenance
from app.leaderboard_pages.views.model import Elsewhere, Record, other_boards, records_of
from app.leaderboard_pages.views.reader import Reader
from app.notices import with_range
from app.rating import Comparison, Method
from app.votes import Slice


class ComparedElsewhere(Elsewhere):
    comparison: Comparison


class CompareView(BaseModel):
    board: Provenance
    a: ModelLine
    b: ModelLine
    summary: str
    comparison: Comparison | None = Field(description="Null where no votes connect the two.")
    record: Record
    by_method: list[ComparedElsewhere]
    by_slice: list[ComparedElsewhere]


def compare_view(reader: Reader, board: BoardView, name_a: str, name_b: str) -> CompareView:
    place_a, place_b = reader.place_of(name_a), reader.place_of(name_b)
    fitted, address = reader.fitted, reader.address
    if place_a == place_b:
        raise UserError(_("Choose two different models to compare."))
    if fitted is None or fitted.pairs is None:
        raise NotFound(
            _("Only a board's latest snapshot, or a pinned one, can compare models."), code="thinned"
        )
    a, b = board.models[place_a], board.models[place_b]
    comparison = fitted.board.compare(a.model, b.model) if a.group == b.group else None
    return CompareView(
        board=board,
        a=a,
        b=b,
        summary=summarise(a.model, b.model, comparison),
        comparison=comparison,
        record=next(each for each in records_of(fitted, place_a) if each.opponent == b.model),
        by_method=_elsewhere(reader, a.model, b.model, [(method, address.of) for method in METHODS]),
        by_slice=_elsewhere(reader, a.model, b.model, [(address.method, of) for of in reader.parts()]),
    )


def summarise(a: str, b: str, pair: Comparison | None) -> str:
    if pair is None:
        return _("No votes connect {a} and {b}, so they cannot be compared.", a=a, b=b)
    more = pair.votes_to_confirm
    if not pair.settled:
        if not more:
            return _("Too close to call between {a} and {b}.", a=a, b=b)
        return ngettext(
            "Too close to call between {a} and {b}; about {n:,} more vote would confirm a gap this size.",
            "Too close to call between {a} and {b}; about {n:,} more votes would confirm a gap this size.",
            more,
            a=a,
            b=b,
        )
    rates = (pair.win_rate, pair.win_rate_lower, pair.win_rate_upper)
    if pair.difference < 0:
        a, b, rates = b, a, (1 - rates[0], 1 - rates[2], 1 - rates[1])
    values = {"a": a, "b": b, "share": share_with_interval(*rates)}
    if pair.confirmed:
        return _("Confirmed: {a} wins {share} against {b}.", **values)
    if not more:
        return _("Ahead for now: {a} wins {share} against {b}.", **values)
    return ngettext(
        "Ahead for now: {a} wins {share} against {b}; about {n:,} more vote would confirm it.",
        "Ahead for now: {a} wins {share} against {b}; about {n:,} more votes would confirm it.",
        more,
        **values,
    )


def share_with_interval(share: float, lower: float, upper: float) -> str:
    """With a decimal where whole percents would hide which side of a half, or of certainty, an end is on."""
    ends = {round(100 * lower), round(100 * upper)}
    digits = 1 if len(ends) == 1 or ends & {0, 50, 100} else 0
    return with_range(
        local(share, f".{digits}%"), *(local(100 * end, f".{digits}f") for end in (lower, upper))
    )


def _elsewhere(reader: Reader, a: str, b: str, boards: list[tuple[Method, Slice]]) -> list[ComparedElsewhere]:
    return [
        ComparedElsewhere(**dict(where), comparison=board.compare(a, b))
        for where, board in other_boards(reader, boards, details=True)
        if a in board and b in board and board[a].group == board[b].group
    ]
