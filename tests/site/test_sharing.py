import re
from html import unescape
from xml.etree import ElementTree

import pytest

from app.leaderboard.fitting.job import refit
from tests.support.admins import BROWSER, sign_in_client
from tests.support.arenas import AS_ADMIN, AURORA, BIRCH
from tests.support.stored_votes import add_votes
from tests.support.voting import finish, start, vote

pytestmark = pytest.mark.only("sqlite")
API, EMBED, BADGE = "/api/v1/leaderboard", "/leaderboard/embed", "/leaderboard/badge.svg"
FRIEND = "https://www.example.org"
ODD = "<b>R&D</b> ]("


@pytest.fixture
def open_arena(make_arena, serve, connect):
    arena = make_arena()
    add_votes(arena, AURORA["name"], BIRCH["name"], "aaaaaaab" * 10)
    add_votes(arena, ODD, BIRCH["name"], "ab")
    refit(arena)
    return lambda **more: connect(serve(make_arena(site={"embed_origins": [FRIEND]}, **more)))


def preview(reply):
    return {name: unescape(text) for name, text in re.findall(r'"og:(\w+)" content="([^"]*)"', reply.text)}


def test_only_the_embed_can_be_framed_and_only_the_boards_json_read(open_arena):
    client = open_arena()
    embed = client.get(EMBED, params={"top": 1})
    assert AURORA["name"] in embed.text and BIRCH["name"] not in embed.text
    assert "Bradley-Terry, overall: 82 votes" in embed.text
    refused = client.get(EMBED, params={"top": "x"}, headers={"accept": "text/html"})
    assert refused.status_code == 422 and "not allowed for top" in refused.text
    for reply in (embed, refused):
        assert reply.headers["content-security-policy"].endswith(f"frame-ancestors {FRIEND}")
        assert "set-cookie" not in reply.headers and "<form" not in reply.text

    for path in ("/", "/leaderboard", f"{EMBED}/x", BADGE, "/admin", "/api/v1/me", f"{API}s"):
        headers = client.get(path, headers={"origin": FRIEND}).headers
        assert headers["content-security-policy"].endswith("frame-ancestors 'none'")
        assert "access-control-allow-origin" not in headers
    for path in (API, f"{API}/pairs", f"{API}/model?name=unknown"):
        for origin, allowed in ((FRIEND, FRIEND), (f"{FRIEND}.example.com", None)):
            headers = client.get(path, headers={"origin": origin}).headers
            assert headers.get("access-control-allow-origin") == allowed and "Origin" in headers["vary"]
            assert "access-control-allow-credentials" not in headers


def test_a_badge_has_the_rank_range_with_its_date_and_method(open_arena):
    client = open_arena()
    board = client.get(API).json()
    for line in board["models"]:
        badge = client.get(BADGE, params={"name": line["model"]})
        name, rank, *notes = (each.text for each in ElementTree.fromstring(badge.text).findall(".//{*}text"))
        ranks = "–".join(map(str, sorted({line["rank_best"], line["rank_worst"]})))
        assert (name, rank) == (line["model"], f"Rank {ranks} of 3")
        assert board["snapshot"]["created_at"][:4] in notes[0] and "Bradley-Terry, overall" in notes[1]
        assert ("Provisional" in notes) == line["provisional"]
    assert any(line["provisional"] for line in board["models"])


def test_a_shared_link_has_a_title_and_a_description_with_the_method(open_arena):
    client = open_arena()
    pair = {"a": ODD, "b": BIRCH["name"]}
    compared = preview(client.get("/leaderboard/compare", params=pair))
    assert compared["title"].startswith(f"{ODD} against {BIRCH['name']}")
    assert client.get(f"{API}/compare", params=pair).json()["summary"] in compared["description"]
    board, model = (preview(client.get(f"/leaderboard{path}")) for path in ("", "/model?name=birch 9b"))
    assert AURORA["name"] in board["description"] and "Birch 9B: rank 2" in model["description"]
    assert all("Bradley-Terry, overall: 82 votes" in each["description"] for each in (compared, board, model))


def test_a_model_on_trial_is_shared_under_its_code_name_alone(open_arena):
    client = open_arena(models=[AURORA | {"code_name": "Heron"}, BIRCH])
    for path in (EMBED, f"{BADGE}?name=Heron", "/leaderboard", "/leaderboard/compare"):
        page = client.get(path, headers=AS_ADMIN).raise_for_status().text
        assert "Heron" in page and not re.search("Aurora|Northlight", page)
    assert client.get(BADGE, params={"name": AURORA["name"]}).status_code == 404


@pytest.mark.parametrize("closed", [{"ratings": {"public": False}}, {"signed_in": True}])
def test_a_board_that_is_not_public_is_not_shared(open_arena, closed):
    client = open_arena(**closed)
    for path in (EMBED, f"{BADGE}?name=Birch 9B", "/leaderboard"):
        reply = client.get(path)
        assert reply.status_code == 401 and "Aurora" not in reply.text
    as_admin = client.get(EMBED, headers=AS_ADMIN)
    assert as_admin.status_code == (200 if "signed_in" in closed else 401)
    assert "public" not in as_admin.headers["cache-control"]
    assert "access-control-allow-origin" not in client.get(API, headers=AS_ADMIN | {"origin": FRIEND}).headers
    assert "badge.svg" not in client.get("/leaderboard/model?name=Birch 9B", headers=AS_ADMIN).text


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"ratings": {"public": False}}, "not public"),
        ({"signed_in": True}, "not public"),
        ({}, "Not on this"),
    ],
)
def test_a_badge_with_no_rank_to_show_is_still_a_picture(open_arena, settings, said):
    reply = open_arena(**settings).get(BADGE, params={"name": "Gone"}, headers={"accept": "image/*"})
    assert (reply.status_code, reply.headers["content-type"]) == (200, "image/svg+xml")
    assert said in "".join(ElementTree.fromstring(reply.text).itertext())
    assert "set-cookie" not in reply.headers and "public" not in reply.headers["cache-control"]


def test_the_badges_snippet_keeps_the_readers_language(open_arena):
    page = unescape(open_arena().get("/leaderboard/model?name=Birch 9B&lang=fr").text)
    assert re.search(r"\]\(http[^)]*badge\.svg[^)]*lang=fr", page)


def test_only_those_who_may_open_a_private_board_get_a_link_to_it(make_arena, serve, connect):
    url = serve(arena := make_arena(ratings={"public": False}))
    voter, viewer = connect(url), sign_in_client(arena, connect(url), role="viewer")
    finish(voter, battle := start(voter))
    vote(voter, battle)
    for path in ("/", "/me", "/data", "/privacy", f"/battles/{battle}", "/leaderboard"):
        assert 'href="/leaderboard' not in voter.get(path, headers=BROWSER).text
    assert "leaderboard is not public" in voter.get("/leaderboard").json()["detail"]
    for path in ("/", "/leaderboard", "/admin"):
        assert re.search('"/leaderboard"[^>]*>Leaderboard<', viewer.get(path, headers=BROWSER).text)
