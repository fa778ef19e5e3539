"""Finding and reading battles, without being unblinded by it."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from app.admin import battle_search
from app.db.schema import now
from app.texts.tables import Battle
from tests.support.admins import logged_actions
from tests.support.datasets import exported
from tests.support.fake_provider import Failure
from tests.support.stored_battles import add_battles, add_call
from tests.support.voting import API, finish, play, start, vote

sqlite_only = pytest.mark.only("sqlite")
LONG_AGO = datetime(2020, 3, 1, 23, 59, 59, tzinfo=UTC)


def listed(text):
    return re.findall(r'href="/admin/battles/(\w{32})"', text)


def found(admin, **filters):
    response = admin.get("/admin/battles", params=filters)
    assert response.status_code == 200, response.text
    return set(listed(response.text))


def test_each_filter_finds_its_battles(arena, admin, client):
    old = {"created_at": LONG_AGO}
    [percent] = add_battles(arena, "Is 100% Safe?", category="code|math", language="en", **old)
    [answered] = add_battles(arena, "Hello", answer="A snake_case name", category="decode", skipped_at=now())
    [failed] = add_battles(arena, "Hi", status="failed", version_b_id=1)
    add_call(arena, subject=failed, version_id=2, result="failed", error_kind="timeout")
    voted, _ = play(client, winner="both_bad")
    client.put(f"{API}/{voted}/feedback", json={"tags": [], "comment": "Too wordy"})
    named = start(admin, models=["Aurora 70B", "Birch 9B"])
    finish(admin, named), vote(admin, named)
    pseudonym = client.get("/api/v1/me/download").json()["voter"]
    expected = [
        ({"q": "% safe"}, {percent}),
        ({"q": "e_c"}, {answered}),
        ({"q": "WORDY"}, {voted}),
        ({"category": "code"}, {percent}),
        ({"language": "EN", "until": "2020-03-01"}, {percent}),
        ({"since": "2020-03-02", "model": "", "show": ""}, {answered, failed, voted, named}),
        ({"voter": pseudonym}, {voted}),
        ({"voter": "v_nobody"}, set()),
        ({"show": "voted"}, {voted, named}),
        ({"show": "unvoted"}, {percent, answered, failed}),
        ({"show": "skipped"}, {answered}),
        ({"show": "comments"}, {voted}),
        ({"show": "both_bad"}, {voted}),
        ({"show": "left_out"}, {named}),
        ({"show": "errors"}, {failed}),
        ({"show": "errors", "model": 2}, {failed}),
        ({"show": "errors", "model": 1}, set()),
        ({"model": 2}, {percent, voted, named}),
    ]
    assert [(filters, found(admin, **filters)) for filters, _ in expected] == expected
    assert admin.get("/admin/battles", params={"q": voted}).headers["location"] == f"/admin/battles/{voted}"
    for bad in (
        {"since": "0001-01-01"},
        {"until": "9999-12-31"},
        {"model": 2**40},
        {"after": "x"},
        {"show": "x"},
    ):
        assert admin.get("/admin/battles", params=bad).is_client_error


def test_paging_gives_each_battle_once_even_where_they_share_a_moment(arena, admin, monkeypatch):
    def all_pages(address):
        while address:
            text = admin.get(address).text
            yield listed(text)
            older = re.search(r'href="([^"]*)">(Older|Search older) battles', text)
            address = older and html.unescape(older[1])

    monkeypatch.setattr(battle_search, "BATCH", 7)
    monkeypatch.setattr(battle_search, "SECONDS", 0)
    monkeypatch.setattr(battle_search, "PAGE_SIZE", 3)
    newer = add_battles(arena, *["hay"] * 16)
    needles = add_battles(arena, *["needle"] * 8, created_at=LONG_AGO)
    newest_first = [*sorted(newer, reverse=True), *sorted(needles, reverse=True)]
    assert [id for ids in all_pages("/admin/battles") for id in ids] == newest_first
    searched = list(all_pages("/admin/battles?q=needle"))
    assert searched[:2] == [[], []]
    assert [id for ids in searched for id in ids] == newest_first[16:]


@sqlite_only
def test_a_battle_is_read_with_its_reasoning_errors_and_comment_until_erased(admin, client, fake):
    fake.script("aurora-70b", "**Blue** light", reasoning="Think of Rayleigh.")
    battle = start(client, "<b>Why?</b>")
    finish(client, battle)
    fake.script("birch-9b", fail=Failure(400, "No <more> turns"))
    client.post(f"{API}/{battle}/turns", json={"prompt": "And then?"})
    finish(client, battle), vote(client, battle)
    client.put(f"{API}/{battle}/feedback", json={"tags": ["clear"], "comment": "<i>Nice</i>"})
    texts = [
        "&lt;b&gt;Why?",
        "<strong>Blue</strong>",
        "Think of Rayleigh.",
        "No &lt;more&gt;",
        "&lt;i&gt;Nice",
    ]
    shown = admin.get(f"/admin/battles/{battle}").text
    assert [text for text in [*texts, "Clearer", "first text after", "set aside"] if text not in shown] == []
    client.delete("/api/v1/me")
    shown = admin.get(f"/admin/battles/{battle}").text + admin.get("/admin/battles").text
    assert [text for text in [*texts, "were erased"] if text in shown] == ["were erased"]


def names_its_models(admin, battle):
    rows = admin.get("/admin/battles").text.partition("battle-list")[2]
    signs = {
        "list": "Aurora" in rows,
        "filter": battle in found(admin, model=1),
        "page": bool(
            re.search(
                "Aurora|Birch|aurora|/admin/models/|first text|Hmm",
                admin.get(f"/admin/battles/{battle}").text,
            )
        ),
    }
    assert len(set(signs.values())) == 1, signs
    return signs["page"]


def age(arena, hours):
    with arena.db.write() as session:
        session.execute(update(Battle).values(created_at=now() - timedelta(hours=hours)))


@sqlite_only
def test_an_admins_own_battle_stays_hidden_until_the_vote_which_counts(arena, admin, fake):
    fake.script("aurora-70b", reasoning="Hmm.")
    battle = start(admin)
    finish(admin, battle), age(arena, 1000)
    assert not names_its_models(admin, battle)
    assert vote(admin, battle)["excluded_reason"] is None
    assert names_its_models(admin, battle)


@sqlite_only
def test_looking_at_ones_own_battle_on_purpose_leaves_its_vote_out(arena, admin):
    battle = start(admin)
    finish(admin, battle)
    assert "Aurora 70B" in admin.post(f"/admin/battles/{battle}").text
    assert vote(admin, battle)["excluded_reason"] == "not_blind"
    assert logged_actions(arena)[-1][1] == "Revealed an open battle"


@sqlite_only
def test_anothers_open_battle_is_hidden_for_a_day_and_a_look_does_not_spoil_their_vote(arena, admin, client):
    battle = start(client)
    finish(client, battle)
    assert "Aurora 70B" in admin.post(f"/admin/battles/{battle}").text
    assert not names_its_models(admin, battle)
    age(arena, 25)
    assert names_its_models(admin, battle)
    assert vote(client, battle)["excluded_reason"] is None


@sqlite_only
def test_a_pasted_address_or_vote_id_opens_its_battle(arena, admin, client):
    battle, _ = play(client)
    [row] = exported(arena)
    site = "https://arena.example.org"
    for pasted in (f"{site}/battles/{battle}", f"<{site}/admin/battles/{battle}/?x=1#turn-1>", row["id"]):
        reply = admin.get("/admin/battles", params={"q": pasted})
        assert reply.headers.get("location") == f"/admin/battles/{battle}"
    assert "no battle with this id" in admin.get("/admin/battles", params={"q": f"/battles/{'0' * 32}"}).text


@sqlite_only
def test_a_search_that_can_find_nothing_says_why(arena, admin):
    [battle] = add_battles(arena, "Hello")
    name = re.search(r"voter=(v_\w{8})", admin.get(f"/admin/battles/{battle}").text)[1]
    assert found(admin, voter=f"{name}…") == {battle}
    assert "No voter is named" in admin.get("/admin/battles?voter=v_nobody").text
    assert "lies after" in admin.get("/admin/battles?since=2026-03-02&until=2026-03-01").text
