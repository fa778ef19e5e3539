"""Makes the engine for a database address."""

import sqlite3
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from app.errors import Unavailable

# Without keepalives, a server that vanished without closing its connections would hang them for hours.
_POSTGRES = {
    "client_encoding": "utf8",
    "connect_timeout": 4,  # for each address of the host, and `localhost` has two
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
SQLITE_WAIT_SECONDS = 30
_POOL = {"pool_size": 10, "max_overflow": 10}
_EXAMPLE = "postgresql://user:password@host:5432/database"


class UnusableDatabase(Unavailable):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix = cause, fix


def resolve_url(database_url: str | None, data_dir: Path) -> URL:
    if not database_url:
        return URL.create("sqlite", database=str(data_dir / "arena.db"))
    try:
        url = make_url(database_url.strip())
    except (ArgumentError, ValueError):
        raise UnusableDatabase(
            "ARENA_DATABASE_URL is not a database address.", f"Write it as {_EXAMPLE}."
        ) from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise UnusableDatabase(
        "ARENA_DATABASE_URL must name Postgres or a SQLite file.",
        f"Write it as {_EXAMPLE} or sqlite:///arena.db.",
    )


def make_engine(url: URL) -> Engine:
    # Parameters hold prompts and secrets, which must not reach a log through an error.
    if url.get_backend_name() == "postgresql":
        return create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={name: value for name, value in _POSTGRES.items() if name not in url.query},
            **_POOL,
        )
    folder = Path(str(url.database)).parent
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        cause = f"The folder {folder} cannot be made: {error.strerror}."
        raise UnusableDatabase(cause, "Set ARENA_DATA_DIR.") from None
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": SQLITE_WAIT_SECONDS}, **_POOL)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.isolation_level = None  # `begin` below opens transactions, also for reads and DDL
        # Switching to WAL fails at once, without the usual wait, when another process does the same.
        with FileLock(f"{url.database}.connect.lock"):
            connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads and then writes cannot wait for the write lock, so take it first.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
