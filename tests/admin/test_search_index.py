"""The index changes how soon the console's search finds a battle, and never whether."""

import re
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, text, update

from app.admin import battle_search
from app.db import now, search_index
from app.db.database import Database
from app.operations import back_up, restore
from app.texts import erase_texts, index_turns, may_hold, search
from app.texts.tables import Battle, Turn
from tests.support.postgres import Postgres
from tests.support.stored_battles import add_battles

PROMPTS = {
    "Photosynthesis, in 100% plain_words?": ["tosynth", "PHOTO", "is, in 1", "100%", "n_w", "?", "0%"],
    "東京の猫は何を食べますか": ["東京", "猫", "何を食べます"],
    "لماذا السماء زرقاء؟": ["سماء", "ماذا الس", "رق"],
    'Say "NEAR(a b)" OR * 🙂 to Straße {1}': ['"near(a', "OR *", "🙂", "* 🙂 t", "aße", "{1}"],
}


@pytest.fixture(autouse=True)
def through_the_index(monkeypatch):
    """Only the newest two battles are read without it."""
    monkeypatch.setattr(battle_search, "BATCH", 2)
    monkeypatch.setattr(search, "SETTLES_AFTER", timedelta(0))


def found(admin, words):
    page = admin.get("/admin/battles", params={"q": words}).text
    assert "Search older battles" not in page
    return set(re.findall(r'href="/admin/battles/(\w{32})"', page))


def candidates(db, words):
    with db.read() as session:
        return set(session.scalars(select(Battle.id).where(may_hold(session, words))))


def indexed(db):
    with db.read() as session:
        return session.scalar(text("SELECT count(*) FROM search_index"))


@given(st.text("abİıiIßẞſΣσςЖж東京。猫🙂 \u0307") | st.text(), st.data())
def test_a_text_has_the_terms_of_each_of_its_substrings_in_any_case(whole, data):
    part = whole[data.draw(st.slices(len(whole)).filter(lambda cut: cut.step in (None, 1)))]
    terms = set(search_index.terms_of(whole))
    assert set(search_index.terms_of(part)) | set(search_index.terms_of(part.lower())) <= terms


def test_any_substring_is_found_in_one_request_before_and_after_it_is_indexed(arena, admin):
    battles = dict(zip(PROMPTS, add_battles(arena, *PROMPTS), strict=True))
    [answered] = add_battles(arena, "Hay", answer="Rayleigh scattering")
    [commented] = add_battles(arena, "Hay")
    add_battles(arena, *["Hay"] * 70)
    expected = {words: {battles[prompt]} for prompt, parts in PROMPTS.items() for words in parts}
    expected |= {"leigh scat": {answered}, "京東": set(), "synthesis photo": set(), "100_": set()}
    assert {words: found(admin, words) for words in expected} == expected
    index_turns(arena)
    assert indexed(arena.db) == 76
    assert {words: found(admin, words) for words in expected} == expected
    for words in ("tosynth", "東京", "猫", "سماء", "leigh scat"):
        assert candidates(arena.db, words) == expected[words]

    with arena.db.write() as session:
        session.get(Battle, commented).comment = "Too wordy"
        session.add(Turn(battle_id=answered, number=2, status="done", prompt="And at sunset?"))
    assert (found(admin, "WORDY"), found(admin, "sunset")) == ({commented}, {answered})


def test_a_turn_is_not_indexed_while_its_text_may_change(arena, monkeypatch):
    first, slow, _ = add_battles(arena, "One", "Two", "Three")
    with arena.db.write() as session:
        session.execute(update(Turn).filter_by(battle_id=slow).values(status="answering"))
    index_turns(arena)
    with arena.db.write() as session:
        stopped = {"status": "stopped", "finished_at": now() + timedelta(minutes=1), "answer_a": "Shown"}
        session.execute(update(Turn).filter_by(battle_id=slow).values(stopped))
    index_turns(arena)
    assert indexed(arena.db) == 1
    assert slow in candidates(arena.db, "Shown") and first not in candidates(arena.db, "Shown")


def test_erasure_takes_a_text_out_of_the_index(arena):
    kept, erased = add_battles(arena, "Hay", "猫")
    index_turns(arena)
    [term] = search_index.terms_of("猫")
    with arena.db.write() as session:
        erase_texts(session, [erased])
    assert indexed(arena.db) == 1
    # SQLite gives it the erased turn's id.
    [later] = add_battles(arena, "Needle")
    assert (candidates(arena.db, "needle"), candidates(arena.db, "hay") - {later}) == ({later}, {kept})

    def is_in_a_segment():
        with arena.db.read() as session:
            blocks = session.scalars(text("SELECT block FROM search_index_data"))
            # A term is stored without the bytes that it shares with the one before.
            return any(chr(0x10000 + int(term)).encode()[-2:] in block for block in blocks)

    if not arena.db.is_postgres:
        assert is_in_a_segment()
        search_index.purge(arena.db)
        assert not is_in_a_segment()


@pytest.mark.only("postgres")
def test_a_turn_that_is_being_erased_is_neither_indexed_nor_passed_over(arena):
    _, battle, _ = add_battles(arena, "One", "Two", "Three")
    with arena.db.write() as session:
        erase_texts(session, [battle])
        index_turns(arena)
        session.rollback()
    assert indexed(arena.db) == 1
    index_turns(arena)
    assert candidates(arena.db, "two") == {battle}


def test_a_restore_replaces_the_index_and_the_job_fills_it_again(arena, tmp_path):
    needle, _ = add_battles(arena, "Needle", "Hay")
    index_turns(arena)
    assert "search_index" not in str(back_up(arena.db, tmp_path / "arena.zip").tables)
    restore(arena.db, tmp_path / "arena.zip", replace=True)
    assert indexed(arena.db) == 0 and needle in candidates(arena.db, "needle")
    index_turns(arena)
    assert candidates(arena.db, "needle") == {needle}


@pytest.mark.only("postgres")
def test_it_needs_no_more_than_the_right_to_make_tables_and_outlives_a_crash(make_arena):
    with Postgres() as cluster:
        url = cluster.create_database()
        with closing(Database(url, cluster.folder)) as owner, owner.write() as session:
            session.execute(text("CREATE ROLE plain LOGIN; GRANT CREATE ON SCHEMA public TO plain"))
        arena = make_arena(url=url.replace("arena@", "plain@"))
        needle, _ = add_battles(arena, "Needle", "Hay")
        index_turns(arena)
        assert candidates(arena.db, "needle") == {needle}
        cluster.kill(), cluster.start()
        assert indexed(arena.db) == 0 and needle in candidates(arena.db, "needle")
        index_turns(arena)
        assert candidates(arena.db, "needle") == {needle}
