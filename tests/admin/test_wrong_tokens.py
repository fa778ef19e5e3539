"""Guessing any kind of token is throttled, at the guesser's address alone."""

from dataclasses import replace

import pytest

from app.auth import access, accounts
from app.exports.tokens import create_token
from app.releases.downloads import TOKEN_COOKIE
from tests.support import studies
from tests.support.admins import sign_in_client
from tests.support.arenas import ADMIN_TOKEN

pytestmark = pytest.mark.only("sqlite")
MOST = 4
METRICS_TOKEN = "token-of-the-scraper"


@pytest.fixture
def arena(make_arena, monkeypatch):
    monkeypatch.setattr(access, "WRONG_TOKENS", replace(access.WRONG_TOKENS, count=MOST))
    arena = make_arena(server={"trusted_proxies": ["127.0.0.1"]})
    arena.settings = replace(arena.settings, metrics_token=METRICS_TOKEN)
    return arena


def researchers(arena):
    with arena.db.write() as session:
        return create_token(session, "A researcher", reads_texts=False, by="ada")[1]


def invitation(arena):
    studies.uploaded_study(arena)
    return studies.invitation_token(arena)


def bearing(path):
    return lambda client, token: client.get(path, headers={"authorization": f"Bearer {token}"})


KINDS = {
    "admin": (lambda arena: ADMIN_TOKEN, bearing("/admin/log")),
    "metrics": (lambda arena: METRICS_TOKEN, bearing("/metrics")),
    "researcher": (researchers, bearing("/api/v1/export/votes.jsonl")),
    "researcher's form": (
        researchers,
        lambda client, token: client.post("/data/unlock", data={"token": token}),
    ),
    "researcher's cookie": (
        researchers,
        lambda client, token: client.get(
            "/api/v1/export/votes.csv", headers={"cookie": f"{TOKEN_COOKIE}={token}"}
        ),
    ),
    "invitation": (invitation, lambda client, token: client.get(f"/studies/{token}")),
    "link": (
        lambda arena: accounts.make_link(arena, "eve", by="test"),
        lambda client, path: client.get(path),
    ),
}


def client_at(connect, url, address):
    return connect(url, headers={"x-forwarded-for": address})


@pytest.mark.parametrize("kind", KINDS)
def test_a_guesser_is_stopped_in_every_process_and_a_right_token_from_elsewhere_is_not(
    arena, serve, connect, kind
):
    make, send = KINDS[kind]
    right, urls = make(arena), [serve(arena), serve(arena)]
    guessers = [client_at(connect, url, "192.0.2.1") for url in urls]
    for number in range(MOST):
        assert send(guessers[0], right).status_code < 400  # which neither counts nor makes room
        assert send(guessers[number % 2], f"{right[:-3]}x{number}").status_code in (401, 404)
    for token in (f"{right}x", right):
        refused = send(guessers[1], token)
        assert refused.status_code == 429 and 0 < int(refused.headers["retry-after"]) <= 900 / MOST
    assert send(client_at(connect, urls[0], "192.0.2.2"), right).status_code < 400


@pytest.mark.parametrize("kind", KINDS)
def test_one_stale_token_locks_nobody_out_however_often_it_is_sent(arena, client, kind):
    make, send = KINDS[kind]
    right = make(arena)
    assert {send(client, f"{right}x").status_code for _ in range(MOST + 2)} <= {401, 404}
    assert send(client, right).status_code < 400


def test_an_address_with_wrong_tokens_keeps_what_needs_none(arena, url, connect):
    proxied = connect(url)
    for number in range(MOST + 2):
        proxied.headers["authorization"] = f"Bearer token-{number}-that-a-proxy-adds"
        assert proxied.get("/api/v1/releases").status_code == 200
    assert proxied.get("/admin").status_code == 429
    assert sign_in_client(arena, proxied).get("/admin").status_code == 200
    assert bearing("/api/v1/export/votes.jsonl")(connect(url), researchers(arena)).status_code == 200
