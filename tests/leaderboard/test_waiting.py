"""The periodic refit lets a board wait while it lacks only a few new votes."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete, func, select, update

from app.catalog.tables import Model, ModelVersion
from app.db.schema import now
from app.exports import ExportOptions, Filters
from app.jobs.runs import run_job
from app.leaderboard.fitting import METHODS
from app.leaderboard.fitting.job import refit, refit_job
from app.leaderboard.fitting.waiting import LONGEST_WAIT
from app.leaderboard.history import pack_history
from app.leaderboard.snapshots import latest_id, latest_snapshot, stored_history
from app.leaderboard.tables import BoardPast, BoardState, RefitState, Snapshot, SnapshotDetails
from app.releases.builder import About
from app.releases.publishing import keep_release
from app.votes import OVERALL, Exclusion, Slice, Vote, VoteTopics, next_topics_revision
from tests.support.stored_votes import add_source, add_votes

API = "/api/v1/leaderboard"
CODE = Slice(category="code")
START = datetime(2024, 1, 1, 12, tzinfo=UTC)
on_sqlite = pytest.mark.only("sqlite")


def vote(arena, results, model="P", day=1, category="code", **columns):
    when = START + timedelta(day)
    return add_votes(
        arena, model, "Q", results, category=category, lengths=(7, 9), created_at=when, **columns
    )


def execute(arena, statement):
    with arena.db.write() as session:
        session.execute(statement)


def counted_after_job(arena, of=CODE):
    run_job(arena, refit_job(arena))
    with arena.db.read() as session:
        [number] = {latest_snapshot(session, method, of).board.votes.counted for method in METHODS}
    return number


def code_waits(arena):
    refit(arena, full=False).raise_errors()
    with arena.db.read() as session:
        return session.get(BoardState, ("bt", *CODE)).waits_until is not None


@pytest.fixture
def ids(arena):
    """Of the 300 votes that the board of code was fitted on. One more is waiting."""
    add_votes(arena, "R", "Q", "ab", lengths=(3, 4))
    found = vote(arena, "aab" * 50, day=0) + vote(arena, "abt" * 50)
    refit(arena)
    vote(arena, "a")
    assert counted_after_job(arena) == 300
    return found


@on_sqlite
def test_the_overall_boards_never_wait_and_others_only_until_they_have_grown(arena, ids):
    vote(arena, "a" * 13)
    assert (counted_after_job(arena), counted_after_job(arena, OVERALL)) == (300, 316)
    vote(arena, "b")
    assert counted_after_job(arena) == 315


def test_a_board_that_has_waited_long_enough_is_fitted_with_no_further_vote(arena, ids, monkeypatch):
    for delay, counted in ((LONGEST_WAIT - timedelta(minutes=1), 300), (LONGEST_WAIT, 301)):
        for module in ("job", "waiting"):
            monkeypatch.setattr(f"app.leaderboard.fitting.{module}.now", lambda delay=delay: now() + delay)
        assert counted_after_job(arena) == counted


@on_sqlite
def test_no_other_change_waits(arena, make_arena, ids):
    def exclude():
        with arena.db.write() as session:
            session.add(Exclusion(vote_id=ids[0], reason="admin"))

    q = select(ModelVersion.id).filter_by(label="Q").scalar_subquery()
    changes = (
        exclude,
        lambda: execute(arena, update(Exclusion).values(undone_at=now())),
        lambda: execute(arena, update(Model).filter_by(name="P").values(code_name="heron")),
        lambda: vote(arena, "a", "S", source_id=add_source(arena, "file")),
        lambda: execute(arena, update(ModelVersion).filter_by(label="S").values(rated_as_id=q)),
        lambda: execute(arena, delete(Vote).filter_by(id=ids[1])),
        lambda: vote(arena, "a", id=ids[1]),  # as a vote does that commits late
        lambda: vote(arena, "a" * 10, "Newcomer"),
    )
    for change in changes:
        vote(arena, "b")
        assert code_waits(arena)
        change()
        assert not code_waits(arena)
    for settings in ({"seed": 7}, {"seed": 7, "refit_growth": 0}):
        vote(arena, "b")
        assert not code_waits(make_arena(ratings=settings))


@on_sqlite
def test_a_new_votes_topic_may_wait_but_not_a_changed_or_corrected_one(arena, ids):
    def label(vote_ids, **columns):
        with arena.db.write() as session:
            for id_ in vote_ids:
                session.merge(VoteTopics(vote_id=id_, revision=next_topics_revision(session), **columns))

    topic = Slice(category="topic:law")
    label(ids[:50], assigned="law")
    assert counted_after_job(arena, topic) == 50
    label(vote(arena, "a"), assigned="law")
    assert counted_after_job(arena, topic) == 50
    label(ids[:1], assigned="tax")
    assert counted_after_job(arena, topic) == 50
    label(vote(arena, "a"), assigned="tax", corrected="law")
    assert counted_after_job(arena, topic) == 51
    label(ids[1:2], assigned="")
    assert counted_after_job(arena, topic) == 50


def test_the_command_the_console_and_a_release_each_fit_all_once(arena, ids, command, admin):
    command("refit")
    assert counted_after_job(arena) == 301
    vote(arena, "a")
    assert counted_after_job(arena) == 301
    admin.post("/admin/refit")
    assert counted_after_job(arena) == 302
    vote(arena, "a")
    keep_release(arena, ExportOptions(Filters()), About("Spring"), by="ada")
    assert counted_after_job(arena) == 303
    vote(arena, "a")
    assert counted_after_job(arena) == 303


@on_sqlite
def test_a_board_says_that_it_waits_and_when_it_was_fitted(arena, ids, client):
    board, note = client.get(API, params=CODE.filters).json(), "A few newer votes are not on this board yet."
    fitted_at = board["snapshot"]["created_at"]
    assert datetime.fromisoformat(board["waits_until"]) == datetime.fromisoformat(fitted_at) + LONGEST_WAIT
    assert client.get(f"{API}/model?name=P").json()["by_slice"][0]["fitted_at"] == fitted_at
    assert "The oldest of these fits is from" in client.get("/leaderboard/compare?a=P&b=Q").text
    assert note in client.get("/leaderboard?category=code").text
    assert note not in client.get("/leaderboard").text + client.get(board["snapshot"]["url"]).text
    refit(arena)
    assert client.get(API, params=CODE.filters).json()["waits_until"] is None


@on_sqlite
def test_every_snapshot_equals_a_fit_from_nothing(arena, ids):
    def latest(of):
        stored = select(Snapshot.document, SnapshotDetails.rounds, SnapshotDetails.pairs).join(
            SnapshotDetails
        )
        with arena.db.read() as session:
            return [
                (*session.execute(stored.where(Snapshot.id == id_)).one(), stored_history(session, id_))
                for id_ in (latest_id(session, method, of) for method in METHODS)
            ]

    def from_nothing(of):
        for table in (BoardState, RefitState, Snapshot, BoardPast):
            execute(arena, delete(table))
        refit(arena)
        return latest(of)

    *_, last = vote(arena, "ab" * 8, day=2)
    assert not code_waits(arena)
    for day in (2, 3):
        vote(arena, "bt", day=day)
        assert code_waits(arena)
    overall, waiting = latest(OVERALL), latest(CODE)
    assert from_nothing(OVERALL) == overall
    assert latest(CODE) != waiting
    execute(arena, delete(Vote).where(Vote.id > last))
    assert from_nothing(CODE) == waiting


def test_snapshots_share_their_past_and_one_that_holds_its_own_still_opens(arena, ids, client):
    def pasts():
        with arena.db.read() as session:
            return session.scalar(select(func.count(BoardPast.digest)))

    before = client.get(f"{API}/history").json()
    assert len(before["by_date"]["P"]) == 2 and pasts() == 6
    with arena.db.write() as session:  # as version 0.2 stored it
        for details in session.scalars(select(SnapshotDetails)).all():
            details.history = pack_history(stored_history(session, details.snapshot_id))
            details.past_digest = None
    assert client.get(f"{API}/history").json() == before
    vote(arena, "a", day=2)
    refit(arena, full=False)
    assert pasts() == 3
