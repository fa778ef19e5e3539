"""Chooses the two models of a battle."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from app.catalog import Contender, active_contenders, public_models, ready_among, within_budget
from app.context import Arena
from app.errors import Unavailable, UserError
from app.languages import _
from app.leaderboard import LatestBoard
from app.rating import Board, pair_probabilities

# Not the seeded generator: nobody may work out the sides of the next battle from past ones.
_random = random.SystemRandom()
# By `rated_id`. Two equal ones can differ in order only for a pool of two, where order changes nothing.
Weights = dict[int, float]


@dataclass(frozen=True)
class DrawnPair:
    a: Contender
    b: Contender
    probability: float | None


class _Chances:
    """Each pair's chance, by the two models' positions in the pool."""

    def __init__(self, board: Board | None, weights: Weights, matrix: NDArray[np.floating[Any]]) -> None:
        self.board, self.weights, self._matrix = board, weights, matrix
        self._up_to_row = matrix.sum(axis=1).cumsum().tolist()

    def draw(self) -> tuple[int, int, float]:
        positions = range(len(self.weights))
        [row] = _random.choices(positions, cum_weights=self._up_to_row)
        [column] = _random.choices(positions, cum_weights=self._matrix[row].cumsum().tolist())
        return row, column, float(self._matrix[row, column])


class Pairing:
    """Draws pairs. It keeps each pair's chance until the board or the pool changes."""

    def __init__(self, arena: Arena, board: LatestBoard) -> None:
        self._arena = arena
        self._board = board
        # By whether the prompt has images.
        self._last: dict[bool, _Chances] = {}

    def draw(self, images: bool = False) -> DrawnPair:
        """Draw a pair that can take the prompt, by how much its vote would tell. A coin decides the sides."""
        board = self._board.read()
        with self._arena.db.read() as session:
            pool = _awake([each for each in usable(self._arena, session, images) if each.weight > 0])
        if len(pool) < 2 and images:
            message = _("No two models that take images can answer just now. Remove the image, or try later.")
            raise Unavailable(message, code="not_ready")
        if len(pool) < 2:
            message = _("A battle needs two models, and they are not ready. The home page says more.")
            raise Unavailable(message, code="not_ready")
        weights, chances = {each.rated_id: each.weight for each in pool}, self._last.get(images)
        if chances is None or chances.board is not board or chances.weights != weights:
            chances = self._last[images] = _Chances(board, weights, self._matrix(weights, board))
        first, second, probability = chances.draw()
        a, b = _random.sample((first, second), 2)
        return DrawnPair(pool[a], pool[b], probability)

    def _matrix(self, weights: Weights, board: Board | None) -> NDArray[np.floating[Any]]:
        with self._arena.db.read() as session:
            public = public_models(session, list(weights))
        settings, known = self._arena.config.battles, board.models if board else ()
        return pair_probabilities(
            [public[rated_id].name for rated_id in weights],
            list(weights.values()),
            known=[standing.model for standing in known],
            covariance=board.covariance() if board and known else None,
            ratings=[standing.rating for standing in known],
            groups=[standing.group for standing in known],
            uniform_share=settings.uniform_share if settings.pairing == "informative" else 1.0,
        )


def draw_substitute(arena: Arena, tried: Collection[Contender], images: bool) -> Contender | None:
    """Another model, to stand in for one that failed."""
    taken = {contender.rated_id for contender in tried}
    with arena.db.read() as session:
        pool = [
            c
            for c in usable(arena, session, images)
            if c.weight > 0 and not c.resting and c.rated_id not in taken
        ]
    return _random.choices(pool, [contender.weight for contender in pool])[0] if pool else None


def chosen_pair(arena: Arena, names: tuple[str, str], images: bool) -> DrawnPair:
    if names[0] == names[1]:
        raise UserError(_("Choose two different models."))
    choices = choosable(arena)
    for name in names:
        if name not in choices:
            raise UserError(
                _("No model named {model!r} can answer now.", model=name[:200]), code="unknown_model"
            )
        if images and not choices[name].config.takes_images:
            raise no_images(
                _("{model} cannot take images. Choose another model, or remove the image.", model=name)
            )
    return DrawnPair(choices[names[0]], choices[names[1]], None)


def no_images(message: str) -> UserError:
    return UserError(message, code="images_not_accepted")


def choosable(arena: Arena) -> dict[str, Contender]:
    """The models of the side-by-side mode, by their public names."""
    with arena.db.read() as session:
        pool = usable(arena, session)
        public = public_models(session, [contender.version_id for contender in pool])
    return dict(sorted(((public[c.version_id].name, c) for c in pool), key=lambda item: item[0].casefold()))


def usable(arena: Arena, session: Session, images: bool = False) -> list[Contender]:
    """Active, ready and within budget. Of several that are rated as one model, one is taken at random."""
    able = [c for c in active_contenders(arena, session) if not images or c.config.takes_images]
    affordable = within_budget(arena, session, ready_among(arena, able))
    distinct = {c.rated_id: c for c in affordable}
    if len(distinct) < len(affordable):
        shared = {c.rated_id for c in affordable if distinct[c.rated_id] is not c}
        alike = [c for c in affordable if c.rated_id in shared]
        distinct |= {c.rated_id: c for c in _random.sample(alike, len(alike))}
    return [distinct[rated_id] for rated_id in sorted(distinct)]


def _awake(pool: Sequence[Contender]) -> list[Contender]:
    """Leave out resting models, except as many as a battle needs."""
    awake = [contender for contender in pool if not contender.resting]
    resting = [contender for contender in pool if contender.resting]
    return awake + _random.sample(resting, min(len(resting), max(0, 2 - len(awake))))
