"""Reads a large result as columns, with no Python object for each value where the database allows it."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa
from pyarrow import csv
from sqlalchemy import ColumnElement, Double, Integer, Select, cast, func
from sqlalchemy.orm import Session

from app.db.bulk import driver_cursor
from app.db.database import is_postgres

_ROWS_AT_ONCE = 5_000
_BYTES_AT_ONCE = 250_000


def unix_seconds(session: Session, moment: Any) -> ColumnElement[float]:
    """A stored time as a number, to the microsecond."""
    if is_postgres(session):
        return func.date_part("epoch", moment, type_=Double)
    # SQLite's own functions round to milliseconds. SQLAlchemy stores "YYYY-MM-DD HH:MM:SS.ffffff".
    whole = cast(func.strftime("%s", func.substr(moment, 1, 19)), Integer)
    return cast(whole + cast(func.substr(moment, 20), Double), Double)


def read_columns(session: Session, query: Select[*tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    """The result of `query`, in the session's transaction. Its constants must be safe to write into SQL."""
    connection = session.connection()
    sql = str(query.compile(dialect=connection.dialect, compile_kwargs={"literal_binds": True}))
    if not is_postgres(session):
        with closing(connection.exec_driver_sql(sql)) as result:
            return pa.Table.from_batches(_fetched(result.cursor, schema), schema)
    return pa.concat_tables([schema.empty_table(), *_copied(session, sql, schema)])


def _fetched(cursor: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    # SQLite has no booleans.
    stored = pa.struct(field.with_type(pa.int8()) if field.type == pa.bool_() else field for field in schema)
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        yield pa.RecordBatch.from_struct_array(pa.array(rows, stored)).cast(schema)


def _copied(session: Session, sql: str, schema: pa.Schema) -> Iterator[pa.Table]:
    lines = bytearray()
    with driver_cursor(session) as cursor:
        cursor.execute("SET LOCAL jit = off")  # compiling the query costs more than it saves
        with cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)".encode()) as copy:
            for line in copy:
                lines += line
                if len(lines) >= _BYTES_AT_ONCE:
                    yield _parsed(lines, schema)
                    lines = bytearray()
    if lines:
        yield _parsed(lines, schema)


def _parsed(text: bytearray, schema: pa.Schema) -> pa.Table:
    return csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )
