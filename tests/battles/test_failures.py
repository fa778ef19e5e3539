from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.battles.attaching import Question
from app.battles.lost_turns import fail_lost_turns
from app.battles.opening import open_battle
from app.battles.pairing import Pairing
from app.catalog.tables import Call, Model
from app.db.schema import now
from app.leaderboard.snapshots import LatestBoard
from app.providers import Message
from app.texts.tables import Battle, Turn
from app.voters.identity import Visitor
from app.votes.tables import Vote
from tests.support.arenas import AURORA, BIRCH, CEDAR
from tests.support.fake_provider import Failure, Gate
from tests.support.voting import API, events, finish, start, vote
from tests.support.waiting import wait_for

LONG = "Some words that go on and on. " * 20


def all_of(arena, *columns):
    with arena.db.read() as session:
        return session.execute(select(*columns)).all()


def rest(arena, name, seconds):
    with arena.db.write() as session:
        session.execute(
            update(Model).filter_by(name=name).values(resting_until=now() + timedelta(seconds=seconds))
        )


def draw_pair(arena):
    return Pairing(arena, LatestBoard(arena)).draw()


def drawn(arena, times=30):
    return {side.label for pair in (draw_pair(arena) for _ in range(times)) for side in (pair.a, pair.b)}


def test_a_turn_that_fails_takes_no_vote_and_can_be_retried(arena, client, fake):
    fake.script("birch-9b", fail=Failure(401, "Bad key sk-0123456789abcdef"))
    failed = finish(client, battle := start(client, "Keep me"))
    assert (failed["status"], failed["turns"], failed["set_aside"]["prompt"]) == ("failed", [], "Keep me")
    assert client.post(f"{API}/{battle}/vote", json={"winner": "tie"}).status_code == 409
    assert all_of(arena, Call.error_kind).count(("auth",)) == 2
    assert "0123456789" not in str(all_of(arena, Call.error))

    fake.script("birch-9b", "Back again.")
    assert client.post(f"{API}/{battle}/retry").status_code == 201
    retried = finish(client, battle)
    assert (retried["status"], [turn["prompt"] for turn in retried["turns"]]) == ("ready", ["Keep me"])
    assert client.post(f"{API}/{battle}/retry").status_code == 409


@pytest.mark.only("sqlite")
def test_an_answer_that_breaks_off_after_it_was_shown_is_a_failure(client, fake):
    gate = Gate(after=1)
    fake.script("aurora-70b", LONG)
    fake.script("birch-9b", LONG, chunk_size=250, gate=gate, error_after=2)
    stream = events(client, battle := start(client))
    next(stream)
    gate.open()
    assert list(stream)[-1]["status"] == finish(client, battle)["status"] == "failed"
    assert len(fake.requests_for("birch-9b")) == 1


@pytest.mark.only("sqlite")
def test_a_prompt_that_is_too_long_for_a_model_is_told_and_is_no_outage(arena, client, fake):
    fake.script("birch-9b", fail=Failure(400, "Too long", "context_length_exceeded"))
    assert "too long" in finish(client, start(client))["set_aside"]["message"]
    assert len(fake.requests_for("birch-9b")) == 1
    assert all_of(arena, Model.failures_in_a_row) == [(0,), (0,)]


def test_a_failed_follow_up_is_set_aside_and_keeps_its_models(make_arena, serve, connect, fake):
    arena = make_arena(models=[AURORA, BIRCH, CEDAR])
    client = connect(serve(arena))
    finish(client, battle := start(client, "First"))
    first, _ = answered = {request.model for request in fake.requests}
    fake.script(first, fail=Failure(400))
    client.post(f"{API}/{battle}/turns", json={"prompt": "Second"})
    shown = finish(client, battle)
    assert (shown["status"], len(shown["turns"]), shown["set_aside"]["prompt"]) == ("ready", 1, "Second")
    assert {request.model for request in fake.requests} == answered
    vote(client, battle)
    assert all_of(arena, Vote.turn, Vote.category) == [(1, None)]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["same server", "another server"])
def test_stopping_hangs_up_on_the_models(arena, make_arena, serve, connect, client, fake, elsewhere):
    fake.script("birch-9b", LONG, delay=0.2)
    battle = start(client)
    [request] = wait_for(lambda: fake.requests_for("birch-9b"))
    other = connect(serve(make_arena()), cookies=dict(client.cookies)) if elsewhere else client
    assert other.post(f"{API}/{battle}/stop").status_code == 204
    assert request.hung_up.wait(20)
    stopped = finish(client, battle)
    assert (stopped["status"], stopped["set_aside"]["status"]) == ("failed", "stopped")
    wait_for(lambda: ("cancelled",) in all_of(arena, Call.result))


