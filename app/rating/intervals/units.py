"""What the bootstrap resamples: voters, prompts or single votes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.special import stdtrit

from app.rating.arrays import NORMAL_QUANTILE, TAIL, Floats, Ints, Keys, chunks
from app.rating.cells import Cells, scramble
from app.rating.votes import Votes


@dataclass(frozen=True)
class Clusters:
    """Votes gathered by voter or by prompt. A vote that has none is a cluster of its own."""

    of_row: Ints
    """Each row's named cluster, or -1."""
    sizes: Floats
    """The votes in each named cluster."""
    total: int

    @classmethod
    def of(cls, ids: Ints | None, votes: Votes) -> "Clusters":
        if ids is None or not len(ids) or ids.max() < 0:
            return cls(np.broadcast_to(np.int32(-1), len(votes)), np.empty(0), votes.total)
        slots = ids + 1  # Slot 0 gathers the votes with no id.
        if slots.max() > 4 * len(ids) or slots.min() < 0:
            slots = np.where(ids < 0, 0, np.unique(ids, return_inverse=True)[1] + 1)
        sizes = np.bincount(slots, votes.count).astype(np.float64)
        sizes[0] = 0
        number = np.cumsum(sizes > 0, dtype=np.int32) - 1
        return cls(number.take(slots), sizes[sizes > 0], votes.total)

    def repeated(self) -> "Clusters":
        """Without the clusters of one vote, which are no different from votes that have none."""
        several = self.sizes > 1
        number = np.append(np.where(several, np.cumsum(several) - 1, -1), -1).astype(np.int32)
        return Clusters(number.take(self.of_row), self.sizes[several], self.total)

    @property
    def named(self) -> int:
        return len(self.sizes)

    @property
    def effective(self) -> float:
        """1 / sum(share**2): as many equally active clusters would carry the same information."""
        squares = np.sum(np.sort(self.sizes) ** 2) + self.total - self.sizes.sum()
        return float(self.total**2 / squares) if self.total else 0.0


@dataclass(frozen=True)
class Units:
    """The things that get a random weight in each round, in an order that follows from their votes."""

    members: csr_array
    """Shape (named clusters, cells): the votes that each cluster cast in each cell."""
    loose: Floats
    """The votes in each cell that belong to no cluster, and are resampled one by one."""
    of_row: Ints
    """Each row's position in `members`, or -1."""
    leverage_factor: Floats
    """1 / sqrt(1 - share) for each cluster: the fit leans towards it, which hides part of its noise."""
    effective: float
    """The effective number of units."""

    @property
    def clusters(self) -> int:
        return self.members.shape[0]

    @property
    def widening(self) -> float:
        """Student's t quantile over the normal one, for a spread that is judged from few clusters."""
        return float(stdtrit(self.effective - 1, 1 - TAIL)) / NORMAL_QUANTILE if self.clusters else 1.0


def make_units(
    votes: Votes, cells: Cells, clusters: Clusters | None, *, timed: bool = False, salt: Keys | None = None
) -> Units:
    """Units of whole `clusters`, or of single votes.

    With `timed`, times too tell clusters apart, and so does a `salt` for each row.
    """
    if clusters is None:
        nobody = np.broadcast_to(np.int32(-1), len(votes))
        return Units(csr_array((0, len(cells))), cells.count, nobody, np.empty(0), votes.total)

    order = np.argsort(cluster_keys(votes, cells, clusters, timed, salt)[:-1])
    position = np.full(clusters.named + 1, -1, np.int32)  # The last entry serves the votes with no cluster.
    position[order] = np.arange(clusters.named)
    of_row = position.take(clusters.of_row)
    named = of_row >= 0
    members = coo_array(
        (votes.counts[named].astype(np.float64), (of_row[named], cells.of_row[named])),
        shape=(clusters.named, len(cells)),
    ).tocsr()
    members.sum_duplicates()
    return Units(
        members=members,
        loose=np.bincount(cells.of_row[~named], votes.counts[~named], len(cells)).astype(np.float64),
        of_row=of_row,
        leverage_factor=1 / np.sqrt(1 - clusters.sizes[order] / clusters.total),
        effective=clusters.effective,
    )


def concentration(cells: Cells, units: Units) -> Floats:
    """How far each model's votes come from few clusters: 1 for one cluster, 0 for no more than is usual.

    It is the sum of the clusters' squared shares of the model's votes, less what that sum would be if every
    vote had its own cluster or, where that is more, if the clusters shared the model as they share the board.
    """
    members, models = units.members, len(cells.models)
    loose = cells.by_model(units.loose, units.loose)
    squares = loose.copy()
    for part in chunks(units.clusters, max(1, 200_000 // models)):
        starts = members.indptr[part.start : part.stop + 1]
        cell, count = members.indices[starts[0] : starts[-1]], members.data[starts[0] : starts[-1]]
        size = (len(starts) - 1) * models
        sides = np.stack([cells.a.take(cell), cells.b.take(cell)], dtype=np.intp)
        slots, count = (
            (sides + np.repeat(np.arange(0, size, models), np.diff(starts))).ravel(),
            np.tile(count, 2),
        )
        # Each vote adds all that its cluster cast on its model, which sums to the square of that.
        squares += np.bincount(sides.ravel(), count * np.bincount(slots, count, size).take(slots), models)
    votes = cells.by_model(cells.count, cells.count)
    excess: Floats = np.maximum(squares / votes**2 - np.maximum(1 / votes, 1 / units.effective), 0)
    return excess


def cluster_keys(votes: Votes, cells: Cells, clusters: Clusters, timed: bool, salt: Keys | None) -> Keys:
    """Hash each cluster's votes, and last those with none.

    Clusters that hash alike cast the same votes, so their order is moot.
    """
    keys = np.zeros(clusters.named + 1, np.uint64)
    for part in chunks(len(votes)):
        content = scramble(cells.of_row[part].astype(np.uint64))
        if timed and votes.time is not None:
            content = scramble(content + np.nan_to_num(votes.time[part] + 0.0, nan=-np.inf).view(np.uint64))
        if salt is not None:
            content = scramble(content + salt[part])
        np.add.at(keys, clusters.of_row[part], content * votes.counts[part].astype(np.uint64))
    return keys
