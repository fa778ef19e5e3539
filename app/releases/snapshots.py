"""Gives each board of a release a snapshot on the leaderboard, of exactly the release's votes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.context import Arena
from app.exports import Filters, matching
from app.jobs import Progress
from app.leaderboard import Snapshot, SnapshotDetails
from app.leaderboard.fitting import LOCK as REFIT_LOCK
from app.leaderboard.fitting import METHODS, RefitMaterial, SliceFitter, request_full_refit, store_snapshot
from app.notices import Notice
from app.rating import Ints, Method
from app.vocabulary import CATEGORY_SEPARATOR, TOPIC_PREFIX
from app.votes import IMAGES, Slice, Source, SourceNames, StoredVotes

_Further = dict[str, str | bool]


@dataclass(frozen=True)
class ReleasedVotes:
    """Read in the same transaction as the release's file of votes."""

    material: RefitMaterial
    ids: Ints
    filters: Filters
    topics: tuple[str, ...]


@contextmanager
def snapshots_of(arena: Arena, released: ReleasedVotes, progress: Progress) -> Iterator[list[int]]:
    """Their ids, the overall boards' first. Pin them inside the block, during which none is thinned."""
    progress(Notice("fitting_snapshots"), None)
    with arena.db.lock(REFIT_LOCK):
        with arena.db.write() as session:
            request_full_refit(session)  # so that no board lacks votes that the release has
            published = set(session.scalars(select(Source.id).where(~Source.private)))
            names = SourceNames(session)
        yield [
            _snapshot(arena, fitter, method, further)
            for fitter, further in _boards(released, names)
            if published.issuperset(fitter.source_ids)  # a study may have been withdrawn meanwhile
            for method in METHODS
        ]


def _boards(released: ReleasedVotes, names: SourceNames) -> Iterator[tuple[SliceFitter, _Further]]:
    """Overall, images, topics, studies and judges, with the filters that the board's name does not say."""
    material, stored = released.material, released.material.stored
    in_release, overall, on_images = np.isin(stored.ids, released.ids), stored.mask(), stored.mask(IMAGES)
    of, further = _split(released.filters, stored, names)
    board, beyond = of, further
    # A source that shares its name with a study has no board of its own that is rated as these are.
    if of.source and stored.sources[of.source].apart:
        board, beyond = of._replace(source=""), further | {"source": of.source}
    if (in_release & overall).any():
        yield SliceFitter(material, board, in_release), beyond
    for category in (IMAGES.category, *(TOPIC_PREFIX + topic for topic in released.topics)):
        if (in_release & stored.mask(Slice(category))).any():
            other = {} if of.category in ("", category) else {"category": of.category}
            yield SliceFitter(material, board._replace(category=category), in_release), beyond | other
    apart = in_release & ~overall & ~on_images
    present = set(np.unique(stored.source_ids[apart]).tolist())
    for name, source in sorted(stored.sources.items()):
        if not present.isdisjoint(source.ids):
            yield SliceFitter(material, of._replace(source=name), apart), further


def _split(filters: Filters, stored: StoredVotes, names: SourceNames) -> tuple[Slice, _Further]:
    """The filters that boards have too, and the others. Snapshots have a source under its stored name."""
    sources = {names.public(name): name for name in stored.sources}
    known: dict[str, Collection[str]] = {
        "model": stored.votes.models,
        "category": {part for joined in stored.category.names for part in joined.split(CATEGORY_SEPARATOR)},
        "language": stored.language.names,
        "source": sources,
    }
    of, further = {}, filters.to_dict()
    for name in known.keys() & further.keys():
        further[name], *other_spellings = sorted(matching(name, str(further[name]), known[name]))
        if name == "source":
            further[name] = sources[str(further[name])]
        if name in Slice._fields and not other_spellings:
            of[name] = str(further.pop(name))
    return Slice(**of), further


def _snapshot(arena: Arena, fitter: SliceFitter, method: Method, further: _Further) -> int:
    with arena.db.read() as session:
        if found := _same_fit(session, fitter, method, further):
            return found
    fit = fitter.fit(method)
    with arena.db.write() as session:
        return store_snapshot(session, fitter, method, fit, further)


def _same_fit(session: Session, fitter: SliceFitter, method: Method, further: _Further) -> int | None:
    """A snapshot of the very same votes that is still whole, and names no filter that this release lacks."""
    query = select(Snapshot.id, Snapshot.release_filters).join(SnapshotDetails)
    query = query.where(Snapshot.method == method, Snapshot.inputs == fitter.inputs(method))
    query = query.where(*(getattr(Snapshot, k).in_(("", v)) for k, v in fitter.of._asdict().items()))
    found = session.execute(query.order_by(Snapshot.id))
    return next((id_ for id_, filters in found if not filters or filters == further), None)
