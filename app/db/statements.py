"""Statements that the two databases spell differently."""

from typing import Any

from sqlalchemy import Select, Text, cast, func, literal, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.db.database import is_postgres, lock_key


def insert(session: Session, table: Any) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return postgresql.insert(table) if is_postgres(session) else sqlite.insert(table)


def take_turns(session: Session, name: str) -> None:
    """Wait for other writing transactions that gave this name to end. SQLite's writers always do."""
    if is_postgres(session):
        session.execute(select(func.pg_advisory_xact_lock(lock_key(name))))


def as_one_text(rows: Select[*tuple[Any, ...]]) -> Select[str]:
    """All their values in one string: a cheap way to learn whether any of many rows has changed."""
    line: Any = literal("")
    for column in rows.selected_columns:
        line += func.coalesce(cast(column, Text), "") + "\t"
    lines = rows.with_only_columns(line.label("line"), maintain_column_froms=True).subquery()
    return select(func.aggregate_strings(lines.c.line, "\n"))
