"""The second half of an import: writes staged votes under sources that nobody sees until the last commit."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.catalog import versions_for_labels
from app.context import Arena
from app.db import bulk, now
from app.imports.scratch_file import Stage
from app.imports.table_columns import DETAILS, VALUES, each_distinct
from app.imports.tables import Import, ImportedDetails, ImportSource, SharedVote
from app.vocabulary import split_topics
from app.voters import Voter
from app.votes import Exclusion, Source, Vote, VoteTopics, next_topics_revision


class Sorted(NamedTuple):
    """A step's votes: those that are new, and those that the arena has, with `vote_id` and `source_id`."""

    fresh: pa.RecordBatch
    present: pa.RecordBatch


@dataclass
class ImportTally:
    stored: int = 0
    already_there: int = 0
    # Among the stored, by reason.
    not_counted: Counter[str] = field(default_factory=Counter)

    def add(self, step: Sorted) -> None:
        self.stored += len(step.fresh)
        self.already_there += len(step.present)
        self.not_counted.update(step.fresh["reason"].drop_null().to_pylist())


def sort_out(arena: Arena, step: pa.RecordBatch) -> Sorted:
    with arena.db.read() as session:
        unseen = session.scalars(select(Source.id).join(ImportSource).where(~Source.active)).all()
        vote_ids, source_ids = bulk.look_up(session, Vote.key, step["key"], Vote.id, Vote.source_id)
        if "former_key" in step.schema.names:  # format 1 read less of this file, and stored other keys
            former = bulk.look_up(session, Vote.key, step["former_key"], Vote.id, Vote.source_id)
            vote_ids, source_ids = pc.coalesce(vote_ids, former[0]), pc.coalesce(source_ids, former[1])
    # A dry run meets the leftovers that a real one would have cleared away.
    found = pc.and_not(vote_ids.is_valid(), pc.is_in(source_ids, pa.array(unseen, pa.int64())))
    present = pa.record_batch({"vote_id": vote_ids, "source_id": source_ids, "source": step["source"]})
    return Sorted(step.filter(pc.invert(found)), present.filter(found))


class Store:
    """Use only while holding the import lock."""

    def __init__(self, arena: Arena, stage: Stage, files: list[str], by: str) -> None:
        self._db = arena.db
        with self._db.write() as session:
            self._imported = pa.array(session.scalars(select(ImportSource.source_id)).all(), pa.int64())
            record = Import(status="storing", files=files, created_by=by)
            sources = [
                Source(
                    name=name,
                    kind="study" if study else "import",
                    model_labelled=model_labelled,
                    active=False,
                )
                for name, model_labelled, study in stage.sources
            ]
            session.add_all([record, *sources])
            session.flush()
            session.add_all(ImportSource(source_id=source.id, import_id=record.id) for source in sources)
            self._versions = versions_for_labels(session, stage.models)
        self._sources = pa.array([source.id for source in sources], pa.int64())
        self.import_id = record.id

    def add(self, step: Sorted) -> None:
        # The arena's own votes cannot be undone, so sharing one needs no record.
        shared = step.present.filter(pc.is_in(step.present["source_id"], self._imported))
        with bulk.step(self._db) as session:
            overlaps = {"source_id": self._sources.take(shared["source"]), "vote_id": shared["vote_id"]}
            bulk.insert_columns(session, SharedVote, overlaps)
            self._add_votes(session, step.fresh)
            _add_details(session, step.fresh)

    def finish(self, session: Session, report: dict[str, object]) -> None:
        session.execute(update(Source).where(Source.id.in_(self._sources.to_pylist())).values(active=True))
        session.execute(update(Import).filter_by(id=self.import_id).values(status="done", report=report))

    def _add_votes(self, session: Session, votes: pa.RecordBatch) -> None:
        links = {
            "source_id": self._sources.take(votes["source"]),
            "version_a_id": each_distinct(votes["model_a"], self._versions.__getitem__, pa.int64()),
            "version_b_id": each_distinct(votes["model_b"], self._versions.__getitem__, pa.int64()),
            "voter_id": _voter_ids(session, votes["voter"]),
        }
        values = {name: votes[name] for name in ("key", *VALUES)}
        values["category"] = each_distinct(votes["category"], lambda cell: split_topics(cell)[0], pa.string())
        bulk.insert_columns(session, Vote, links | values)


def _voter_ids(session: Session, voters: pa.Array) -> pa.Array:
    encoded = voters.dictionary_encode()
    [ids] = bulk.look_up(session, Voter.pseudonym, encoded.dictionary, Voter.id)
    if ids.null_count:
        new = encoded.dictionary.filter(ids.is_null())
        bulk.insert_columns(session, Voter, {"pseudonym": new}, keeps_texts_private=False, created_at=now())
        ids = pc.replace_with_mask(ids, ids.is_null(), *bulk.look_up(session, Voter.pseudonym, new, Voter.id))
    return ids.take(encoded.indices)


def _add_details(session: Session, votes: pa.RecordBatch) -> None:
    def with_ids(wanted: pa.Array) -> tuple[pa.RecordBatch, pa.Array]:
        rows = votes.filter(wanted.is_valid())
        return rows, bulk.look_up(session, Vote.key, rows["key"], Vote.id)[0]

    rows, ids = with_ids(pc.coalesce(*(votes[name] for name in DETAILS)))
    bulk.insert_columns(session, ImportedDetails, {"vote_id": ids} | {name: rows[name] for name in DETAILS})
    topics = each_distinct(votes["category"], lambda cell: split_topics(cell)[1], pa.string())
    if topics.null_count < len(topics):
        labels = {"vote_id": with_ids(topics)[1], "assigned": topics.drop_null()}
        bulk.insert_columns(session, VoteTopics, labels, revision=next_topics_revision(session))
    rows, ids = with_ids(votes["exclusion"])
    exclusions = {"vote_id": ids, "reason": rows["exclusion"]}
    bulk.insert_columns(session, Exclusion, exclusions, created_at=now())
