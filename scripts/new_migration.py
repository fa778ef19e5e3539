"""Drafts the migration that brings the schema up to the tables: `python scripts/new_migration.py "Add x"`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory

from app.db import search_index
from app.db.database import Database
from app.db.schema import BigId, UtcDateTime
from app.db.upgrades import alembic_config, migrate
from app.tables import metadata


def render_item(kind: str, item: object, _context: object) -> str | bool:
    """Spell our column types in SQLAlchemy's own, since a migration must outlive the code."""
    if kind == "type" and isinstance(item, UtcDateTime):
        return "sa.DateTime(timezone=True)"
    if kind == "type" and item is BigId:
        return 'sa.BigInteger().with_variant(sa.Integer(), "sqlite")'
    return False


def main(message: str) -> None:
    config = alembic_config()
    number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
    with tempfile.TemporaryDirectory() as folder:
        db = Database(None, Path(folder))
        migrate(db)
        with db.write() as session:
            config.attributes["connection"] = session.connection()
            config.attributes["autogenerate"] = {
                "target_metadata": metadata,
                "render_item": render_item,
                "include_name": lambda name, *_: not search_index.is_part(name),
            }
            script = command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")
        db.close()
    path = Path(script.path)
    path.write_text(re.sub(r" *# ### .*\n", "", path.read_text()))
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
