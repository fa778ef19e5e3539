"""Put votes in a canonical form that depends on their content alone.

Models are numbered by a hash of their votes, the lower number takes side A, equal votes merge into one
cell with a count, and cells are sorted. The same votes in another order, with sides swapped, models
renamed or counts written out as rows thus give the same arrays, and with them the same random draws.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from app.rating.arrays import Floats, Ints, Keys, Mask, chunks
from app.rating.votes import Votes, codes_in_use
from app.vocabulary import SCORE_OF_A, STYLE_TERMS

MAX_MODELS = 3_000
"""The fit holds dense matrices of models by models."""

_LEAD = (2 * np.array(SCORE_OF_A) - 1).astype(np.int8)  # Side A's lead, by outcome code.
_ODD = np.array(
    [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F, 0xE7037ED1A0B428DB],
    np.uint64,
)
_REFINEMENTS = 4


@dataclass(frozen=True)
class Cells:
    """Distinct votes, sorted by pair of models."""

    models: tuple[str, ...]
    a: Ints
    b: Ints
    """Always above `a`."""
    score: Floats
    """What A got: 1, 0.5 or 0."""
    terms: Floats
    """Shape (terms, cells): (a - b) / (a + b) of each style count, then each control's term."""
    count: Floats
    of_row: Ints
    """The cell of each row of the votes."""

    def __len__(self) -> int:
        return len(self.a)

    @property
    def parameters(self) -> int:
        return len(self.models) + len(self.terms)

    @cached_property
    def pair_starts(self) -> Ints:
        """The first cell of each pair."""
        return np.flatnonzero(run_starts(self.a * len(self.models) + self.b))

    def by_model(self, for_a: Floats, for_b: Floats) -> Floats:
        """Sum a value over each model's cells, given that value for side A and for side B."""
        size, first = len(self.models), self.pair_starts
        of_a, of_b = np.add.reduceat(for_a, first), np.add.reduceat(for_b, first)
        total = np.bincount(self.a[first], of_a, size) + np.bincount(self.b[first], of_b, size)
        return total.astype(np.float64)

    def groups(self, votes: Floats) -> Ints:
        """Number the sets of models that votes connect: most models first, then most `votes`."""
        size, first = len(self.models), self.pair_starts
        met = coo_array((np.ones(len(first)), (self.a[first], self.b[first])), shape=(size, size))
        _, label = connected_components(met, directed=False)
        order = np.lexsort((-np.bincount(label, votes), -np.bincount(label)))
        group: Ints = np.argsort(order)[label]
        return group


def collapse(votes: Votes, *, style: bool, controls: Floats | None = None) -> Cells:
    """The canonical cells of votes that each have two models, a count above 0 and, for `style`, counts.

    `controls` are further terms, of shape (rows, controls), from -1 to 1 and in favour of side A.
    """
    lead = _LEAD[votes.outcome]
    terms = _style_terms(votes) if style else np.empty((len(votes), 0), np.float32)
    if controls is not None and controls.size:
        terms = np.hstack([terms, controls])
    content = _content(lead, terms)
    order = _model_order(votes, content)
    number = np.zeros(len(votes.models), np.int32)
    number[order] = np.arange(len(order))

    # The pair fills the high bits of a key and the hashed content the rest, so one sort orders both.
    pair_bits = (len(order) ** 2).bit_length()
    key, sign = np.empty(len(votes), np.uint64), np.empty(len(votes), np.int8)
    for part in chunks(len(votes)):
        a, b = number.take(votes.model_a[part]), number.take(votes.model_b[part])
        sign[part] = np.sign(b - a)
        pair = (np.minimum(a, b) * len(order) + np.maximum(a, b)).astype(np.uint64)
        content[part] *= sign[part].astype(np.uint64)
        key[part] = pair << (64 - pair_bits) | scramble(content[part]) >> pair_bits

    rows = np.argsort(key)
    key = key.take(rows)
    first = run_starts(key)
    if not first.all():
        first |= run_starts(content.take(rows))  # Votes whose shortened hashes collide stay apart.
    of_row = np.empty(len(votes), np.int32)
    of_row[rows] = np.cumsum(first, dtype=np.int32) - 1
    starts = np.flatnonzero(first)
    if votes.count is None:
        count = np.diff(starts, append=len(votes))
    else:
        count = np.add.reduceat(votes.count.take(rows), starts)

    lead *= sign
    a, b = np.empty((2, len(starts)), np.int32)
    score, cell_terms = np.empty(len(starts), np.float32), np.empty((terms.shape[1], len(starts)), np.float32)
    for part in chunks(len(starts)):
        row = rows.take(starts[part])
        a[part], b[part] = np.divmod(
            (key.take(starts[part]) >> (64 - pair_bits)).astype(np.int32), len(order)
        )
        score[part] = (lead.take(row) + 1) / 2
        if len(cell_terms):
            cell_terms[:, part] = terms.take(row, axis=0).T * sign.take(row)
    return Cells(
        models=tuple(votes.models[code] for code in order),
        a=a,
        b=b,
        score=score,
        terms=cell_terms,
        count=count.astype(np.float64),
        of_row=of_row,
    )


