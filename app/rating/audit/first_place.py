"""How few votes first place rests on.

A vote's influence on the gap between two models is its residual times its row of the design, through the
inverse Hessian. The most influential votes are removed a batch at a time, with a refit after each, until
another model leads. The set is thus confirmed, but a smaller one may exist.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from app.languages import _, local, ngettext
from app.rating.arrays import POINTS, Floats, Ints, Mask
from app.rating.bradley_terry import Design, Fit, fit
from app.rating.cells import Cells, collapse
from app.rating.threads import one_thread
from app.rating.votes import Votes, has_style

# A lead smaller than this could be lost in rounding, or with another solver.
_MARGIN = 0.02 / POINTS
# Influence is a straight-line guess, so a batch stops short of what it says is needed.
_BATCH_SHARE = 0.7
_MOST_BATCHES = 40
# With fewer distinct votes than this a refit takes milliseconds, and more rivals and voters are tried.
_CHEAP_CELLS = 50_000


@dataclass(frozen=True)
class Fragility:
    first: str
    total: int
    votes: int | None = None
    """How many votes the set holds; None where no set was found."""
    new_first: str | None = None
    rows: tuple[int, ...] = field(default=(), repr=False)
    """Positions in the votes that were given, rising."""
    row_votes: tuple[int, ...] = field(default=(), repr=False)
    """How many votes to take from each of `rows`: 1, unless rows carry counts."""
    voter: int | None = None
    """The code of a voter without whose votes another model is first."""

    @property
    def one_voter(self) -> bool:
        return self.voter is not None

    def summary(self) -> dict[str, Any]:
        """What anyone may see, as JSON. `described` adds the sentence."""
        return {
            "votes": self.votes,
            "share": None if self.votes is None else self.votes / self.total,
            "first": self.first,
            "new_first": self.new_first,
            "one_voter": self.one_voter,
        }


def described(summary: Mapping[str, Any]) -> dict[str, Any]:
    """A `Fragility.summary` with its "description" in plain words, which name no voter."""
    votes, share, first = summary["votes"], summary["share"], summary["first"]
    if votes is None:
        words = _("No set of votes was found whose removal takes first place from {first}.", first=first)
    else:
        decimals = len(f"{100 * share:.2g}".partition(".")[2]) if share >= 1e-6 else 6
        words = ngettext(
            "Removing {n:,} chosen vote of {total:,} ({share}) puts {other} first instead of {first}.",
            "Removing {n:,} chosen votes of {total:,} ({share}) puts {other} first instead of {first}.",
            votes,
            total=round(votes / share),
            share=local(share, f".{decimals}%"),
            other=summary["new_first"],
            first=first,
        )
    if summary["one_voter"]:
        words += " " + _("First place rests on one voter: without that voter's votes, another model leads.")
    return {**summary, "description": words}


def fragility(votes: Votes, method: Literal["bt", "style"] = "bt") -> Fragility | None:
    """Search the board's largest group. None where the method has no votes to rate."""
    usable = (votes.counts > 0) & (votes.model_a != votes.model_b)
    if method == "style":
        usable &= has_style(votes)
    if not usable.any():
        return None
    if not usable.all():
        votes = votes.subset(usable)
    with one_thread():
        search = _Search(collapse(votes, style=method == "style"))
        found = search.smallest_set()
        voter = search.deciding_voter(votes)
    names = search.cells.models
    result = Fragility(names[search.first], votes.total, voter=voter)
    if found is None:
        return result
    removed, new_first = found
    rows, row_votes = _rows_of(removed, search.cells.of_row, votes.counts)
    return replace(
        result,
        votes=int(removed.sum()),
        new_first=names[new_first],
        rows=tuple(np.flatnonzero(usable)[rows].tolist()),
        row_votes=tuple(row_votes.tolist()),
    )


