"""How a turn's text is saved while it is answered, and how a crowd of turns is served."""

from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.battles.attaching import Question
from app.battles.lost_turns import fail_lost_turns
from app.battles.opening import open_battle
from app.battles.pairing import Pairing
from app.catalog import Call
from app.db import Database, now
from app.leaderboard import LatestBoard
from app.operations.backup import back_up, restore
from app.providers import Message
from app.texts import Turn, TurnPiece, read_saved, save_pieces
from app.voters import Visitor
from tests.support.arenas import AS_ADMIN
from tests.support.fake_provider import Gate, Script
from tests.support.voting import API, events, finish, start
from tests.support.waiting import wait_for

TEXT = "".join(f"Wörd {number:03} 😀 " for number in range(40))
SHOWN = TEXT[:320]
ORPHAN = "0" * 32


def all_of(arena, *columns):
    with arena.db.read() as session:
        return session.execute(select(*columns)).all()


@pytest.fixture
def gate(fake):
    fake.default = Script(TEXT, gate=Gate(after=20))
    return fake.default.gate


@pytest.fixture
def halfway(client, gate):
    battle = start(client)
    wait_for(lambda: client.get(f"{API}/{battle}").json()["turns"][0]["a"] == SHOWN)
    return battle


@pytest.fixture
def orphan(arena, client):
    """The id of a turn of the battle `ORPHAN`, which no process answers."""
    client.get("/api/v1/me")
    visitor = Visitor(arena.lasting_hash("credential", f"cookie:{client.cookies['arena_voter']}"), "")
    question = Question("Hello?", [], Message("user", "Hello?"))
    return open_battle(arena, Pairing(arena, LatestBoard(arena)), visitor, ORPHAN, question, None).id


def lose(arena, monkeypatch):
    monkeypatch.setattr("app.battles.lost_turns.GRACE_SECONDS", 0)
    with arena.db.write() as session:
        session.execute(update(Turn).values(heartbeat_at=now() - timedelta(minutes=1)))
    fail_lost_turns(arena)


def test_answers_are_written_once_and_can_be_read_all_along(arena, client, halfway, gate, serve, connect):
    assert all_of(arena, Turn.answer_a, Turn.answer_b) == [("", "")]
    assert "".join(a for _, a in sorted(all_of(arena, TurnPiece.ends_at, TurnPiece.a))) == SHOWN
    assert "Wörd 028" in client.get(f"/admin/battles/{halfway}", headers=AS_ADMIN).text
    assert client.get("/api/v1/me/download").json()["battles"][0]["turns"][0]["b"] == SHOWN

    elsewhere = events(connect(serve(arena), cookies=client.cookies), halfway, **{"last-event-id": "1-13"})
    assert next(elsewhere)["a"] == SHOWN[13:]
    gate.open()
    assert "".join(event.get("b", "") for event in elsewhere) == TEXT[len(SHOWN) :]
    assert all_of(arena, Turn.answer_a, Turn.answer_b) == [(TEXT, TEXT)]
    assert not all_of(arena, TurnPiece.a)


def test_erasure_takes_the_pieces_and_no_more_are_saved(arena, client, halfway, gate):
    assert client.delete("/api/v1/me").status_code == 204
    assert not all_of(arena, TurnPiece.a)
    gate.open()
    wait_for(lambda: len(all_of(arena, Call.id)) == 2)
    assert not all_of(arena, TurnPiece.a) and not all_of(arena, Turn.id)


@pytest.mark.only("postgres")
def test_a_backup_holds_the_text_so_far(arena, halfway, new_database, tmp_path):
    back_up(arena.db, tmp_path / "backup.zip")
    with closing(Database(new_database("sqlite"), tmp_path / "restored")) as restored:
        restore(restored, tmp_path / "backup.zip")
        with restored.read() as session:
            assert read_saved(session, halfway, 1)[2:] == (SHOWN, SHOWN)


@pytest.mark.parametrize("ending", ["stopped", "failed"])
def test_a_repeated_save_doubles_nothing_and_a_turn_ended_from_outside_keeps_its_text(
    arena, client, orphan, ending, monkeypatch
):
    a, b = "0123456789abcdef", "short ☃"
    with arena.db.write() as session:
        for first, last in ((0, 4), (4, 8), (4, 8), (4, 12), (12, 16)):
            place = {"turn_id": orphan, "starts_at": first, "ends_at": last}
            save_pieces(session, [place | {"a": a[first:last], "b": b[first:last]}])
        for position in range(18):
            assert read_saved(session, ORPHAN, 1, position)[2:] == (a[position:], b[position:])
    if ending == "stopped":
        client.post(f"{API}/{ORPHAN}/stop")
    else:
        lose(arena, monkeypatch)
    assert all_of(arena, Turn.status, Turn.answer_a, Turn.answer_b) == [(ending, a, b)]
    assert not all_of(arena, TurnPiece.a)


def test_a_turn_that_an_earlier_version_was_answering_keeps_its_text(arena, client, orphan, monkeypatch):
    with arena.db.write() as session:
        session.execute(update(Turn).values(answer_a="So far, A", answer_b="So far, B"))
    assert next(events(client, ORPHAN, **{"last-event-id": "1-3"}))["b"] == "far, B"
    lose(arena, monkeypatch)
    assert client.get(f"{API}/{ORPHAN}").json()["set_aside"]["a"] == "So far, A"


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr("app.battles.streaming.clock.CROWD", 1)
    monkeypatch.setattr("app.battles.streaming.clock.GROUP", 2)


@pytest.mark.only("sqlite")
def test_a_crowd_gets_whole_answers_and_so_does_the_last_one_left(crowded, client, fake):
    fake.default = Script(lambda messages: TEXT * int(messages[-1]["content"][0]), chunk_size=8, delay=0.01)
    battles = {
        start(client, f"{times} times, as number {n}"): times for n, times in enumerate([1, 1, 1, 1, 3])
    }
    for battle, times in battles.items():
        [turn] = finish(client, battle)["turns"]
        assert (turn["status"], turn["a"], turn["b"]) == ("done", TEXT * times, TEXT * times)


@pytest.mark.only("sqlite")
def test_a_stop_in_a_crowd_hangs_up_on_both_models(crowded, client, fake):
    fake.default = Script(TEXT * 20, chunk_size=8, delay=0.01)
    stopped, other = start(client, "The first"), start(client, "The second")
    next(events(client, stopped))
    client.post(f"{API}/{stopped}/stop")
    wait_for(lambda: sum(request.hung_up.is_set() for request in fake.requests) == 2)
    assert client.get(f"{API}/{other}").json()["status"] == "answering"


@pytest.mark.only("sqlite")
def test_the_stream_of_a_finished_battle_is_the_battle_alone(client):
    finish(client, battle := start(client))
    sent = client.get(f"/battles/{battle}/stream?turn=1").text.strip().split("\n\n")
    assert len(sent) == 1 and sent[0].count("<strong>short</strong>") == 2
