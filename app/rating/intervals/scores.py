"""Each unit's pull on the parameters (its score), and the sum of those pulls under random weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csc_array, csr_array

from app.rating.arrays import Floats, Ints, Mask, Progress, chunks
from app.rating.cells import Cells
from app.rating.intervals.units import Units

_TOSSES_AT_ONCE = 128_000  # As 32-bit floats they fit a core's own cache.

_Block = tuple[slice, list[tuple[Ints, Floats | csc_array]]]
"""Some rows of the scores, transposed, in pieces: each some parameters and the matrix for them."""


@dataclass(frozen=True)
class UnitScores:
    """One row for each cluster, then one for each cell that has loose votes."""

    models: csr_array
    """Shape (rows, models)."""
    terms: Floats
    """Shape (terms, rows)."""
    copies: Floats
    """How many independent units a row stands for: 1 for a cluster, the loose votes for a cell."""
    loose_cells: Ints

    def summing(self, rows: Ints) -> Callable[[Floats], Floats]:
        """Sums these rows' scores with weights of shape (rows, rounds), giving (parameters, rounds)."""
        models, terms = self.models[rows].T, self.terms[:, rows]
        return lambda weights: np.vstack([models @ weights, terms @ weights])

    def dominant(self, share: float) -> Mask:
        """Mark the rows that make up more than `share` of the variance of some parameter's score."""
        copies, (rows, models) = self.copies.astype(np.float32), self.models.shape

        def entries() -> Iterator[tuple[Ints, Ints, Floats]]:
            for part in chunks(rows, 8192):
                starts = self.models.indptr[part.start : part.stop + 1]
                row, span = (
                    np.repeat(np.arange(part.start, part.stop), np.diff(starts)),
                    slice(starts[0], starts[-1]),
                )
                yield row, self.models.indices[span], self.models.data[span] ** 2 * copies.take(row)

        variance = sum(
            (np.bincount(model, squares, models) for _, model, squares in entries()), np.zeros(models)
        )
        limit, marked = (share * variance).astype(np.float32), np.zeros(rows, np.bool_)
        for row, model, squares in entries():
            marked[row[squares > limit.take(model)]] = True
        for term in self.terms:
            squares = term**2 * copies
            marked |= squares > share * squares.sum()
        return marked


def unit_scores(cells: Cells, units: Units, residual: Floats) -> UnitScores:
    loose = np.flatnonzero(units.loose)
    members = units.members
    cell = np.concatenate([members.indices, loose], dtype=np.intp)  # or each `take` would convert it
    starts = np.concatenate([members.indptr, members.nnz + 1 + np.arange(len(loose))], dtype=np.int32)
    pull = residual.astype(np.float32).take(cell)
    pull[: members.nnz] *= members.data

    sides, pulls = np.empty((len(cell), 2), np.int32), np.empty((len(cell), 2), np.float32)
    for part in chunks(len(cell)):
        sides[part, 0], sides[part, 1] = cells.a.take(cell[part]), cells.b.take(cell[part])
        pulls[part, 0], pulls[part, 1] = pull[part], -pull[part]
    models = csr_array((pulls.ravel(), sides.ravel(), 2 * starts), shape=(len(starts) - 1, len(cells.models)))
    models.sum_duplicates()
    terms, values = np.empty((len(cells.terms), len(starts) - 1), np.float32), np.empty_like(pull)
    for total, term in zip(terms, cells.terms, strict=True):
        for part in chunks(len(cell)):
            values[part] = term.take(cell[part]) * pull[part]
        total[: units.clusters] = np.add.reduceat(values[: members.nnz], members.indptr[:-1])
        total[units.clusters :] = values[members.nnz :]
    return UnitScores(models, terms, np.concatenate([np.ones(units.clusters), units.loose[loose]]), loose)


def tossed_total(
    scores: UnitScores, scale: Floats, rounds: int, random: np.random.Generator, progress: Progress
) -> Floats:
    """Sum score * scale * (weight - 1) over the rows, where a coin makes each weight 0 or 2.

    This is the "double or nothing" bootstrap. Its weights have the mean and variance of Poisson ones,
    which is all that shows in a sum of many small parts, and each costs one random bit.
    Returns shape (parameters, rounds).
    """
    total = np.zeros((scores.models.shape[1] + len(scores.terms), rounds))
    scale, whole = scale.astype(np.float32), np.zeros(len(total))
    for part, pieces in chain(_cluster_blocks(scores, scale), _vote_blocks(scores, scale)):
        rows = part.stop - part.start
        sums = [np.empty((len(parameters), rounds), np.float32) for parameters, _ in pieces]
        for batch in chunks(rounds, max(_TOSSES_AT_ONCE // rows, 128)):
            heads = _toss(random, rows, batch.stop - batch.start)
            for heads_sum, (_, matrix) in zip(sums, pieces, strict=True):
                heads_sum[:, batch] = matrix @ heads
        for heads_sum, (parameters, matrix) in zip(sums, pieces, strict=True):
            total[parameters] += heads_sum
            whole[parameters] += matrix.sum(axis=1)
        progress(part.stop / len(scale))
    return 2 * total - whole[:, None]


def _cluster_blocks(scores: UnitScores, scale: Floats) -> Iterator[_Block]:
    """Neighbouring clusters saw different models, so their scores stay sparse."""
    models = np.arange(scores.models.shape[1])
    terms = len(models) + np.arange(len(scores.terms))
    for part in chunks(len(scale) - len(scores.loose_cells), 2048):
        block = scores.models[part]
        block.data = block.data * np.repeat(scale[part], np.diff(block.indptr))
        yield part, [(models, block.T), (terms, scores.terms[:, part] * scale[part])]


def _vote_blocks(scores: UnitScores, scale: Floats) -> Iterator[_Block]:
    """Votes come sorted by pair, so a block of them is a small dense matrix over the few models in it."""
    models = scores.models.shape[1]
    first = len(scale) - len(scores.loose_cells)
    # Each of these rows has exactly two entries: model A's and model B's.
    sides = scores.models.indices[scores.models.indptr[first] :].reshape(-1, 2)
    pulls = scores.models.data[scores.models.indptr[first] :].reshape(-1, 2)
    for votes in chunks(len(sides), 512):
        part = slice(first + votes.start, first + votes.stop)
        present = np.ones(models + len(scores.terms), np.bool_)
        present[:models] = np.bincount(sides[votes].ravel(), minlength=models)
        parameters = np.flatnonzero(present)
        matrix = np.zeros((len(parameters), votes.stop - votes.start), np.float32)
        matrix[(np.cumsum(present) - 1)[sides[votes].T], np.arange(matrix.shape[1])] = pulls[votes].T
        matrix[len(parameters) - len(scores.terms) :] = scores.terms[:, part]
        yield part, [(parameters, matrix * scale[part])]


def _toss(random: np.random.Generator, rows: int, columns: int) -> Floats:
    words = random.bit_generator.random_raw(-(-rows * columns // 64)).astype("<u8", copy=False)
    return np.unpackbits(words.view(np.uint8), count=rows * columns).reshape(rows, columns).astype(np.float32)