class _Search:
    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.cheap = len(cells) < _CHEAP_CELLS
        self.fitted = fit(Design(cells))
        self.first, *others = self._ranking(cells.count, self.fitted)
        # One vote moves a gap by about its variance, so this orders rivals by the votes they need.
        inverse, first = self.fitted.inverse, self.first
        variance = inverse[first, first] + inverse.diagonal()[others] - 2 * inverse[first, others]
        nearest = np.argsort((self.fitted.estimate[first] - self.fitted.estimate[others]) / variance)
        picked = [others[position] for position in nearest[: 4 if self.cheap else 1]]
        self.rivals = list(dict.fromkeys([*picked, others[0]]))

    def smallest_set(self) -> tuple[Floats, int] | None:
        """How many votes to remove from each cell, and who then leads."""
        best = None
        for rival in self.rivals:
            best = self._promote(rival, math.inf if best is None else best[0].sum() - 1) or best
        return best

    def deciding_voter(self, votes: Votes) -> int | None:
        """Refit without each of the likeliest voters."""
        if votes.voter is None or not (named := votes.voter >= 0).any():
            return None
        codes, voter = np.unique(votes.voter[named], return_inverse=True)
        cell, count = self.cells.of_row[named], votes.counts[named]
        promise = np.zeros(len(codes))
        for rival in self.rivals:
            closed = np.bincount(voter, count * self._gains(self.fitted, rival)[cell])
            promise = np.maximum(promise, closed / self._gap(self.fitted, rival))
        # Influence is blind to a voter who cast most of a model's votes, as the fit follows that voter.
        for model in (self.first, *self.rivals):
            involved = (self.cells.a == model) | (self.cells.b == model)
            own = np.bincount(voter, count * involved[cell])
            promise = np.maximum(promise, own / self.cells.count[involved].sum())
        for position in np.argsort(-promise)[: 12 if self.cheap else 3]:
            if promise[position] < 0.2:
                break
            theirs = voter == position
            removed = np.bincount(cell[theirs], count[theirs], len(self.cells)).astype(np.float64)
            if self._refit(removed, self.fitted)[1] is not None:
                return int(codes[position])
        return None

    def _promote(self, rival: int, most: float) -> tuple[Floats, int] | None:
        removed: Floats = np.zeros(len(self.cells))
        fitted = self.fitted
        for _batch in range(_MOST_BATCHES):
            order, amounts = self._next_batch(fitted, rival, self.cells.count - removed)
            size = int(min(amounts.sum(), most - removed.sum()))
            if size <= 0:
                return None
            fitted, leader = self._refit(removed + self._first_of(order, amounts, size), fitted)
            too_few = 0
            while leader is not None and size - too_few > 1:  # the batch may have been more than enough
                middle = (too_few + size) // 2
                fitted, other = self._refit(removed + self._first_of(order, amounts, middle), fitted)
                too_few, size, leader = (middle, size, leader) if other is None else (too_few, middle, other)
            removed = removed + self._first_of(order, amounts, size)
            if leader is not None:
                return removed, leader
        return None

    def _next_batch(self, fitted: Fit, rival: int, left: Floats) -> tuple[Ints, Floats]:
        """Cells by falling influence, and how many votes to take from each."""
        gains = np.where(left > 0, self._gains(fitted, rival), 0)
        strong = np.flatnonzero(gains > gains.max() / 4)
        order = strong[np.argsort(-gains[strong], kind="stable")]
        gains, left = gains[order], left[order]
        wanted = _BATCH_SHARE * self._gap(fitted, rival) - (np.cumsum(gains * left) - gains * left)
        return order, np.clip(np.ceil(wanted / gains), 0, left)

    def _first_of(self, order: Ints, amounts: Floats, size: int) -> Floats:
        """The first `size` votes of a batch, by cell."""
        taken = np.zeros(len(self.cells))
        taken[order] = np.clip(size - (np.cumsum(amounts) - amounts), 0, amounts)
        return taken

    def _gains(self, fitted: Fit, rival: int) -> Floats:
        """How far the removal of one vote of each cell would close the gap."""
        cells, pull = self.cells, fitted.inverse[self.first] - fitted.inverse[rival]
        gains: Floats = fitted.residual * (
            pull[cells.a] - pull[cells.b] + pull[len(cells.models) :] @ cells.terms
        )
        return gains

    def _gap(self, fitted: Fit, rival: int) -> float:
        return max(float(fitted.estimate[self.first] - fitted.estimate[rival]) + _MARGIN, _MARGIN / 100)

    def _refit(self, removed: Floats, start: Fit) -> tuple[Fit, int | None]:
        """The fit without these votes, and the model that has clearly taken first place, if any."""
        left = self.cells.count - removed
        fitted = fit(Design(replace(self.cells, count=left)), start.estimate)
        ranking = self._ranking(left, fitted)
        if self.first in ranking:
            overtaken = fitted.estimate[ranking[0]] - fitted.estimate[self.first] > _MARGIN
        else:  # In a group of its own it would still be ranked first; with no votes it leaves the board.
            overtaken = bool(ranking) and not self.cells.by_model(left, left)[self.first]
        return fitted, ranking[0] if overtaken else None

    def _ranking(self, count: Floats, fitted: Fit) -> list[int]:
        """The models of the largest group, in the board's order."""
        cells = self.cells
        kept: Mask = count > 0
        if not kept.any():
            return []
        group = replace(cells, a=cells.a[kept], b=cells.b[kept]).groups(cells.by_model(count, count))
        members: list[int] = np.flatnonzero(group == 0).tolist()
        points = (POINTS * fitted.estimate).round(3)
        return sorted(members, key=lambda model: (-points[model], cells.models[model]))


def _rows_of(removed: Floats, cell_of_row: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Spread the votes to remove from each cell over its rows, from the first on."""
    rows = np.flatnonzero(removed[cell_of_row] > 0)
    rows = rows[np.argsort(cell_of_row[rows], kind="stable")]
    cell, count = cell_of_row[rows], counts[rows]
    before = np.cumsum(count) - count
    before -= before[np.searchsorted(cell, cell)]
    taken = np.clip(removed[cell].astype(np.int64) - before, 0, count)
    rising = np.argsort(rows[taken > 0])
    return rows[taken > 0][rising], taken[taken > 0][rising]
