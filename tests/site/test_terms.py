import pytest
from sqlalchemy import func, select

from app.texts import Battle
from app.voters.tables import TermsAcceptance, Voter
from tests.support.arenas import AS_ADMIN
from tests.support.voting import API, finish, start, vote

TERMS = "/api/v1/me/terms"


def refusal(reply):
    return reply.status_code, reply.json()["code"]


def count(arena, table):
    with arena.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_no_prompt_is_taken_until_the_current_terms_are_accepted(with_terms, serve, connect):
    arena = with_terms(1)
    voter = connect(serve(arena))
    assert voter.get(TERMS).json() == {"version": "1", "due": True, "accepted": {}}
    assert refusal(voter.post(API, json={"prompt": "Hi"})) == (403, "terms_required")
    assert refusal(voter.post("/battles", data={"prompt": "Hi"})) == (403, "terms_required")
    assert refusal(voter.post("/battles", data={"prompt": "Hi", "terms": "0"})) == (409, "terms_changed")
    assert (count(arena, Battle), count(arena, TermsAcceptance)) == (0, 0)

    voter.put(TERMS, json={"version": "1"}).raise_for_status()
    first = voter.get(TERMS).json()
    assert voter.post("/terms", data={"terms": "1"}).status_code == 303
    assert voter.get(TERMS).json() == first and not first["due"]
    finish(voter, battle := start(voter))

    later = connect(serve(with_terms("2")), cookies=voter.cookies)
    assert refusal(later.post(f"{API}/{battle}/turns", json={"prompt": "More"})) == (403, "terms_required")
    assert refusal(later.put(TERMS, json={"version": "1"})) == (409, "terms_changed")
    assert later.post(f"/battles/{battle}/turns", data={"prompt": "More", "terms": "2"}).status_code == 303
    finish(later, battle)
    vote(connect(serve(with_terms("3")), cookies=voter.cookies), battle)
    download = later.get("/api/v1/me/download").json()
    accepted = download["accepted_terms"]
    assert list(accepted) == ["1", "2"] and accepted["1"] == first["accepted"]["1"]

    later.delete("/api/v1/me").raise_for_status()
    on_record = later.get(f"/admin/integrity/voters/{download['voter']}", headers=AS_ADMIN).text
    assert "Accepted version 1 " in on_record and "Accepted version 2 " in on_record
    assert voter.get(TERMS).json() == {"version": "1", "due": True, "accepted": {}}


@pytest.mark.only("sqlite")
def test_an_arena_with_no_terms_says_so_and_asks_for_nothing(client):
    assert "has set no terms" in client.get("/terms").raise_for_status().text
    assert 'name="terms"' not in client.get("/").text
    assert client.get(TERMS).json() == {"version": None, "due": False, "accepted": {}}
    assert client.post("/battles", data={"prompt": "Hi", "terms": "withdrawn"}).status_code == 303


def test_one_address_cannot_make_voters_without_limit(with_terms, serve, connect):
    url = serve(arena := with_terms("1", limits={"enabled": True, "address_prompts_per_hour": 2}))
    first, second, third = (connect(url) for _ in range(3))
    for voter in (first, first, second):
        voter.put(TERMS, json={"version": "1"}).raise_for_status()
    opt_out = {"url": "/api/v1/me/privacy", "json": {"keeps_texts_private": True}}
    refused = [
        third.put(TERMS, json={"version": "1"}),
        third.post("/terms", data={"terms": "1"}),
        third.post("/battles", data={"prompt": "Hi", "terms": "1"}),
        third.put(**opt_out),
    ]
    assert [refusal(reply) for reply in refused] == [(429, "too_many")] * 4
    assert count(arena, Voter) == 2
    first.put(**opt_out).raise_for_status()
    finish(first, start(first))
