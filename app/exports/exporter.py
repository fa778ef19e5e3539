"""Streams the stored votes as record batches, all from one moment's view of the database."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from app.context import Arena
from app.errors import UserError
from app.exports import columns
from app.exports.attachments import attachments_cell
from app.exports.filters import Filters
from app.exports.texts import Texts, find_texts
from app.exports.vote_rows import Pages, by_id
from app.formats import MB
from app.formats.writing import mask_column, write_votes
from app.imports import OWN_ID_PREFIX, ImportedDetails
from app.jobs import Progress, silent
from app.notices import Notice
from app.texts import Battle
from app.vocabulary import OUTCOMES

_TEXTS_AT_ONCE = 200
_WITH_ATTACHMENTS_AT_ONCE = 10
_VERSION_BYTES_AT_ONCE = 16 * MB
_NO_TEXTS = Texts(None, None)


@dataclass(frozen=True)
class ExportOptions:
    filters: Filters = field(default_factory=Filters)
    texts: bool = True
    mask: bool = True
    attachments: bool = False
    # For an admin: the votes of these sources alone, private or not.
    only_sources: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.attachments and not self.texts:
            raise UserError("Attachments go with the conversations. Include those too, or leave both out.")


class Written(NamedTuple):
    votes: int
    undated_omitted: int


class Export:
    """Give it a session of `read_consistently`. A filter that can match nothing is refused at once."""

    def __init__(self, session: Session, options: ExportOptions) -> None:
        self._fixed = columns.WITH_TEXTS if options.texts else columns.WITHOUT_TEXTS
        if options.attachments:
            self._fixed = columns.WITH_ATTACHMENTS
        self._session, self._options = session, options
        self._pages = Pages(
            session, options.filters, with_privacy=options.texts, only_sources=options.only_sources
        )
        self.has_topics = self._pages.has_topics
        self.schema = pa.schema([*self._fixed, *(columns.TOPICS if self.has_topics else ())])
        self.undated_omitted = self._pages.count_undated()
        self._versions = self._pages.versions
        self._descriptions = by_id(
            {id_: each.description for id_, each in self._versions.items()}, pa.string()
        )
        sources, names = self._pages.sources, self._pages.source_names
        self._of_source = {
            "source": by_id({id_: names.public(source.name) for id_, source in sources.items()}, pa.string()),
            "model_verdict": by_id({id_: each.model_labelled for id_, each in sources.items()}, pa.bool_()),
            "study": by_id({id_: source.kind == "study" for id_, source in sources.items()}, pa.bool_()),
        }
        longest = max((len(each.description or "") for each in self._versions.values()), default=0)
        self._rows_at_once = max(_VERSION_BYTES_AT_ONCE // (2 * longest + 500), 1)

    def is_empty(self) -> bool:
        return not any(len(page) for page, _ in self._pages)

    def batches(
        self, progress: Progress = silent, note_ids: Callable[[Any], None] = lambda vote_ids: None
    ) -> Generator[pa.RecordBatch]:
        """Close it before the session. The next batch is fetched while the caller writes this one."""
        made = self._batches(note_ids)
        with ThreadPoolExecutor(1, "export") as reader:
            coming = reader.submit(copy_context().run, lambda: next(made, None))
            while (ready := coming.result()) is not None:
                coming = reader.submit(copy_context().run, lambda: next(made, None))
                yield ready[0]
                progress(Notice("exporting"), ready[1])

    def _batches(self, note_ids: Callable[[Any], None]) -> Iterator[tuple[pa.RecordBatch, float]]:
        for page, share in self._pages:
            note_ids(page["vote_id"].to_numpy().copy())
            for start in range(0, len(page), self._rows_at_once):
                yield from ((batch, share) for batch in self._finished(page.slice(start, self._rows_at_once)))

    def _finished(self, rows: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        ids = rows["vote_id"].to_numpy()
        imported = self._imported(ids)
        made = {
            "id": pc.binary_replace_slice(rows["key"], 0, 0, OWN_ID_PREFIX),
            "winner": pa.array(OUTCOMES).take(rows["outcome"]),
            **{name: values.take(rows["source_id"]) for name, values in self._of_source.items()},
            "tags": self._tags(ids, imported),
            "version_a": self._version(rows, "a", imported),
            "version_b": self._version(rows, "b", imported),
        }
        arrays = [made[name] if name in made else rows[name] for name in columns.WITHOUT_TEXTS.names]
        topics = self._topics(rows) if self.has_topics else []
        if not self._options.texts:
            yield pa.record_batch(arrays + topics, self.schema)
        elif not self._may_have_texts(rows):
            absent = [pa.nulls(len(rows), each.type) for each in list(self._fixed)[len(arrays) :]]
            yield pa.record_batch(arrays + absent + topics, self.schema)
        else:
            step = _WITH_ATTACHMENTS_AT_ONCE if self._options.attachments else _TEXTS_AT_ONCE
            for start in range(0, len(rows), step):
                before, after = ([array.slice(start, step) for array in each] for each in (arrays, topics))
                yield pa.record_batch(before + self._texts(rows.slice(start, step)) + after, self.schema)

    def _topics(self, rows: pa.RecordBatch) -> list[pa.Array]:
        models = by_id({id_: f"model:{each.name}" for id_, each in self._versions.items()}, pa.string())
        by = pc.if_else(rows["corrected"], "admin", models.take(rows["labeller_id"]).fill_null("import"))
        topics, nothing = rows["topics"], pa.scalar(None, pa.string())
        return [pc.if_else(pc.equal(topics, ""), nothing, topics), pc.if_else(topics.is_null(), nothing, by)]

    def _imported(self, ids: Any) -> dict[int, Any]:
        details = ImportedDetails
        query = select(details.vote_id, details.tags, details.version_a, details.version_b).where(
            details.vote_id.between(int(ids[0]), int(ids[-1])),
            func.coalesce(details.tags, details.version_a, details.version_b).is_not(None),
        )
        return {row.vote_id: row for row in self._session.connection().execute(query)}

    def _tags(self, ids: Any, imported: dict[int, Any]) -> pa.Array:
        of_battles = select(Battle.vote_id, Battle.tags).where(
            Battle.vote_id.between(int(ids[0]), int(ids[-1])), cast(Battle.tags, Text) != "[]"
        )
        tags = dict(self._session.execute(of_battles).all())
        tags |= {vote_id: orjson.loads(row.tags) for vote_id, row in imported.items() if row.tags}
        if not tags:
            return pa.nulls(len(ids), columns.TAGS)
        given = pa.array([tags.get(vote_id) for vote_id in ids.tolist()], columns.TAGS)
        return mask_column(given) if self._options.mask else given

    def _version(self, rows: pa.RecordBatch, side: str, imported: dict[int, Any]) -> pa.Array:
        """What the imported file said of the version, or else what the arena knows, of its own votes."""
        version_ids = rows[f"version_{side}_id"]
        is_imported = pc.is_in(rows["source_id"], pa.array(self._pages.imported_sources, pa.int32()))
        known = self._descriptions.take(pc.if_else(is_imported, pa.scalar(None, pa.int32()), version_ids))
        if not imported:
            return known
        said = [
            getattr(imported[vote_id], f"version_{side}")
            if vote_id in imported and not self._versions[version_id].secret_names
            else None
            for vote_id, version_id in zip(rows["vote_id"].to_pylist(), version_ids.to_pylist(), strict=True)
        ]
        return pc.coalesce(pa.array(said, pa.string()), known)

    def _may_have_texts(self, rows: pa.RecordBatch) -> bool:
        if set(rows["source_id"].unique().to_pylist()) - set(self._pages.imported_sources):
            return True
        details = ImportedDetails
        with_text = select(details.vote_id).where(
            details.vote_id.between(rows["vote_id"][0].as_py(), rows["vote_id"][-1].as_py()),
            details.conversation_a.is_not(None)
            | details.conversation_b.is_not(None)
            | details.comment.is_not(None),
        )
        return self._session.scalar(with_text.limit(1)) is not None

    def _texts(self, rows: pa.RecordBatch) -> list[pa.Array]:
        votes = rows.select(["vote_id", "private", "version_a_id", "version_b_id"]).to_pylist()
        found = find_texts(self._session, [vote["vote_id"] for vote in votes if not vote["private"]])
        texts = [self._unless_revealing(found.get(vote["vote_id"], _NO_TEXTS), vote) for vote in votes]
        arrays = [pa.array([getattr(of, each.name) for of in texts], each.type) for each in columns.TEXTS]
        if mask := self._options.mask:
            arrays = [mask_column(array) for array in arrays]
        if self._options.attachments:
            cells = [attachments_cell(self._session, each.attachments, mask) for each in texts]
            arrays.append(pa.array(cells, pa.string()))
        return arrays

    def _unless_revealing(self, texts: Texts, vote: dict[str, Any]) -> Texts:
        """Beside a code name, any mention of the model's name or maker would give it away."""
        for side in "ab":
            if names := self._versions[vote[f"version_{side}_id"]].secret_names:
                messages = (*(texts.conversation_a or ()), *(texts.conversation_b or ()))
                if any(map(names.search, (texts.comment or "", *(each["content"] for each in messages)))):
                    return _NO_TEXTS
        return texts


@contextmanager
def open_export(arena: Arena, options: ExportOptions) -> Iterator[Export]:
    with arena.db.read_consistently() as session:
        yield Export(session, options)


def export_file(arena: Arena, path: Path, options: ExportOptions, progress: Progress = silent) -> Written:
    """Writes the file whole or not at all."""
    with open_export(arena, options) as export, closing(export.batches(progress)) as batches:
        return Written(write_votes(batches, export.schema, path), export.undated_omitted)
