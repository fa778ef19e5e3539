"""Keeps a release for download, and takes out of it the texts that voters withdraw later."""

import io
import itertools
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlalchemy import delete, select, update

from app.auth import log_action
from app.context import Arena
from app.db import bulk, now
from app.errors import UserError
from app.exports import ExportOptions, Filters, columns
from app.formats import MB
from app.formats.writing import encode_votes
from app.jobs import Progress, RunningTask, Started, Task, silent, start_task, waiting_for
from app.leaderboard.fitting import pin
from app.notices import Notice
from app.releases.builder import About, make_release, pack, writing
from app.releases.manifest import BOARDS, CARD, VOTES, Manifest, checksum, open_archive
from app.releases.snapshots import ReleasedVotes, snapshots_of
from app.releases.store import (
    LOCK,
    ReleaseView,
    find_release,
    get_release,
    release_bytes,
    set_public,
    withdrawn_authors,
)
from app.releases.tables import Release, ReleaseAuthor, ReleaseChunk

_ROWS_AT_ONCE = 500


def start_release(arena: Arena, asked: dict[str, Any], *, by: str, subject: str | None = None) -> Started:
    """`asked` has the fields of `About` and of `Filters`, and whether it has texts and attachments."""
    task = Task(kind="release", request=asked, subject=subject, created_by=by)
    return start_task(
        arena, task, _release, logged=Notice("release_made", {"title": asked["about"]["title"]})
    )


def _release(run: RunningTask) -> None:
    task, asked = run.task, run.task.request
    options = ExportOptions(
        Filters(**asked["filters"]), texts=asked["texts"], attachments=asked.get("attachments", False)
    )
    release = keep_release(
        run.arena, options, About(**asked["about"]), by=task.created_by, progress=run.progress
    )
    task.result = {"name": release.name}


def keep_release(
    arena: Arena, options: ExportOptions, about: About, *, by: str, progress: Progress = silent
) -> Release:
    """It starts out private."""
    with tempfile.TemporaryFile() as file:
        manifest, released = make_release(arena, file, options, about, progress)
        with waiting_for(arena, LOCK, progress):
            return _keep(arena, file, manifest, released, manifest.title, by, progress)


def publish_release(
    arena: Arena, path: Path, options: ExportOptions, about: About, *, by: str, progress: Progress = silent
) -> tuple[Manifest, ReleaseView, bool]:
    """Writes the file, and offers it to everyone. Also says whether it is new.

    Where today's release of the very same contents is kept already, that one is written and offered.
    """
    if options.texts and not options.mask:
        raise UserError("A release with unmasked texts cannot be published. Leave out --no-mask.")
    with tempfile.TemporaryFile() as file, ExitStack() as held:
        with writing(path) as out:
            manifest, released = make_release(arena, file, options, about, progress)
            held.enter_context(waiting_for(arena, LOCK, progress))
            if twin := _same_contents(arena, manifest):
                out.writelines(release_bytes(arena, twin))
            else:
                file.seek(0)
                shutil.copyfileobj(file, out, MB)
        name = (twin or _keep(arena, file, manifest, released, path.stem, by, progress)).name
        with arena.db.write() as session:
            if twin is None:
                log_action(session, by, "release_made", title=manifest.title)
            release = get_release(session, name)
            if is_new := not release.public:
                set_public(session, name, True, by=by)
            return manifest, ReleaseView.of(session, release), is_new


def _same_contents(arena: Arena, manifest: Manifest) -> Release | None:
    """The card is among the files, and states the day, the title, the licence and the description."""
    files = manifest.model_dump()["files"]
    with arena.db.read() as session:
        kept = session.scalars(select(Release).order_by(Release.public.desc(), Release.id))
        return next((each for each in kept if each.manifest["files"] == files), None)


