"""Reads the narrow rows of the votes that pass an export's filters, a page at a time and in order."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Select, Text, cast, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.counting import Labels, reasons_left_out
from app.db import read_columns, unix_seconds
from app.exports.filters import Filters, matching
from app.exports.model_names import exported_versions
from app.formats import TIME
from app.imports import ImportSource
from app.vocabulary import STYLE_COLUMNS, board_categories, board_category, join_topics, topic_named
from app.voters import Voter
from app.votes import (
    TOPICS,
    Source,
    SourceNames,
    Vote,
    VoteTopics,
    public_sources,
    select_votes,
    topics_revision,
)

PAGE_ROWS = 32_000
_LABELS: dict[str, Any] = {"language": Vote.language, "category": Vote.category, "topics": TOPICS}
_STORED = {
    **dict.fromkeys(("source_id", "version_a_id", "version_b_id", "outcome", "turn"), pa.int32()),
    **dict.fromkeys(("blind", "tossed"), pa.bool_()),
    "pairing_probability": pa.float64(),
    **dict.fromkeys(("prompt_id", "category", "language"), pa.string()),
    **dict.fromkeys(STYLE_COLUMNS, pa.int32()),
}


def by_id(values: Mapping[int, Any], kind: pa.DataType) -> pa.Array:
    """An array to `take` from with a column of ids."""
    return pa.array([values.get(id_) for id_ in range(max(values, default=0) + 1)], kind)


class Pages:
    def __init__(
        self, session: Session, filters: Filters, *, with_privacy: bool, only_sources: Sequence[int] | None
    ) -> None:
        self._session, self._filters, self._only_sources = session, filters, only_sources
        self.versions = exported_versions(session)
        self.sources = {source.id: source for source in session.scalars(select(Source).where(Source.active))}
        self.source_names = SourceNames(session)
        self.imported_sources = list(session.scalars(select(ImportSource.source_id)))
        self._names = by_id({id_: version.name for id_, version in self.versions.items()}, pa.string())
        self.has_topics = only_sources is None and topics_revision(session) > 0
        self._query, self._schema = self._select(with_privacy)
        self._labels = self._wanted_labels()

    def __iter__(self) -> Iterator[tuple[pa.RecordBatch, float]]:
        """Each page with the share of the votes that has been gone through."""
        start = first = self._next_id(0)
        last = self._session.scalar(select(func.max(Vote.id)))
        while start is not None and first is not None and last is not None:
            end = start + PAGE_ROWS
            query = self._query.where(Vote.id >= start, Vote.id < end)
            table = read_columns(self._session, query, self._schema)
            page = pa.record_batch([column.combine_chunks() for column in table.columns], self._schema)
            yield self._filtered(self._named(_in_order(page))), min((end - first) / (last + 1 - first), 1)
            start = self._next_id(end)

    def count_undated(self) -> int:
        """The votes that pass every other filter, and that a date filter leaves out for having no time."""
        if not any(self._filters.period):
            return 0
        query = self._query.where(Vote.created_at.is_(None))
        for cells in self._labels:
            query = query.where(or_(*(_LABELS[name].in_(cells[name]) for name in cells)))
        if self._filters.counted_only:
            query = query.where(self._reason.is_(None))
        sides = (Vote.version_a_id, Vote.version_b_id)
        pairs = self._session.execute(query.with_only_columns(*sides, func.count()).group_by(*sides))
        return sum(
            votes
            for a, b, votes in pairs
            if not (self._filters.counted_only and self.versions[a].name == self.versions[b].name)
        )

    def _next_id(self, start: int) -> int | None:
        query = select(func.min(Vote.id)).where(Vote.id >= start)
        only = self._only_sources
        return self._session.scalar(query if only is None else query.where(Vote.source_id.in_(only)))

    def _select(self, with_privacy: bool) -> tuple[Select[Any], pa.Schema]:
        stored = (getattr(Vote, name) for name in _STORED)
        query, self._reason = select_votes(*stored, private=self._only_sources is not None)
        if self._only_sources is not None:
            query = query.where(Vote.source_id.in_(self._only_sources))
        further = {
            "key": (func.replace(cast(Vote.key, Text), "-", ""), pa.string()),
            "vote_id": (Vote.id, pa.int64()),
            "voter": (Voter.pseudonym, pa.string()),
            "time": (unix_seconds(self._session, Vote.created_at), pa.float64()),
            "reason": (self._reason, pa.string()),
        }
        if with_privacy:
            further["private"] = (Voter.keeps_texts_private | Voter.erased_at.is_not(None), pa.bool_())
        if self.has_topics:
            query = query.outerjoin(VoteTopics, VoteTopics.vote_id == Vote.id)
            further["topics"] = (TOPICS, pa.string())
            further["corrected"] = (VoteTopics.corrected.is_not(None), pa.bool_())
            further["labeller_id"] = (VoteTopics.version_id, pa.int32())
        query = query.add_columns(*(column for column, _ in further.values()))
        query = query.outerjoin(Voter, Voter.id == Vote.voter_id)
        if wanted := self._filters.source:
            named = public_sources(self._session)
            ids = [id_ for name in matching("source", wanted, named) for id_ in named[name].ids]
            query = query.where(Vote.source_id.in_(ids))
        if wanted := self._filters.model:
            names = matching("model", wanted, {version.name for version in self.versions.values()})
            ids = [id_ for id_, version in self.versions.items() if version.name in names]
            query = query.where(Vote.version_a_id.in_(ids) | Vote.version_b_id.in_(ids))
        return query, pa.schema(_STORED | {name: kind for name, (_, kind) in further.items()})

    def _wanted_labels(self) -> list[dict[str, list[str]]]:
        """For each filter, the cells that pass, by column. People's text is compared here, and not in SQL."""
        labels = []
        if wanted := self._filters.language:
            labels.append({"language": list(matching("language", wanted, self._distinct(Vote.language)))})
        if wanted := self._filters.category:
            # A vote that was stored before there were topics may have one as its own category.
            parts = {"category": {cell: board_categories(cell) for cell in self._distinct(Vote.category)}}
            if self.has_topics and topic_named(wanted):
                cells = filter(None, self._session.scalars(select(TOPICS).distinct()))
                parts["topics"] = {cell: board_categories(join_topics(None, cell) or "") for cell in cells}
            known = {name for column in parts.values() for cell in column for name in column[cell]}
            names = matching("category", board_category(wanted), known)
            labels.append({key: [cell for cell in of if of[cell] & names] for key, of in parts.items()})
        return labels

    def _distinct(self, column: InstrumentedAttribute[str | None]) -> list[str]:
        query = select(column).where(Vote.source_id.in_(self.sources)).distinct()
        return [cell for cell in self._session.scalars(query) if cell]

    def _named(self, page: pa.RecordBatch) -> pa.RecordBatch:
        # The id of a study's prompt starts with the study's name.
        for stored, public in self.source_names.changed.items():
            ids = page["prompt_id"]
            renamed = pc.utf8_replace_slice(ids, 0, len(stored), public)
            ids = pc.if_else(pc.starts_with(ids, f"{stored}:"), renamed, ids)
            page = page.set_column(page.schema.get_field_index("prompt_id"), "prompt_id", ids)
        model_a, model_b = (self._names.take(page[f"version_{side}_id"]) for side in "ab")
        same = pc.equal(model_a, model_b).to_numpy(zero_copy_only=False)
        recorded = Labels.of(pa.chunked_array([page["reason"]]))
        added = {
            "model_a": model_a,
            "model_b": model_b,
            "excluded_reason": reasons_left_out(recorded, same).to_arrow(),
            "created_at": pc.round(pc.multiply(page["time"], 1e6)).cast(pa.int64(), safe=False).cast(TIME),
        }
        return pa.record_batch([*page.columns, *added.values()], names=[*page.schema.names, *added])

    def _filtered(self, page: pa.RecordBatch) -> pa.RecordBatch:
        tests = [
            reduce(pc.or_, (pc.is_in(page[name], pa.array(cells[name], pa.string())) for name in cells))
            for cells in self._labels
        ]
        for moment, compare in zip(self._filters.period, (pc.greater_equal, pc.less), strict=True):
            if moment:
                tests.append(compare(page["created_at"], pa.scalar(moment, TIME)))
        if self._filters.counted_only:
            tests.append(page["excluded_reason"].is_null())
        return page.filter(reduce(pc.and_, tests)) if tests else page


def _in_order(page: pa.RecordBatch) -> pa.RecordBatch:
    ids = page["vote_id"].to_numpy()
    return page.take(ids.argsort()) if (ids[1:] < ids[:-1]).any() else page
