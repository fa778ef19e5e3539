"""Moves many rows at once: COPY on Postgres, and short turns at SQLite's one write lock."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Select,
    column,
    delete,
    exists,
    func,
    inspect,
    literal,
    select,
    table,
    text,
    tuple_,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.db.database import Database, is_postgres
from app.db.schema import Base


def rows_per_step(db: Database) -> int:
    """How many rows one transaction of a long piece of work takes on."""
    return 10_000 if db.is_postgres else 2_000


@contextmanager
def step(db: Database) -> Iterator[Session]:
    """One of many transactions in a row, which lets other writers in between them."""
    with db.write() as session:
        session.connection()
        started = time.monotonic()
        yield session
    if not db.is_postgres:
        # SQLite has no queue: writers that wait look again now and then, and must find the lock free.
        time.sleep(min((time.monotonic() - started) / 2, 0.12))


def among(
    session: Session, subject: InstrumentedAttribute[Any], values: Collection[Any]
) -> ColumnElement[bool]:
    """`subject IN values`, for up to `rows_per_step` values."""
    if is_postgres(session):
        return subject.in_(select(func.unnest(literal(list(values), ARRAY(subject.type)))))
    return subject.in_(values)


@contextmanager
def driver_cursor(session: Session) -> Iterator[psycopg.Cursor[Any]]:
    """psycopg's own cursor in the session's transaction, failing as SQLAlchemy would."""
    connection = cast(psycopg.Connection[Any], session.connection().connection.driver_connection)
    try:
        with connection.cursor() as cursor:
            yield cursor
    except psycopg.Error as error:
        raise DBAPIError.instance(None, None, error, psycopg.Error) from error


def insert_columns(
    session: Session, target: type[Base], columns: Mapping[str, pa.Array], **shared: Any
) -> None:
    """Every row also gets the `shared` values. A UUID is given in hex. No Python default applies."""
    size = len(next(iter(columns.values())))
    if not size:
        return
    arrays = {**columns, **{name: pa.repeat(value, size) for name, value in shared.items()}}
    connection = session.connection()
    into = f"{target.__tablename__} ({', '.join(arrays)})"
    # Both take a time as text in UTC, and this is the form in which SQLAlchemy keeps one in SQLite.
    for name, array in arrays.items():
        if pa.types.is_timestamp(array.type):
            arrays[name] = array.cast(pa.timestamp("us")).cast(pa.string())
    if not is_postgres(session):
        rows = list(zip(*(array.to_pylist() for array in arrays.values()), strict=True))
        connection.exec_driver_sql(f"INSERT INTO {into} VALUES ({', '.join('?' * len(arrays))})", rows)
        return
    # Arrow quotes every string and leaves a null bare, which is how COPY tells the two apart.
    out = pa.BufferOutputStream()
    csv.write_csv(pa.record_batch(arrays), out, csv.WriteOptions(include_header=False))
    plan_by_index(session)
    connection.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
    with (
        driver_cursor(session) as cursor,
        cursor.copy(f"COPY {into} FROM STDIN (FORMAT csv)".encode()) as copy,
    ):
        copy.write(out.getvalue().to_pybytes())


def look_up(
    session: Session, key: InstrumentedAttribute[Any], values: pa.Array, *wanted: InstrumentedAttribute[int]
) -> list[pa.Array]:
    """For each value of a unique key, its row's `wanted` numbers, or null. Values have no spaces or NUL."""
    rows: Sequence[Any] = []
    table_name, names = key.class_.__tablename__, ", ".join(f"found.{each.name}" for each in wanted)
    if len(values) and is_postgres(session):
        plan_by_index(session)
        kind = key.type.compile(session.get_bind().dialect)
        given = f"unnest(string_to_array(%s, ' ')::{kind}[]) WITH ORDINALITY AS given (value, place)"
        # LIMIT keeps the planner from walking the whole index for a merge join.
        found = f"LATERAL (SELECT * FROM {table_name} WHERE {key.name} = given.value LIMIT 1) AS found"
        query = f"SELECT given.place - 1, {names} FROM {given}, {found}"
        rows = session.connection().exec_driver_sql(query, (" ".join(values.to_pylist()),)).all()
    elif len(values):
        join = f"json_each(?) AS given CROSS JOIN {table_name} AS found ON found.{key.name} = given.value"
        query = f"SELECT given.key, {names} FROM {join}"
        rows = session.connection().exec_driver_sql(query, (json.dumps(values.to_pylist()),)).all()
    places, *numbers = (pa.array([row[at] for row in rows], pa.int64()) for at in range(1 + len(wanted)))
    order = pc.index_in(pa.array(np.arange(len(values))), places)
    return [each.take(order) for each in numbers]


def plan_by_index(session: Session) -> None:
    """For the rest of the transaction, where Postgres would misjudge what reading a whole table costs."""
    # During an import the statistics are far behind, and a plan made for a small table would be kept.
    if is_postgres(session):
        session.connection().exec_driver_sql(
            "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"
        )


def delete_in_steps(db: Database, keys: Select[*tuple[Any, ...]], size: int | None = None) -> None:
    """Deletes the rows whose primary keys the query selects."""
    size = size or rows_per_step(db)
    columns = list(keys.selected_columns)
    statement = delete(columns[0].table).where(tuple_(*columns).in_(keys.limit(size).correlate(None)))
    while True:
        with step(db) as session:
            if session.connection().execute(statement).rowcount < size:
                return


def analyze(db: Database, *targets: type[Base]) -> None:
    """Tell Postgres's planner now that these tables have changed greatly."""
    if db.is_postgres:
        with db.write() as session:
            session.execute(text(f"ANALYZE {', '.join(target.__tablename__ for target in targets)}"))


def unreferenced(session: Session, key: InstrumentedAttribute[int]) -> list[ColumnElement[bool]]:
    """Conditions for rows that no foreign key points to, whichever feature's table holds it."""
    conditions: list[ColumnElement[bool]] = []
    for (_, name), links in inspect(session.connection()).get_multi_foreign_keys().items():
        for link in links:
            if link["referred_table"] == key.class_.__tablename__:
                other = table(name, column(link["constrained_columns"][0])).alias()
                conditions.append(~exists().where(other.c[0] == key))
    return conditions
