"""Transactions and locks."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from app.db.engines import make_engine, resolve_url
from app.db.pulse import Pulse


def is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def lock_key(name: str) -> int:
    return zlib.crc32(f"preference-arena:{name}".encode())


class Database:
    def __init__(self, database_url: str | None, data_dir: Path) -> None:
        self.url = resolve_url(database_url, data_dir)
        self.engine = make_engine(self.url)
        self.pulse = Pulse(self.engine)
        self.is_postgres = self.engine.dialect.name == "postgresql"
        frozen: dict[str, Any] = {"isolation_level": "REPEATABLE READ"} if self.is_postgres else {}
        self._reader = sessionmaker(self.engine, expire_on_commit=False)
        self._frozen = sessionmaker(self.engine.execution_options(**frozen), expire_on_commit=False)
        self._writer = sessionmaker(self.engine.execution_options(writes=True), expire_on_commit=False)

    @property
    def description(self) -> str:
        """Where the data is, with no password."""
        if self.is_postgres:
            host = self.url.host or self.url.query.get("host") or "localhost"
            return f"Postgres at {host}:{self.url.port or 5432}/{self.url.database or ''}"
        return f"SQLite at {self.url.database}"

    def read(self) -> Session:
        """Use as `with db.read() as session`. Nothing is committed."""
        return self._reader()

    def read_consistently(self) -> Session:
        """Like `read`, but every query sees the database as it was at the first."""
        return self._frozen()

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that commits at the end of its block. On SQLite other writers wait: be brief."""
        return self._writer.begin()

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """A lock across all processes, which a killed process lets go of. Yields whether it was had."""
        return (self._advisory_lock if self.is_postgres else self._file_lock)(name, wait)

    def forget_lock(self, name: str) -> None:
        """For a lock that will guard nothing again, and on SQLite would leave its file behind."""
        if not self.is_postgres:
            with suppress(OSError):
                Path(f"{self.url.database}.{name}.lock").unlink()

    @contextmanager
    def _advisory_lock(self, name: str, wait: bool) -> Iterator[bool]:
        key = lock_key(name)
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if wait:
                connection.execute(select(func.pg_advisory_lock(key)))
            held = wait or bool(connection.scalar(select(func.pg_try_advisory_lock(key))))
            try:
                yield held
            finally:
                if held:
                    with suppress(DBAPIError):  # a lost connection has let go already
                        connection.execute(select(func.pg_advisory_unlock(key)))

    @contextmanager
    def _file_lock(self, name: str, wait: bool) -> Iterator[bool]:
        lock = FileLock(f"{self.url.database}.{name}.lock", thread_local=False)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def close(self) -> None:
        self.engine.dispose()
