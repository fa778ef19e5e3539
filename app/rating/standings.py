"""From ratings and their rounds to the lines of a board."""

from dataclasses import dataclass

import numpy as np

from app.rating.arrays import MEAN_RATING, Floats, Ints, Mask
from app.rating.board import Anchor, Standing, pack
from app.rating.cells import Cells
from app.rating.comparison import interval, tail_rounds

PROVISIONAL_BELOW = 30
"""A model with fewer votes than this is provisional, as is one that won or lost all of its votes."""


@dataclass(frozen=True)
class Records:
    """What each model's votes say before any fit."""

    models: tuple[str, ...]
    votes: Floats
    wins: Floats
    """A tie counts half."""
    group: Ints

    @classmethod
    def of(cls, cells: Cells) -> "Records":
        votes = cells.by_model(cells.count, cells.count)
        won_by_a = cells.count * cells.score
        return cls(cells.models, votes, cells.by_model(won_by_a, cells.count - won_by_a), cells.groups(votes))

    @property
    def unbeaten(self) -> Mask:
        return np.equal(self.wins, self.votes)

    @property
    def winless(self) -> Mask:
        return np.equal(self.wins, 0)


def standings(
    records: Records, points: Floats, moves: Floats, anchor: Anchor | None
) -> tuple[tuple[Standing, ...], bytes]:
    """The board's lines and packed rounds, from ratings about 0 and moves of shape (models, rounds)."""
    group = records.group
    ratings, shown_moves = points + MEAN_RATING, moves.copy()
    if anchor is not None:
        fixed = records.models.index(anchor.model)
        ratings[group == group[fixed]] += anchor.rating - ratings[fixed]
        # An anchored rating is a distance from the anchor, and is as uncertain as that distance.
        # The anchor keeps its own interval: how well it is known against the mean of its group.
        shown_moves[group == group[fixed]] -= moves[fixed]
        shown_moves[fixed] = moves[fixed]
    ratings = ratings.round(3)
    lower, upper = interval(ratings, ratings[:, None] + shown_moves)

    order = sorted(range(len(ratings)), key=lambda i: (group[i], -ratings[i], records.models[i]))
    packed = pack(moves[order].T)
    # Ranks use the rounds as they are stored, so that they agree with every later comparison.
    stored = np.frombuffer(pack(moves), "<f2").reshape(moves.shape) + ratings[:, None]
    above = surely_above(ratings, stored, group)
    provisional = (records.votes < PROVISIONAL_BELOW) | records.unbeaten | records.winless
    lines = tuple(
        Standing(
            model=records.models[i],
            rating=float(ratings[i]),
            lower=round(float(lower[i]), 3),
            upper=round(float(upper[i]), 3),
            rank=1 + int(np.sum((group == group[i]) & (ratings > ratings[i]))),
            rank_best=1 + int(above[:, i].sum()),
            rank_worst=int(np.sum(group == group[i]) - above[i].sum()),
            votes=int(records.votes[i]),
            provisional=bool(provisional[i]),
            group=int(group[i]),
        )
        for i in order
    )
    return lines, packed


def surely_above(ratings: Floats, by_round: Floats, group: Ints) -> Mask:
    """Whether the interval of (row's model - column's model) lies wholly above 0."""
    allowed = tail_rounds(by_round.shape[1])
    above = np.zeros((len(ratings), len(ratings)), np.bool_)
    highest = by_round.max(axis=1)
    for model, rounds in enumerate(by_round):
        above[model] = (group == group[model]) & (ratings < ratings[model] - 0.001)
        rivals = np.flatnonzero(above[model] & (highest >= rounds.min()))  # No other ever reaches it.
        above[model, rivals] = np.count_nonzero(by_round[rivals] >= rounds, axis=1) <= allowed
    return above