def test_any_server_resumes_a_running_stream_from_the_last_event(make_arena, serve, connect, client, fake):
    gate, text = Gate(after=1), "naïve 😀 " * 60
    fake.script("aurora-70b", "Brief.")
    fake.script("birch-9b", text, chunk_size=250, gate=gate)
    first = next(events(client, battle := start(client)))
    other = connect(serve(make_arena()), cookies=dict(client.cookies))
    streams = [events(reader, battle, **{"last-event-id": first["id"]}) for reader in (client, other)]
    starts = [next(stream) for stream in streams]
    gate.open()
    for second, stream in zip(starts, streams, strict=True):
        *texts, end = first, second, *stream
        assert {"".join(event[side] for event in texts) for side in "ab"} == {"Brief.", text}
        assert end["status"] == "done"


def test_answers_go_on_with_nobody_watching(arena, client):
    battle = start(client)
    wait_for(lambda: all_of(arena, Battle.status) == [("ready",)])
    assert client.get(f"{API}/{battle}").json()["turns"][0]["a"]


@pytest.mark.parametrize("noticed_by", ["job", "reload", "stream"])
def test_a_turn_whose_process_died_fails_and_can_be_retried(arena, client, noticed_by, monkeypatch):
    client.get("/api/v1/me")
    visitor = Visitor(arena.lasting_hash("credential", f"cookie:{client.cookies['arena_voter']}"), "")
    battle = "0" * 32
    # Stored, but no process answers it.
    question = Question("Hello?", [], Message("user", "Hello?"))
    open_battle(arena, Pairing(arena, LatestBoard(arena)), visitor, battle, question, None)
    fail_lost_turns(arena)
    assert all_of(arena, Battle.status) == [("answering",)]
    with arena.db.write() as session:
        session.execute(update(Turn).values(heartbeat_at=now() - timedelta(minutes=1)))
    fail_lost_turns(arena)
    assert all_of(arena, Battle.status) == [("answering",)]  # the database may only just have come back

    monkeypatch.setattr("app.battles.lost_turns.GRACE_SECONDS", 0)
    if noticed_by == "job":
        fail_lost_turns(arena)
    else:
        client.get(f"{API}/{battle}" + "/events" * (noticed_by == "stream"))
    assert all_of(arena, Battle.status) == [("failed",)]
    client.post(f"{API}/{battle}/retry")
    assert finish(client, battle)["status"] == "ready"


def test_a_model_that_keeps_failing_rests_and_comes_back(make_arena, serve, connect, fake):
    models = [AURORA | {"weight": 1000}, BIRCH | {"weight": 1000}, CEDAR | {"weight": 1e-9}]
    arena = make_arena(models=models, battles={"rest_after_failures": 2})
    client = connect(serve(arena))
    fake.script("birch-9b", fail=Failure(404))
    for _ in range(2):
        assert "Birch 9B" in drawn(arena)
        assert finish(client, start(client))["status"] == "ready"
    assert all_of(arena, Battle.pairing_probability) == [(None,), (None,)]
    assert drawn(arena) == {"Aurora 70B", "Cedar Large"}

    rest(arena, "Birch 9B", -1)
    fake.script("birch-9b", "Well again.")
    finish(client, start(client))
    assert set(all_of(arena, Model.failures_in_a_row, Model.resting_until)) == {(0, None)}


@pytest.mark.only("sqlite")
def test_the_last_two_models_never_rest(arena):
    rest(arena, "Aurora 70B", 600)
    rest(arena, "Birch 9B", 600)
    assert drawn(arena) == {"Aurora 70B", "Birch 9B"}


@pytest.mark.only("sqlite")
def test_pairs_follow_the_weights_and_sides_are_tossed(make_arena):
    arena = make_arena(models=[AURORA | {"weight": 2}, BIRCH, CEDAR], battles={"pairing": "uniform"})
    pairs = [draw_pair(arena) for _ in range(400)]
    chances = {frozenset((pair.a.label[0], pair.b.label[0])): round(pair.probability, 9) for pair in pairs}
    assert chances == {frozenset("AB"): 0.4, frozenset("AC"): 0.4, frozenset("BC"): 0.2}
    counts = Counter(pair.a.label[0] + pair.b.label[0] for pair in pairs)
    # Five standard deviations: draws use the system's generator, which takes no seed.
    for order, count in counts.items():
        expected = 400 * chances[frozenset(order)] / 2
        assert abs(count - expected) < 5 * expected**0.5
    assert len(counts) == 6