def scramble(values: Keys) -> Keys:
    """Hash each 64-bit value with the output function of SplitMix64."""
    mixed: Keys = values + _ODD[0]
    mixed ^= mixed >> 30
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> 27
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> 31
    return mixed


def run_starts(values: Ints | Floats) -> Mask:
    """Mark each value that differs from the one before it."""
    first = np.ones(len(values), np.bool_)
    first[1:] = values[1:] != values[:-1]
    return first


def _style_terms(votes: Votes) -> Floats:
    assert votes.style_a is not None and votes.style_b is not None
    terms = np.empty((len(votes), len(STYLE_TERMS)), np.float32)
    for part in chunks(len(votes)):
        a, b = votes.style_a[part], votes.style_b[part]
        terms[part] = (a - b) / np.maximum(a + b, np.finfo(np.float32).tiny)
    return terms


def _content(lead: Ints, terms: Floats) -> Keys:
    """Hash outcome and terms linearly, so that swapping sides just negates the hash (modulo 2**64)."""
    content = np.empty(len(lead), np.uint64)
    for part in chunks(len(lead)):
        whole = (terms[part] * 2**30).astype(np.int32)
        content[part] = lead[part].astype(np.uint64) * _ODD[0]
        for term, factor in zip(whole.T, _factors(len(whole.T)), strict=True):
            content[part] += term.astype(np.uint64) * factor
    return content


def _factors(terms: int) -> Keys:
    """An odd number for each style term. The first four are fixed, as published boards depend on them."""
    return np.append(_ODD[1:], scramble(np.arange(terms, dtype=np.uint64)) | 1)[:terms]


def _model_order(votes: Votes, content: Keys) -> list[int]:
    """The codes in use, ordered by a hash of each model's votes.

    While two models hash alike, their opponents' hashes are mixed in, as in colour refinement of a graph.
    Names decide only between models that their votes cannot tell apart.
    """
    codes = codes_in_use(votes)
    if len(codes) > MAX_MODELS:
        raise ValueError(
            f"These votes name {len(codes):,} models, and a board holds at most {MAX_MODELS:,}. "
            "Check that model_a and model_b hold the models' names."
        )
    keys = np.zeros(len(votes.models), np.uint64)
    for _ in range(_REFINEMENTS):
        previous, keys = keys, scramble(keys)
        for part in chunks(len(votes)):
            a, b, count = votes.model_a[part], votes.model_b[part], votes.counts[part].astype(np.uint64)
            np.add.at(keys, a, count * scramble(previous.take(b) + content[part]))
            np.add.at(keys, b, count * scramble(previous.take(a) - content[part]))
        if len(np.unique(keys[codes])) == len(codes):
            break
    return sorted(codes.tolist(), key=lambda code: (keys[code], votes.models[code]))
