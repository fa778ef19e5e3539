import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, select, text

from app.db import search_index
from app.db.database import Database
from app.db.upgrades import migrate
from app.errors import UserError
from app.jobs.progress import CUT_OFF
from app.studies.tables import Study
from app.tables import metadata
from app.votes.tables import LIVE_SOURCE_ID, Source


def test_migrations_make_exactly_the_tables_of_the_code(arena):
    with arena.db.engine.connect() as connection:
        options = {"include_name": lambda name, *_: not search_index.is_part(name)}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_processes_that_start_together_migrate_once_and_share_their_keys(new_database, tmp_path):
    url = new_database(migrated=False)
    program = (
        "import pathlib, sys; from app.context import Arena; from app.settings import Config, Settings;"
        "print('ready', flush=True); input();"
        "print(Arena(Settings(Config(), pathlib.Path(), database_url=sys.argv[1])).sign('a', 'b'))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", program, url], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    signatures = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert len(signatures) == 1
    with closing(Database(url, tmp_path)) as db, db.read() as session:
        assert session.execute(select(Source.id, Source.kind)).all() == [(LIVE_SOURCE_ID, "live")]


def test_a_database_from_a_newer_version_is_refused_untouched(new_database, tmp_path):
    with closing(Database(new_database(migrated=False), tmp_path)) as db:
        with db.write() as session:
            session.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
            session.execute(text("INSERT INTO alembic_version VALUES ('9999')"))
        with pytest.raises(UserError, match=r"newer version.*9999"):
            migrate(db)
        assert inspect(db.engine).get_table_names() == ["alembic_version"]


def test_a_run_that_format_1_left_unfinished_reads_as_cut_off(new_database, tmp_path):
    study = (
        "INSERT INTO studies (name, source_id, prompts_file, checksum, overlap, overlap_voters, stopped, "
        "created_by, created_at) "
        "VALUES ('pilot', 1, '', '', 0, 2, 'unfinished', 'ada', '2026-01-02 03:04:05')"
    )
    with closing(Database(new_database(migrated=False), tmp_path)) as db:
        migrate(db, "0006")
        with db.write() as session:
            session.execute(text(study))
        migrate(db)
        with db.read() as session:
            assert session.scalar(select(Study.stopped)) == [CUT_OFF]


def test_a_lock_has_one_holder_at_a_time(make_arena):
    first, second = make_arena().db, make_arena().db
    with first.lock("job") as held, second.lock("job", wait=False) as also_held:
        assert (held, also_held) == (True, False)
    with second.lock("job", wait=False) as held_after:
        assert held_after
