import json
import zipfile
from contextlib import closing

import pytest

from app.db import Database
from app.errors import UserError
from app.exports import ExportOptions, Filters, export_file
from app.leaderboard import latest_snapshot
from app.leaderboard.fitting.job import refit
from app.operations.backup import back_up, restore
from app.releases import About, release_file
from app.releases.verifier import verify_release
from app.topics import correct_topics, label_all
from app.vote_files import FileSelection, load_votes
from app.votes import Slice
from tests.support.admins import logged_actions, sign_in_client
from tests.support.datasets import load
from tests.support.stored_votes import add_votes
from tests.support.topics import TOPICS, by_keyword, labels, topics_section, voted

LAW = Slice("topic:law")


@pytest.fixture
def arena(make_arena, fake):
    fake.script("birch-9b", by_keyword)
    arena = make_arena(topics=topics_section(), ratings={"rounds": 100})
    for number, result in enumerate("aaab"):
        voted(arena, "law", result=result, voter=str(number), category="code" if number else None)
    voted(arena, "law and santé", result="t")
    voted(arena, "Hello", result="b")
    voted(arena, "law in a picture", result="b", category="image")
    label_all(arena, by="admin")
    return arena


def board(arena, of):
    refit(arena)
    with arena.db.read() as session:
        return latest_snapshot(session, "bt", of)


def test_a_topic_has_a_board_which_follows_a_correction(arena):
    overall = board(arena, Slice())
    assert (overall.board.votes.counted, board(arena, LAW).board.votes.counted) == (6, 5)
    assert board(arena, Slice("code")).board.votes.counted == 3
    with arena.db.write() as session:
        correct_topics(arena, session, min(labels(arena)), [], by="admin")
    assert board(arena, LAW).board.votes.counted == 4
    assert board(arena, Slice()).id == overall.id


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("name", ["votes.csv", "votes.parquet"])
def test_an_export_rebuilds_the_board_and_carries_topics_to_another_arena(arena, make_arena, tmp_path, name):
    export_file(arena, path := tmp_path / name, ExportOptions())
    loaded = load_votes([path], selection=FileSelection(category="topic:law"))
    assert (len(loaded.votes), loaded.excluded) == (5, {"image": 1})
    assert "unused_columns" not in [each.code for each in loaded.notices]
    assert (
        export_file(arena, tmp_path / "some.csv", ExportOptions(Filters(category="topic:santé"))).votes == 1
    )

    other = make_arena(url=f"sqlite:///{tmp_path}/other.db")
    load(other, path)
    assert sorted(labels(other).values()) == [*["law"] * 5, "law|santé"]
    export_file(other, again := tmp_path / "again.jsonl", ExportOptions(texts=False))
    row = json.loads(again.read_text().splitlines()[1])
    assert (row["category"], row["topics"], row["topics_by"]) == ("code", "law", "import")


def test_a_category_that_was_stored_with_a_topics_name_is_still_exported_by_it(arena, tmp_path):
    for category in ("topic:law", "topic:old"):
        add_votes(arena, "Aurora 70B", "Birch 9B", "ab", category=category)
    for category, votes in {"topic:law": 8, "topic:old": 2}.items():
        options = ExportOptions(Filters(category=category))
        assert export_file(arena, tmp_path / f"{votes}.csv", options).votes == votes


def test_another_tools_column_of_topics_is_not_taken_for_ours(tmp_path):
    (path := tmp_path / "votes.csv").write_text("model_a,model_b,winner,category,topics\nP,Q,tie,code,law\n")
    with pytest.raises(UserError, match=r"No vote has the category.*category: code\)"):
        load_votes([path], selection=FileSelection(category="topic:law"))


@pytest.mark.only("sqlite")
def test_a_release_has_the_topics_boards_and_verifies(arena, tmp_path):
    live = board(arena, LAW)
    manifest, snapshots = release_file(arena, path := tmp_path / "r.zip", ExportOptions(), About())
    found = verify_release(path)
    assert (found.differences, manifest.topics) == ([], TOPICS)
    boards = {str(scope): each for scope, each in found.boards.items()}
    assert list(boards) == ["overall", "image", "topic:law (model-labelled)", "topic:santé (model-labelled)"]
    assert [each.rating for each in boards["topic:law (model-labelled)"].models] == pytest.approx(
        [each.rating for each in live.board.models]
    )
    assert live.id in [each.id for each in snapshots]
    with zipfile.ZipFile(path) as archive:
        assert TOPICS["law"] in archive.read("README.md").decode()


@pytest.mark.only("sqlite")
def test_a_topics_board_is_marked_on_its_page_and_in_its_json(arena, client):
    refit(arena)
    found = client.get("/api/v1/leaderboard", params={"category": "topic:law"}).json()
    assert found["topic"] == {"name": "law", "description": TOPICS["law"], "model_labelled": True}
    assert (found["model_labelled"], found["votes"]["counted"]) == (False, 5)
    assert client.get("/api/v1/leaderboard").json()["topic"] is None
    page = client.get("/leaderboard", params={"category": "topic:law"}).text
    assert all(text in page for text in ("A model-labelled topic", TOPICS["law"], "santé (model-labelled)"))


@pytest.mark.only("sqlite")
def test_an_admin_corrects_a_vote_in_the_console_and_a_viewer_sees_no_prompt(arena, url, admin, connect):
    vote = min(labels(arena))
    assert "law in a picture" in admin.get("/admin/topics").text
    assert "law in a picture" not in admin.get("/admin/topics", params={"topic": "santé"}).text
    seen = sign_in_client(arena, connect(url), "vi", "viewer").get("/admin/topics").text
    assert TOPICS["law"] in seen and "law in a picture" not in seen

    action = f"/admin/topics/votes/{vote}"
    assert admin.post(action, data={"topics": "sport"}).status_code == 422
    saved = admin.post(action, data={"topics": ["santé"]}, follow_redirects=True)
    assert "Corrected by an admin" in saved.text and labels(arena)[vote] == "santé"
    assert logged_actions(arena)[-1][2].endswith(": santé. It had: law.")
    admin.post(action, data={"topics": ["santé"], "undo": "true"})
    assert labels(arena)[vote] == "law"


def test_a_backup_keeps_topics_and_corrections(arena, make_arena, new_database, tmp_path):
    with arena.db.write() as session:
        correct_topics(arena, session, min(labels(arena)), [], by="admin")
    back_up(arena.db, path := tmp_path / "backup.zip")
    with closing(Database(url := new_database("sqlite", migrated=False), tmp_path)) as db:
        restore(db, path)
    restored = make_arena(url=url, topics=topics_section())
    assert labels(restored) == labels(arena)
    assert label_all(restored, by="admin").calls == 0
