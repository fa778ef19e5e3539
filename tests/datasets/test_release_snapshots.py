import io
import json
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import MetaData, select

from app.db.database import Database
from app.db.upgrades import migrate
from app.exports.exporter import ExportOptions
from app.exports.filters import Filters
from app.imports.past_imports import undo_import
from app.leaderboard.fitting import thinning
from app.leaderboard.fitting.job import refit
from app.leaderboard.tables import Snapshot
from app.releases.builder import About
from app.releases.publishing import keep_release
from app.studies.publishing import remove_boards
from tests.support.arenas import AS_ADMIN
from tests.support.datasets import OWN, QUICK_RATINGS, jsonl, load
from tests.support.stored_votes import add_source, add_votes

API = "/api/v1/leaderboard"


@pytest.fixture
def arena(make_arena):
    return make_arena(ratings=QUICK_RATINGS)


def release(arena, client, title="Spring", **filters):
    name = keep_release(arena, ExportOptions(Filters(**filters)), About(title), by="ada").name
    listed = client.get("/api/v1/releases", headers=AS_ADMIN).json()["releases"]
    return next(each for each in listed if each["name"] == name)


def assert_snapshots_are_its_boards(client, made):
    with zipfile.ZipFile(io.BytesIO(client.get(made["url"], headers=AS_ADMIN).content)) as archive:
        boards = json.loads(archive.read("boards.json"))["boards"]
    assert len(made["snapshots"]) == len(boards)
    for link, published in zip(made["snapshots"], boards, strict=True):
        shown, board = client.get(API, params={"snapshot": link["id"]}).json(), published["board"]
        assert (shown["method"], shown["votes"]) == (board["method"], board["votes"])
        for line, theirs in zip(shown["models"], board["models"], strict=True):
            assert {key: line[key] for key in theirs} == theirs


def test_a_release_between_two_refits_pins_snapshots_of_exactly_its_votes(arena, client):
    load(arena, OWN)
    load(arena, OWN, source="judge", model_labelled=True)
    refit(arena)
    before = client.get(API).json()
    add_votes(arena, "P", "Q", "aaabt")
    made = release(arena, client)
    assert client.get(API).json() == before
    newest, older = client.get(f"{API}/snapshots").json()["snapshots"]
    assert (newest["votes"], newest["pinned"], older["pinned"]) == (older["votes"] + 5, True, False)
    add_votes(arena, "P", "Q", "b")
    refit(arena)
    assert_snapshots_are_its_boards(client, made)
    assert client.get(f"{API}/pairs", params={"snapshot": newest["id"]}).status_code == 200


@pytest.mark.only("sqlite")
def test_a_release_of_the_votes_of_the_last_refit_pins_that_refits_snapshot(arena, client):
    load(arena, OWN)
    refit(arena)
    assert release(arena, client)["snapshots"][0]["id"] == client.get(API).json()["snapshot"]["id"]


@pytest.mark.only("sqlite")
def test_a_filtered_releases_snapshot_says_so_and_stays_out_of_the_boards_history(arena, client, tmp_path):
    days = [{"created_at": f"2026-03-0{day}T10:00:00Z", "category": "code"} for day in (1, 2, 3)]
    load(arena, jsonl(tmp_path / "a.jsonl", *days, {"winner": "tie"}))
    refit(arena)
    made = release(arena, client, since="2026-03-02")
    assert_snapshots_are_its_boards(client, made)
    assert "since 2026-03-02" in client.get(made["snapshots"][0]["url"]).text
    add_votes(arena, "P", "Q", "b")
    refit(arena)
    assert [point["votes"] for point in client.get(f"{API}/history").json()["history"]["P"]] == [4, 5]
    assert "Some votes only" in client.get("/leaderboard/snapshots").text

    add_votes(arena, "P", "Q", "b", category="code")
    of_code = release(arena, client, category="CODE")["snapshots"][0]
    board = client.get(API, params={"snapshot": of_code["id"]}).json()
    assert (board["filters"]["category"], board["votes"]["counted"]) == ("code", 4)


@pytest.mark.only("sqlite")
def test_a_releases_snapshot_follows_the_trial_of_the_model_that_it_was_filtered_by(
    arena, make_arena, client
):
    add_votes(arena, "Aurora 70B", "Birch 9B", "aab")
    add_votes(arena, "P", "Birch 9B", "ab")
    link = release(arena, client, model="aurora 70b")["snapshots"][0]
    aurora = {"name": "Aurora 70B", "provider": "gateway", "model": "aurora-70b", "code_name": "Heron"}
    make_arena(models=[aurora])
    board = client.get(API, params={"snapshot": link["id"]})
    assert board.json()["snapshot"]["release_filters"] == {"model": "Heron"}
    assert "aurora" not in (board.text + client.get(link["url"]).text).lower()


