import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app.exports import ExportOptions
from app.leaderboard.fitting.job import refit
from app.releases import About, list_releases, publish_release, verify_release
from app.releases.publishing import keep_release
from tests.support.arenas import config_for
from tests.support.datasets import QUICK_RATINGS
from tests.support.stored_votes import add_votes
from tests.support.voting import finish, start


@pytest.fixture
def arena(make_arena, command, fake):
    command.configure(config_for(fake.base_url, ratings=QUICK_RATINGS))
    arena = make_arena(ratings=QUICK_RATINGS)
    add_votes(arena, "Aurora 70B", "Birch 9B", "aaabt")
    refit(arena)
    return arena


def kept(arena):
    with arena.db.read() as session:
        return list_releases(session)


def test_anyone_downloads_the_file_that_was_published_and_a_second_run_adds_none(arena, command, client):
    file = command.folder / "Weekly.zip"
    assert "Published it as weekly-2" in command("export", file.name, "--publish").stdout
    [release] = kept(arena)
    assert release.name == f"weekly-{release.created_at:%F}" and release.snapshots
    assert release.name in client.get("/data").text
    assert client.get(release.url).content == file.read_bytes()
    assert verify_release(file).differences == []

    file.unlink()
    assert "already published" in command("export", file.name, "--publish").stdout
    assert kept(arena) == [release]
    assert hashlib.sha256(file.read_bytes()).hexdigest() == release.sha256

    add_votes(arena, "Aurora 70B", "Birch 9B", "b")
    command("export", f"{release.name}.zip", "--publish")
    assert [(each.name, each.votes, each.public) for each in kept(arena)] == [
        (f"{release.name}-2", 6, True),
        (release.name, 5, True),
    ]
    page = client.get("/data").text
    assert f">{release.name}.zip<" in page and f">{release.name}-2.zip<" in page
    assert f"{release.created_at:%H:%M}" in page


def test_runs_that_overlap_each_other_and_the_console_publish_once(arena, tmp_path):
    def publish():
        return publish_release(arena, tmp_path / "weekly.zip", ExportOptions(), About(), by="cron")[2]

    with ThreadPoolExecutor(3) as pool:
        console = pool.submit(keep_release, arena, ExportOptions(), About("Draft"), by="admin")
        runs = [pool.submit(publish), pool.submit(publish)]
    assert sorted(run.result() for run in runs) == [False, True]
    assert {each.name for each in kept(arena) if not each.public} == {console.result().name}
    [public] = [each for each in kept(arena) if each.public]
    assert hashlib.sha256((tmp_path / "weekly.zip").read_bytes()).hexdigest() == public.sha256


@pytest.mark.only("sqlite")
def test_a_run_that_is_refused_publishes_nothing(arena, command):
    for arguments, cause in [
        (["votes.csv"], "End the path in .zip"),
        (["votes.zip", "--no-mask"], "unmasked texts cannot be published"),
        (["nowhere/votes.zip"], "cannot be written"),
        (["votes.zip", "--until", "2001-01-01"], "vote"),
    ]:
        refused = command("export", *arguments, "--publish", check=False)
        assert refused.returncode and cause in refused.stderr
    assert kept(arena) == [] and not list(command.folder.glob("*votes*"))


@pytest.mark.only("sqlite")
def test_each_pinned_snapshot_is_named_by_its_board(arena, command):
    add_votes(arena, "Aurora 70B", "Birch 9B", "ab", category="image")
    said = command("export", "all.zip", "--publish").stderr
    boards = re.findall("Pinned bt, (.*): /leaderboard/snapshots/", said)
    assert boards == ["overall", "category image"]


@pytest.mark.only("sqlite")
def test_voters_are_told_that_erasure_reaches_kept_releases(client):
    finish(client, start(client))
    assert "also leave the releases on the Data page" in client.get("/me").text


def test_the_manuals_crontab_does_not_rely_on_the_path():
    manual = (Path(__file__).parents[2] / "docs" / "import-export.md").read_text("utf-8")
    assert re.findall(r"^0 5 \* \* 1 .*&& (\S+)", manual, re.MULTILINE) == [".venv/bin/arena"]
