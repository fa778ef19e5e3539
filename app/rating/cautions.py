"""What a reader of a board must know about small or odd data, as notices and in plain words."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from app.languages import N_
from app.notices import Notice, Wording
from app.rating.bradley_terry import PRIOR, Fit
from app.rating.cells import Cells
from app.rating.standings import PROVISIONAL_BELOW, Records

_CONFOUNDED = 0.02
"""A term is confounded when models and other terms leave less than this share of its information."""

BOARD_WORDING = Wording(
    {
        "no_votes": N_("There are no votes to rate."),
        "same_model": N_("This board leaves out {votes:count vote} with the same model on both sides."),
        "no_style_counts": N_("This board leaves out {votes:count vote} with no style counts."),
        "no_control_values": "This board leaves out {votes:count vote} with no value of a control.",
        "not_style": (
            "The style counts have columns for {terms:list}, which style control does not know. "
            "They are not used, unless you name them as controls."
        ),
        "models_left_out": N_("Not on this board, for lack of a vote that counts: {models:list}."),
        "no_anchor": N_(
            "The anchor, {models:list}, has no votes on this board, so the mean is 1000 instead."
        ),
        "few_rounds": N_("Intervals from {rounds:count round} are unreliable. Use {enough} or more."),
        "no_voters": N_("No vote names its voter, so the intervals resample single votes."),
        "no_prompts": N_("No vote names its prompt, so the intervals resample single votes."),
        "few_voters": N_(
            "The votes come from too few voters to resample ({known:,} known, {effective:.1f} effective). "
            "The intervals resample single votes, and the board describes these few people, "
            "not voters at large."
        ),
        "few_prompts": N_(
            "The votes come from too few prompts to resample ({known:,} known, {effective:.1f} effective). "
            "The intervals resample single votes, and the board describes these few prompts only."
        ),
        "no_voters_one_way": N_("No vote names its voter, so the intervals resample prompts alone."),
        "no_prompts_one_way": N_("No vote names its prompt, so the intervals resample voters alone."),
        "few_voters_one_way": N_(
            "The votes come from too few voters to resample ({known:,} known, {effective:.1f} effective). "
            "The intervals resample prompts alone, and the board describes these few people, "
            "not voters at large."
        ),
        "few_prompts_one_way": N_(
            "The votes come from too few prompts to resample ({known:,} known, {effective:.1f} effective). "
            "The intervals resample voters alone, and the board describes these few prompts only."
        ),
        "untimed_votes": N_(
            "Elo depends on the order of the votes. Those with no time ({votes:,} of {total:,}) "
            "were shuffled by the seed and taken first."
        ),
        "groups": N_(
            "The models fall into {groups:count group} that never met. Each group is ranked apart, and "
            "ratings from different groups cannot be compared."
        ),
        "only_ties": N_("Every vote is a tie or a both-bad, so nothing tells the models apart."),
        "unbeaten": N_(
            "Unbeaten so far: {models:list}. "
            "Votes that were all won set no upper limit, so such a rating is provisional."
        ),
        "winless": N_(
            "Winless so far: {models:list}. "
            "Votes that were all lost set no lower limit, so such a rating is provisional."
        ),
        "few_votes": N_("Provisional, with fewer than {enough:count vote}: {models:list}."),
        "constant_style": N_(
            "The two answers never differ in {terms:terms}, so the votes say nothing about that effect."
        ),
        "confounded_style": N_(
            "The effect of {terms:terms} cannot be told apart from which model answered, or from the other "
            "terms. That effect and the ratings of the models concerned are poorly determined."
        ),
        "one_side_wins": (
            "One side won every vote that has a winner, as in a file that lists winners first. "
            "The side's advantage then explains all, and the ratings say nothing."
        ),
    }
)


def about_records(cells: Cells, records: Records) -> Iterator[Notice]:
    if groups := int(records.group.max()):
        yield Notice("groups", {"groups": groups + 1})
    if (cells.score == 0.5).all():
        yield Notice("only_ties")
    for code, applies in (("unbeaten", records.unbeaten), ("winless", records.winless)):
        if applies.any():
            yield Notice(code, {"models": sorted(compress(records.models, applies))})
    if few := sorted(compress(records.models, records.votes < PROVISIONAL_BELOW)):
        yield Notice("few_votes", {"models": few, "enough": PROVISIONAL_BELOW})


def about_terms(cells: Cells, fitted: Fit, names: Sequence[str]) -> Iterator[Notice]:
    models = len(cells.models)
    varies = np.count_nonzero(cells.terms, axis=1) > 0
    if not varies.all():
        yield Notice("constant_style", {"terms": list(compress(names, ~varies))})
    if varies.any():
        # What each term leaves unexplained when regressed on the other parameters, with no prior.
        information = fitted.information - PRIOR * np.eye(cells.parameters)
        diagonal = np.diag(information)
        inverse = np.linalg.inv(information + np.diag(1e-8 * diagonal + 1e-12))
        confounded = varies & (diagonal * np.diag(inverse) > 1 / _CONFOUNDED)[models:]
        if confounded.any():
            yield Notice("confounded_style", {"terms": list(compress(names, confounded))})
