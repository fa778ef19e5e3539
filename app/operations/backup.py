"""Backups: a zip of every table as JSON Lines, which either database can restore.

A backup records its schema revision. Restoring builds that revision, fills it, and then migrates, so an old
backup opens in any later version.
"""

import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import IO, Any

import orjson
import psycopg
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, MetaData, Table, inspect, select

from app import __version__
from app.db import (
    Database,
    current_revision,
    is_known,
    migrate,
    now,
    read_table,
    refuse_newer,
    refuse_shared_sessions,
    revision_of,
    search_index,
    upgrade,
    write_table,
)
from app.errors import UserError
from app.whole_files import written_whole

FORMAT = 1
MANIFEST = "backup.json"
# An arena with nothing in these has only been started, and may be restored over.
_WORTH_KEEPING = ("votes", "battles", "admin_accounts", "studies")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)
_BAD_ROWS = (psycopg.DataError, psycopg.IntegrityError, sqlite3.IntegrityError, sqlite3.ProgrammingError)


class TableEntry(BaseModel):
    columns: list[str]
    rows: int


class BackupManifest(BaseModel):
    format: int
    software: str
    revision: str
    created_at: datetime
    tables: dict[str, TableEntry]

    def counts(self) -> dict[str, int]:
        rows = sum(table.rows for table in self.tables.values())
        return {"votes": self.tables["votes"].rows, "battles": self.tables["battles"].rows, "rows": rows}

    def summary(self) -> str:
        return "{votes:,} votes, {battles:,} battles, {rows:,} rows in all".format_map(self.counts())


def back_up(db: Database, path: Path) -> BackupManifest:
    """One moment of a database that may be in use. It is not migrated, so this can precede an upgrade."""
    if (revision := current_revision(db)) is None:
        raise UserError(
            f"There is no arena in {db.description}. Check ARENA_DATABASE_URL and ARENA_DATA_DIR."
        )
    refuse_newer(db, revision)
    if path.exists():
        raise UserError(f"{path} exists. Choose another name, so that no backup is lost.")
    manifest = BackupManifest(
        format=FORMAT, software=__version__, revision=revision, created_at=now(), tables={}
    )
    try:
        with written_whole(path, permissions=0o600) as file:  # it holds the arena's keys
            _write(db, manifest, file)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
    return manifest


def restore(db: Database, path: Path, *, replace: bool = False) -> BackupManifest:
    """Wholly or not at all."""
    refuse_shared_sessions(db)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            with db.lock("migrate"), db.write() as session:
                connection = session.connection()
                _clear(db, connection, replace)
                upgrade(connection, manifest.revision)
                _fill(connection, archive, manifest)
                upgrade(connection)
            return manifest
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except _DAMAGE + _BAD_ROWS as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"{path} is damaged, or is not a backup ({cause}). Nothing was changed.") from None


def move(source: Database, target: Database, *, replace: bool = False) -> BackupManifest:
    """Copy everything to another database. The source stays as it is."""
    if source.description == target.description:
        raise UserError(f"The arena is in {target.description} already.")
    with tempfile.TemporaryDirectory() as folder:
        back_up(source, Path(folder, "arena.zip"))
        return restore(target, Path(folder, "arena.zip"), replace=replace)


def _write(db: Database, manifest: BackupManifest, file: IO[bytes]) -> None:
    with (
        db.read_consistently() as session,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        connection = session.connection()
        for table in _arena_tables(connection, manifest.revision):
            member: Any = archive.open(f"{table.name}.jsonl", "w", force_zip64=True)
            with BufferedWriter(member, 2**20) as lines:
                count = 0
                for row in read_table(connection, table):
                    lines.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                    count += 1
            manifest.tables[table.name] = TableEntry(columns=table.columns.keys(), rows=count)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> BackupManifest:
    content = orjson.loads(archive.read(MANIFEST))
    if content["format"] > FORMAT or not is_known(content["revision"]):
        raise UserError(
            f"{path} was written by a newer version of Preference Arena; this is {__version__}. "
            "Upgrade the arena. Nothing was changed."
        )
    try:
        return BackupManifest.model_validate(content)
    except ValidationError:
        raise ValueError(f"{MANIFEST} is incomplete") from None


def _clear(db: Database, connection: Connection, replace: bool) -> None:
    if (revision := revision_of(connection)) is None:
        return
    refuse_newer(db, revision)
    tables = _arena_tables(connection, revision)
    used = (table for table in tables if table.name in _WORTH_KEEPING)
    if not replace and any(connection.execute(select(table).limit(1)).first() for table in used):
        raise UserError(f"{db.description} holds an arena already. Use an empty database, or --replace.")
    for table in reversed(tables):
        table.drop(connection)
    connection.exec_driver_sql(f"DROP TABLE IF EXISTS {search_index.NAME}")
    connection.exec_driver_sql("DROP TABLE alembic_version")


def _fill(connection: Connection, archive: zipfile.ZipFile, manifest: BackupManifest) -> None:
    tables = _arena_tables(connection, manifest.revision)
    for table in reversed(tables):
        connection.execute(table.delete())  # the rows that migrations put in are in the backup too
    for table in tables:
        write_table(
            connection, table, manifest.tables[table.name].columns, _rows(archive, manifest, table.name)
        )


def _rows(archive: zipfile.ZipFile, manifest: BackupManifest, name: str) -> Iterator[list[Any]]:
    count = 0
    member: Any = archive.open(f"{name}.jsonl")  # checks its CRC as it ends
    with BufferedReader(member, 2**20) as lines:
        for line in lines:
            count += 1
            yield orjson.loads(line)
    if count != manifest.tables[name].rows:
        raise ValueError(f"{name} has {count} rows in place of {manifest.tables[name].rows}")


def _arena_tables(connection: Connection, revision: str) -> list[Table]:
    """The tables of this revision, parents first. The database may hold others that are not ours."""
    with tempfile.TemporaryDirectory() as folder, closing(Database(None, Path(folder))) as scratch:
        migrate(scratch, revision)
        names = set(inspect(scratch.engine).get_table_names()) - {"alembic_version"}
    metadata = MetaData()
    metadata.reflect(connection, only=sorted(name for name in names if not search_index.is_part(name)))
    return metadata.sorted_tables
