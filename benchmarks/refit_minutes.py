"""Refits after ten new votes each. `refit` runs this file in an earlier version too, with its helpers."""

import json
import os
import time
from pathlib import Path

from sqlalchemy import text

from benchmarks.simulate import simulate
from benchmarks.stored_arena import add_battles, stored_arena, vacuum
from tests.support.postgres import Postgres

try:
    from app.leaderboard.fitting.job import refit, refit_job
except ImportError:
    from app.leaderboard.refit import refit, refit_job

MODELS, NEW_VOTES, MINUTES = 100, 10, 60


def execute(arena, *statements):
    with arena.db.write() as session:
        for statement in statements:
            session.execute(text(statement))


def hold_back(arena, size):
    """Move all votes but the first `size` to the table `later`, dated just after those."""
    execute(
        arena,
        f"CREATE TABLE later AS SELECT * FROM votes WHERE id > {size}",
        f"DELETE FROM votes WHERE id > {size}",
        "UPDATE later SET created_at = (SELECT max(created_at) FROM votes) + id * interval '1 microsecond'",
    )
    vacuum(arena)


def number(arena, expression):
    with arena.db.read() as session:
        return int(session.scalar(text(f"SELECT {expression}")))


def cost(arena, cluster, run):
    """Seconds of CPU, Postgres's included, and bytes of its write-ahead log."""

    def so_far():
        written = number(arena, "pg_current_wal_insert_lsn() - '0/0'")
        server = cluster.process.pid
        processes = [server, *Path(f"/proc/{server}/task/{server}/children").read_text().split()]
        stats = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in processes)
        ticks = sum(int(field) for stat in stats for field in stat[11:15])
        return time.process_time() + ticks / os.sysconf("SC_CLK_TCK"), written

    before = so_far()
    run(arena)
    return [after - was for after, was in zip(so_far(), before, strict=True)]


def run(size, minutes):
    """Prints JSON."""
    total = size + NEW_VOTES * MINUTES
    votes = simulate(total, MODELS, size // 10, taste=0.3, popularity=1.0, verbosity=0.4, ties=0.3).votes
    with Postgres(durable=True) as cluster, stored_arena(cluster, votes) as arena:
        hold_back(arena, size)
        found = {"first": cost(arena, cluster, refit), "minutes": []}
        kept = "(SELECT sum(length(document)) FROM snapshots)"
        before = number(arena, kept)
        for start in range(size, size + NEW_VOTES * minutes, NEW_VOTES):
            execute(
                arena, f"INSERT INTO votes SELECT * FROM later WHERE id - {start} BETWEEN 1 AND {NEW_VOTES}"
            )
            found["minutes"].append(cost(arena, cluster, refit_job(arena).run))
        found["kept"] = (number(arena, kept) - before) / minutes
        found["catching_up"] = cost(arena, cluster, refit)
        found["vote"] = number(arena, "pg_total_relation_size('votes')") / size
        found["snapshots"] = number(arena, "pg_total_relation_size('snapshot_details')")
        empty = number(arena, "pg_database_size(current_database())")
        add_battles(arena)
        found["battle"] = (number(arena, "pg_database_size(current_database())") - empty) / size
    print(json.dumps(found))
