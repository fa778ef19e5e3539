"""The console's search among many battles: requests until it is done, and their CPU with the database's.

The earlier version makes the database and searches it. Today's then migrates it, indexes it and searches it.
Texts are random lines of Python's own documentation, and every tenth battle is in random Japanese characters.
"""

import argparse
import html
import random
import re
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from pydoc_data.topics import topics

import pyarrow as pa
from sqlalchemy import text

from app.context import Arena
from app.db import Database, bulk, now, search_index
from app.settings.load import Settings, parse_config
from app.texts import Battle, Turn, index_turns
from app.voters.tables import Voter
from benchmarks.earlier import TODAY, earlier
from benchmarks.live_arena import cluster_cpu_seconds, cpu_seconds, live_arena
from tests.support.arenas import AS_ADMIN, config_for, new_client
from tests.support.postgres import Postgres

CONFIG = config_for("http://127.0.0.1:1/v1")
LINES = [line.strip() for topic in topics.values() for line in topic.splitlines() if len(line.strip()) > 40]
KANJI = [chr(code) for code in range(0x4E00, 0x4E00 + 2000)]
OLDEST = (
    "Explain photosynthesis. 東京の天気は? لماذا السماء زرقاء؟ What is the name of the object of this test?"
)
SEARCHES = {
    "A rare word": "photosynth",
    "Two Japanese characters": "東京",
    "An Arabic word": "سماء",
    "A phrase of common words": "the name of the object of this",
    "A word in most battles": "object",
    "Two letters in none": "qz",
}


def fill(db, battles, characters):
    chance, start = random.Random(0), now() - timedelta(days=90)

    def prose(number, length):
        if number % 10 == 9:
            return "".join(chance.choices(KANJI, k=length // 3))
        return " ".join(chance.choices(LINES, k=length // 40))[:length]

    with db.write() as session:
        voter = {"pseudonym": pa.array(["voter"])}
        bulk.insert_columns(session, Voter, voter, keeps_texts_private=False, created_at=start)
    for first in range(0, battles, 5000):
        numbers = range(first, min(first + 5000, battles))
        ids = pa.array(f"{chance.getrandbits(128):032x}" for _ in numbers)
        times = pa.array(start + timedelta(seconds=number) for number in numbers)
        turns = {"battle_id": ids, "created_at": times, "heartbeat_at": times}
        turns["prompt"] = pa.array(prose(number, 120) if number else OLDEST for number in numbers)
        turns |= {f"answer_{side}": pa.array(prose(n, characters) for n in numbers) for side in "ab"}
        ready = {"status": "ready", "blind": True, "completed_turns": 1, "named_itself": False}
        sides = {"voter_id": 1, "version_a_id": 1, "version_b_id": 2, "style_counts": "{}", "tags": "[]"}
        with db.write() as session:
            bulk.insert_columns(session, Battle, {"id": ids, "created_at": times}, **ready, **sides)
            bulk.insert_columns(session, Turn, turns, number=1, status="done", reasoning_a="", reasoning_b="")


def vacuum(db):
    """What autovacuum would have done by now."""
    if db.is_postgres:
        with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))


def search(client, words):
    """Goes on as the page does by itself. Returns the requests made, and the battles found."""
    address, requests, found = f"/admin/battles?q={words}", 0, []
    while address:
        page = client.get(address, headers=AS_ADMIN).raise_for_status().text
        requests, found = requests + 1, found + re.findall(r'href="/admin/battles/(\w{32})"', page)
        older = re.search(r'href="([^"]*)">Search older battles', page)
        address = older and len(found) < 20 and html.unescape(older[1])
    return requests, found


def searches(url, version, cluster):
    results = {}
    with (
        live_arena(url, CONFIG, "--no-jobs", version=version) as (address, web),
        new_client(address) as client,
    ):
        search(client, "object")
        for name, words in SEARCHES.items():
            before, times = cpu_seconds(web) + cluster_cpu_seconds(cluster), 0
            # Until the clock's ticks no longer matter.
            while (taken := cpu_seconds(web) + cluster_cpu_seconds(cluster) - before) < 0.5:
                (requests, found), times = search(client, words), times + 1
            results[name] = requests, taken / times, found
    return results


def index(arena, cluster, battles):
    def read(on_postgres, on_sqlite):
        with arena.db.read() as session:
            return session.scalar(text(on_postgres if arena.db.is_postgres else on_sqlite))

    def meters():
        size = read(
            "SELECT pg_database_size(current_database())",
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        )
        wal = read("SELECT pg_current_wal_insert_lsn() - '0/0'", "SELECT 0")
        return time.process_time() + cluster_cpu_seconds(cluster), size, int(wal)

    before = meters()
    while True:
        index_turns(arena)
        with arena.db.read() as session:
            if search_index.last_indexed(session) == battles:
                break
    cpu, size, wal = ((after - earlier) / battles for earlier, after in zip(before, meters(), strict=True))
    print(f"Indexing a battle: {cpu * 1000:.1f} ms of CPU, {size:,.0f} B of disk, {wal:,.0f} B of WAL")


def compare(url, cluster, battles, characters):
    with live_arena(url, CONFIG, "--no-jobs", version=earlier()):
        pass
    with closing(Database(url, cluster.folder)) as db:
        fill(db, battles, characters)
        vacuum(db)
    before = searches(url, earlier(), cluster)
    started = time.process_time() + cluster_cpu_seconds(cluster)
    with closing(Arena(Settings(parse_config(CONFIG), cluster.folder, database_url=url))) as arena:
        print(f"Migrating: {time.process_time() + cluster_cpu_seconds(cluster) - started:.1f} s of CPU")
        index(arena, cluster, battles)
        vacuum(arena.db)
    for name, (requests, cpu, found) in searches(url, TODAY, cluster).items():
        old_requests, old_cpu, old_found = before[name]
        assert found == old_found, name
        print(
            f"{name}: {old_requests} -> {requests} pages, {old_cpu:.2f} -> {cpu:.2f} s: {cpu / old_cpu:.3f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--battles", type=int, default=100_000)
    parser.add_argument("--characters", type=int, default=1000, help="in an answer")
    parser.add_argument(
        "--databases", nargs="+", choices=["postgres", "sqlite"], default=["postgres", "sqlite"]
    )
    arguments = parser.parse_args()
    with Postgres(durable=True) as cluster, tempfile.TemporaryDirectory() as folder:
        urls = {"postgres": cluster.create_database(), "sqlite": f"sqlite:///{Path(folder, 'arena.db')}"}
        for name in arguments.databases:
            print(f"== {name}", flush=True)
            compare(urls[name], cluster, arguments.battles, arguments.characters)


if __name__ == "__main__":
    main()
