"""The store. Whatever differs between Postgres and SQLite lives in this package."""

from app.db import bulk, search_index
from app.db.columns import read_columns, unix_seconds
from app.db.database import Database
from app.db.engines import UnusableDatabase
from app.db.pulse import DATABASE_TROUBLE, patient
from app.db.schema import Base, BigId, Secret, now
from app.db.statements import as_one_text, insert, take_turns
from app.db.upgrades import (
    current_revision,
    is_current,
    is_known,
    latest_revision,
    migrate,
    refuse_newer,
    refuse_shared_sessions,
    revision_of,
    unreachable,
    upgrade,
)
from app.db.whole_tables import read_table, write_table
