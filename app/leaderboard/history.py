"""A board as it stood on earlier days, by the votes' own dates.

Each date's board is a real fit on the votes before it. Dates lie on a grid of whole days whose step
only ever doubles, so a refit takes all but the newest from the last snapshot.
"""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from app.rating import Board, ConvergenceError, Floats, Ints, Votes

_DAY = 86_400
MOST_DATES = 24
# Above so many votes, a first refit would wait too long for that many fits.
_LARGE_BOARD, _MOST_DATES_IF_LARGE = 100_000, 8
# The grid starts at this vote, or a tenth of the way, so that a few stray dates do not stretch it.
_FIRST_VOTE = 100
_FIELDS = ("rating", "lower", "upper", "rank", "votes", "provisional")


@dataclass(frozen=True)
class PastBoard:
    # Unix seconds.
    until: float
    # By model, the values of `_FIELDS`.
    lines: dict[str, list[Any]]
    # Equal for two dates that would give the same board.
    inputs: str = ""

    def standing(self, model: str) -> dict[str, Any]:
        return dict(zip(_FIELDS, self.lines[model], strict=True))


def fit_history(
    votes: Votes,
    keys: Ints,
    board: Board,
    fit: Callable[[Votes], Board],
    options: str,
    earlier: Sequence[PastBoard],
) -> list[PastBoard]:
    """`keys` has a row of numbers that stand for each vote, and `options` stands for what `fit` does.

    The history ends with `board` itself, at the latest vote. Votes with no date come first, as for Elo.
    Empty where the votes' dates span no midnight.
    """
    if votes.time is None or not board.models or not len(dates := _dates(votes.time)):
        return []
    time = np.nan_to_num(votes.time, nan=-np.inf)
    order = np.argsort(time, kind="stable")
    known = {past.inputs: past.lines for past in earlier}
    past_boards, inputs, start = [], hashlib.sha256(options.encode()), 0
    for date, end in zip(dates.tolist(), np.searchsorted(time[order], dates).tolist(), strict=True):
        if end > start:
            inputs.update(keys.take(order[start:end], axis=0).data)
            with suppress(ConvergenceError):  # one date is then missing, and the board itself stands
                lines = known.get(inputs.hexdigest()) or _lines(fit(votes.subset(order[:end])))
                past_boards.append(PastBoard(date, lines, inputs.hexdigest()))
        start = end
    return [*past_boards, PastBoard(float(time.max()), _lines(board))]


def pack_history(boards: Sequence[PastBoard]) -> bytes | None:
    return zlib.compress(orjson.dumps(boards), 1) if boards else None


def unpack_history(packed: bytes | None) -> list[PastBoard]:
    return [PastBoard(**each) for each in orjson.loads(zlib.decompress(packed))] if packed else []


def _dates(time: Floats) -> Floats:
    dated = time[~np.isnan(time)]
    if not len(dated):
        return dated
    place = min(_FIRST_VOTE, len(dated) // 10)
    first, last = np.partition(dated, place)[place], dated.max()
    step, most = _DAY, MOST_DATES if len(time) <= _LARGE_BOARD else _MOST_DATES_IF_LARGE
    while last // step - first // step >= most:
        step *= 2
    dates: Floats = step * np.arange(first // step + 1, last // step + 1)
    return dates


def _lines(board: Board) -> dict[str, list[Any]]:
    return {line.model: [getattr(line, name) for name in _FIELDS] for line in board.models}