def _keep(
    arena: Arena,
    file: IO[bytes],
    manifest: Manifest,
    released: ReleasedVotes,
    called: str,
    by: str,
    progress: Progress,
) -> Release:
    """Call with the lock held."""
    progress(Notice("storing"), None)
    stored, day = _store(arena, file, manifest), manifest.created_at[:10]
    with snapshots_of(arena, released, progress) as snapshot_ids, arena.db.write() as session:
        base = f"{_slug(called.removesuffix(day))}-{day}"
        names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if find_release(session, name) is None)
        release = Release(name=name, created_by=by, snapshot_ids=snapshot_ids, **stored)
        session.add(release)
        pin(session, snapshot_ids, f"release {name}")
    return release


def withdraw_texts(arena: Arena, release: Release) -> None:
    """Call with the lock held. The votes, the boards and the name stay, so the release still verifies."""
    with arena.db.read() as session:
        withdrawn = set(session.scalars(withdrawn_authors(release.sha256)))
    with tempfile.TemporaryFile() as old, tempfile.TemporaryFile() as votes, tempfile.TemporaryFile() as new:
        old.writelines(release_bytes(arena, release))
        with open_archive(old, release.name) as archive:
            manifest = archive.manifest().model_copy(update={"texts_withdrawn_at": f"{now():%FT%TZ}"})
            members: dict[str, IO[bytes]] = {
                name: io.BytesIO(archive.open(name).read()) for name in (CARD, BOARDS)
            }
        with _votes_in(old) as parquet:
            batches = (_without_texts(batch, withdrawn) for batch in parquet.iter_batches(_ROWS_AT_ONCE))
            votes.writelines(encode_votes(batches, parquet.schema_arrow, "parquet"))
        stored = _store(arena, new, pack(new, manifest, members | {VOTES: votes}))
    with arena.db.write() as session:
        session.execute(update(Release).filter_by(id=release.id).values(**stored))


def _store(arena: Arena, file: IO[bytes], manifest: Manifest) -> dict[str, object]:
    whole = checksum(file)
    with arena.db.write() as session:
        # Two releases of the same second can be the same bytes, and then share their chunks.
        if not (shared := session.scalar(select(Release.id).filter_by(sha256=whole.sha256).limit(1))):
            for table in (ReleaseChunk, ReleaseAuthor):
                session.execute(delete(table).filter_by(sha256=whole.sha256))
    if not shared:
        file.seek(0)
        for number, content in enumerate(iter(lambda: file.read(MB), b"")):
            with bulk.step(arena.db) as session:
                session.add(ReleaseChunk(sha256=whole.sha256, number=number, content=content))
        authors = pa.array(_authors(file) if manifest.texts else (), pa.string())
        size = bulk.rows_per_step(arena.db)
        for start in range(0, len(authors), size):
            with bulk.step(arena.db) as session:
                names = {"pseudonym": authors.slice(start, size)}
                bulk.insert_columns(session, ReleaseAuthor, names, sha256=whole.sha256)
    return {"manifest": manifest.model_dump(), "size": whole.bytes, "sha256": whole.sha256}


@contextmanager
def _votes_in(release: IO[bytes]) -> Iterator[pq.ParquetFile]:
    # Parquet is read by seeking, which a zip member can do only by reading again from its start.
    with tempfile.TemporaryFile() as copy:
        with open_archive(release, "The release") as archive, archive.open(VOTES) as member:
            shutil.copyfileobj(member, copy)
        yield pq.ParquetFile(copy, pre_buffer=False)


def _authors(release: IO[bytes]) -> set[str]:
    authors: set[str] = set()
    with _votes_in(release) as parquet:
        for batch in parquet.iter_batches(_ROWS_AT_ONCE, columns=["voter", *columns.TEXTS.names]):
            for name in columns.TEXTS.names:
                authors.update(batch["voter"].filter(batch[name].is_valid()).drop_null().to_pylist())
    return authors


def _without_texts(batch: pa.RecordBatch, voters: Collection[str]) -> pa.RecordBatch:
    withdrawn = pc.is_in(batch["voter"], pa.array(voters, pa.string()))
    kept = pc.if_else(withdrawn, pa.scalar(None, pa.int32()), pa.array(range(len(batch)), pa.int32()))
    arrays = [
        batch[name].take(kept) if name in columns.PERSONAL else batch[name] for name in batch.schema.names
    ]
    return pa.record_batch(arrays, batch.schema)


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower())[:60].strip("-") or "votes"
