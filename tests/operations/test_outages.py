"""Postgres stops or freezes for a while, and nothing is the worse for it. The clocks are shortened."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import httpx
import psycopg
import pytest
from sqlalchemy import event, func, select, text
from sqlalchemy.exc import OperationalError

from app.battles import closing, lost_turns
from app.battles.streaming import running_turns, watching
from app.catalog.tables import Call
from app.context import Arena
from app.db import pulse
from app.db.database import Database
from app.db.upgrades import migrate
from app.jobs.runs import Job
from app.jobs.scheduler import scheduled
from app.releases import downloads
from app.texts.tables import Battle, Turn
from app.votes.tables import Vote
from tests.support.arenas import AS_ADMIN
from tests.support.fake_provider import Gate, Script
from tests.support.postgres import Postgres
from tests.support.voting import API, events, finish, play, start, vote
from tests.support.waiting import wait_for

ANSWER = "An answer that is under way. " * 10


@pytest.fixture(scope="module")
def cluster(postgres):
    """Its own, since other tests use the shared one."""
    with Postgres() as cluster:
        db = Database(cluster.create_database(), cluster.folder)
        migrate(db)
        db.close()
        yield cluster


@pytest.fixture
def database_url(cluster):
    return cluster.create_database("arena_0")


@pytest.fixture(autouse=True)
def short_clocks(monkeypatch):
    monkeypatch.setattr(lost_turns, "QUIET_AFTER", timedelta(seconds=0.5))
    monkeypatch.setattr(lost_turns, "GRACE_SECONDS", 3)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(pulse, "ASK_AFTER", 0.2)
    monkeypatch.setattr(pulse, "FROZEN_AFTER", 1)


@pytest.fixture
def gate(fake):
    fake.default = Script(ANSWER, chunk_size=100, gate=(gate := Gate(after=1)))
    yield gate
    gate.open()


@pytest.fixture
def pool():
    with ThreadPoolExecutor(100) as pool:
        yield pool


def count(arena: Arena, table, *conditions):
    with arena.db.read() as session:
        return session.scalar(select(func.count()).select_from(table).where(*conditions))


def tracebacks(caplog):
    return [record.getMessage() for record in caplog.records if record.exc_info]


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_an_outage_is_not_taken_for_the_death_of_the_process_that_answers(
    cluster, make_arena, serve, connect, client, gate, pool, monkeypatch, outage
):
    battles = [start(client, f"Question {number}") for number in range(3)]
    elsewhere = connect(serve(make_arena()), cookies=dict(client.cookies))
    next(stream := events(elsewhere, battles[0]))
    watched = pool.submit(list, stream)
    with scheduled(worker := make_arena(), [Job("lost-turns", 0.05, lost_turns.fail_lost_turns)]):
        with getattr(cluster, outage)():
            # So that the others reach the database again before the process that answers does.
            monkeypatch.setattr(running_turns, "SAVE_SECONDS", 1.5)
            time.sleep(3.6)
        wait_for(lambda: elsewhere.get(f"{API}/{battles[1]}").is_success)
        time.sleep(0.3)
        assert count(worker, Turn, Turn.status == "answering") == 3
        gate.open()
        assert watched.result()[-1]["status"] == "done"
    for battle in battles:
        assert finish(elsewhere, battle)["turns"][0]["a"].strip() == ANSWER.strip()


def test_the_page_s_stream_waits_for_the_database_to_draw_the_finished_battle(
    cluster, client, gate, pool, monkeypatch, caplog
):
    def store_and_stop(*arguments):
        status = closing.complete_turn(*arguments)
        cluster.stop()
        return status

    monkeypatch.setattr("app.battles.streaming.turn.complete_turn", store_and_stop)
    with client.stream("GET", f"/battles/{start(client)}/stream?turn=1") as response:
        rest = pool.submit(response.read)
        gate.open()
        cluster.process.wait(30)
        time.sleep(0.5)
        cluster.start()
        assert 'name="winner"' in rest.result().decode()
    assert not tracebacks(caplog)


def test_with_postgres_frozen_every_request_gets_its_reply_or_503(
    cluster, arena, url, connect, client, pool, caplog
):
    finish(client, battle := start(client))
    # More than there are threads (40) or pooled connections (20).
    paths = ["/", "/readyz", "/leaderboard", f"{API}/{battle}", f"/battles/{battle}/stream?turn=1"] * 18
    impatient = connect(url, cookies=dict(client.cookies), headers={"accept": "text/html"})
    impatient.timeout = httpx.Timeout(10)
    with cluster.frozen():
        ballot = pool.submit(impatient.post, f"{API}/{battle}/vote", json={"winner": "model_b"})
        replies = [*pool.map(impatient.get, paths), ballot.result()]
        assert {(reply.status_code, reply.headers["retry-after"]) for reply in replies} == {(503, "2")}
        assert "cannot reach its database" in replies[0].text
        assert (
            impatient.get("/healthz").is_success and impatient.get("/static/js/battles/stream.js").is_success
        )
        assert "arena_database_up 0.0" in impatient.get("/metrics", headers=AS_ADMIN).text
    wait_for(lambda: client.get("/readyz").is_success)
    assert count(arena, Vote) == 0
    vote(client, battle)
    assert count(arena, Vote) == 1
    assert not tracebacks(caplog)


def test_a_vote_whose_commit_is_not_answered_gets_503_and_is_stored_whole_and_once(cluster, arena, client):
    finish(client, battle := start(client))
    freeze = cluster.frozen()
    event.listen(arena.db.engine, "commit", lambda _: freeze.__enter__(), once=True)
    try:
        assert client.post(f"{API}/{battle}/vote", json={"winner": "model_a"}).status_code == 503
    finally:
        freeze.__exit__(None, None, None)
    wait_for(lambda: client.get("/readyz").is_success)
    wait_for(lambda: count(arena, Battle, Battle.status == "voted"))
    vote(client, battle)
    assert count(arena, Vote) == 1


def test_a_turn_whose_commit_is_not_answered_is_paid_for_once(arena, client, monkeypatch):
    stored = []

    def store_and_lose_the_reply(*arguments):
        stored.append(closing.complete_turn(*arguments))
        if len(stored) == 1:
            raise OperationalError("COMMIT", None, ConnectionResetError())
        return stored[-1]

    monkeypatch.setattr("app.battles.streaming.turn.complete_turn", store_and_lose_the_reply)
    play(client)
    assert (stored, count(arena, Call)) == (["done", "done"], 2)


def test_a_slow_query_is_not_taken_for_a_freeze(arena, url):
    with arena.db.read() as session:
        assert session.scalar(text("SELECT 1 FROM pg_sleep(2)")) == 1


def test_a_server_that_stays_frozen_is_not_waited_for_once_another_answers(arena, client, monkeypatch):
    """As after a failover: the connection that asks gets no answer ever, and new ones do."""
    connect, frozen = psycopg.connect, []

    def connect_and_freeze_the_first(*arguments, **options):
        connection = connect(*arguments, **options)
        if not frozen:
            frozen.append(connection.info.backend_pid)
            os.kill(frozen[0], signal.SIGSTOP)
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(psycopg, "connect", connect_and_freeze_the_first)
        with suppress(OperationalError), arena.db.read() as session:
            session.execute(text("SELECT pg_sleep(1.5)"))
    try:
        wait_for(lambda: client.get("/readyz").is_success, seconds=10)
    finally:
        os.kill(frozen[0], signal.SIGCONT)


def test_a_job_and_a_download_under_way_wait_for_the_end_of_a_freeze(
    cluster, make_arena, client, pool, monkeypatch
):
    play(client)
    pieces, gate = downloads._pieces, Gate()

    def held_back(blocks):
        yield b"\n"
        gate.opened.wait(30)
        yield from pieces(blocks)

    monkeypatch.setattr(downloads, "_pieces", held_back)
    worker = make_arena()
    with client.stream("GET", "/api/v1/export/votes.jsonl", headers=AS_ADMIN) as response:
        with cluster.frozen():
            gate.open()
            job = pool.submit(count, worker, Vote)
            assert client.get("/readyz").status_code == 503
            time.sleep(0.5)
        assert b"Why is the sky blue?" in response.read()
    assert job.result() == 1