@pytest.mark.only("sqlite")
def test_a_release_and_its_snapshot_link_to_each_other_for_whoever_may_see_the_release(arena, admin, client):
    load(arena, OWN)
    made = release(arena, client)
    link, name = made["snapshots"][0], made["name"]
    refit(arena)
    views = (link["url"], "/leaderboard/snapshots", f"{API}?snapshot={link['id']}", f"{API}/snapshots")
    views += (f"{API}/snapshots?format=csv",)
    assert [view for view in views if name in client.get(view).text] == []
    assert [view for view in views if name not in admin.get(view).text] == []
    assert f'href="{link["url"]}"' in admin.get("/admin/data/releases").text
    admin.post(f"/admin/data/releases/{name}/access", data={"public": "true"})
    assert [view for view in views if name not in client.get(view).text] == []
    assert f'href="/data#{name}"' in client.get(link["url"]).text
    page = client.get("/data").text
    assert f'href="{link["url"]}"' in page and f'id="{name}"' in page


@pytest.mark.only("sqlite")
def test_the_snapshot_of_a_deleted_release_goes_and_displaces_none_of_the_boards(
    arena, admin, client, monkeypatch
):
    add_votes(arena, "P", "Q", "aab")
    refit(arena)
    first = client.get(API).json()["snapshot"]["id"]
    add_votes(arena, "P", "Q", "b")
    admin.post(f"/admin/data/releases/{release(arena, client)['name']}/delete")
    later = thinning.now() + 2 * thinning.KEEP_ALL
    monkeypatch.setattr(thinning, "now", lambda: later)
    thinning.thin_snapshots(arena)
    assert [line["id"] for line in client.get(f"{API}/snapshots").json()["snapshots"]] == [first]


def test_a_withdrawn_study_takes_its_snapshots_out_of_a_releases_links(arena, client):
    add_votes(arena, "P", "Q", "aab")
    add_votes(arena, "P", "Q", "bba", source_id=(study := add_source(arena, "pilot", "study")))
    assert [each["source"] for each in release(arena, client)["snapshots"]] == [None] * 3 + ["pilot"] * 3
    with arena.db.write() as session:
        remove_boards(session, [study])
    [listed] = client.get("/api/v1/releases", headers=AS_ADMIN).json()["releases"]
    assert [each["source"] for each in listed["snapshots"]] == [None] * 3


@pytest.mark.only("sqlite")
def test_the_command_prints_the_links_to_a_release_files_snapshots(arena, client, command):
    add_votes(arena, "P", "Q", "aab")
    link = command("export", "r.zip").stderr.partition("Pinned bt, overall: ")[2].split()[0]
    assert "3 votes" in client.get(link).text


def test_snapshots_that_counted_an_undone_import_are_marked_wherever_they_show(arena, client, tmp_path):
    add_votes(arena, "P", "Q", "aab", category="code")
    add_votes(arena, "P", "Q", "ab")
    refit(arena)
    load(arena, jsonl(tmp_path / "wrong.jsonl", *[{"winner": "model_b"}] * 9))
    add_votes(arena, "P", "Q", "t", category="code")
    refit(arena)
    made = release(arena, client)
    said = "import that was later undone"
    views = ("/leaderboard/charts", "/leaderboard/model?name=P", "/leaderboard/charts/history.svg")
    views += (made["snapshots"][0]["url"], "/leaderboard/snapshots")
    assert [view for view in views if said in client.get(view).text] == []

    undo_import(arena, 1, by="ada")
    assert said in client.get("/leaderboard").text
    refit(arena)
    assert said not in client.get("/leaderboard").text
    assert [view for view in views if said not in client.get(view).text] == []
    assert said in client.get("/data", headers=AS_ADMIN).text

    def marks(**of):
        points = client.get(f"{API}/history", params=of).json()["history"]["P"]
        return [(point["votes"], point["undone_import"]) for point in points]

    assert marks() == [(5, False), (15, True), (6, False)]
    assert marks(category="code") == [(3, False), (4, False)]
    for view in ("history", "snapshots"):
        header, *rows = (line.split(",") for line in client.get(f"{API}/{view}?format=csv").text.splitlines())
        assert [row[header.index("undone_import")].lower() for row in rows[:3]] == ["false", "true", "false"]


def test_snapshots_from_before_sources_were_recorded_are_marked_by_their_time(new_database, tmp_path):
    def day(number):
        return datetime(2026, 3, number, tzinfo=UTC)

    with closing(Database(new_database(migrated=False), tmp_path)) as db:
        migrate(db, "0006")
        (old := MetaData()).reflect(db.engine)
        source = {"id": 2, "name": "pilot", "kind": "import", "model_labelled": False, "active": False}
        undone = {"id": 1, "status": "undone", "files": [], "report": {}, "has_leftovers": False}
        fit = {"method": "bt", "category": "", "language": "", "inputs": "", "document": b""}
        boards = [(1, ""), (3, ""), (3, "pilot"), (3, "other"), (5, "")]
        rows = {
            "sources": [source | {"created_at": day(2)}],
            "imports": [undone | {"created_by": "ada", "created_at": day(2), "undone_at": day(4)}],
            "import_sources": [{"source_id": 2, "import_id": 1}],
            "snapshots": [fit | {"created_at": day(number), "source": name} for number, name in boards],
        }
        with db.write() as session:
            for table, values in rows.items():
                session.execute(old.tables[table].insert(), values)
        migrate(db)
        with db.read() as session:
            assert session.scalars(select(Snapshot.source_ids).order_by(Snapshot.id)).all() == [
                [],
                [2],
                [2],
                [],
                [],
            ]
