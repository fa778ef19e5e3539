"""Add the search index. It starts empty, and a job fills it."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    commented = sa.text("comment IS NOT NULL")
    op.create_index(
        "ix_battles_commented", "battles", ["id"], postgresql_where=commented, sqlite_where=commented
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE UNLOGGED TABLE search_index (rowid bigint PRIMARY KEY, terms smallint[] NOT NULL)")
        op.execute("CREATE INDEX search_index_terms ON search_index USING gin (terms)")
    else:
        op.execute(
            "CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)"
        )
