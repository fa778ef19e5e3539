"""The daily figures, and what the overview makes of them."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event, select

from app.admin.overview import axis_top
from app.jobs.runs import Job, run_job
from app.jobs.tables import JobRun
from app.leaderboard.fitting.job import refit_job
from app.operations import activity
from app.operations.tables import DayOfBattles, DayOfCalls
from tests.support.admins import logged_actions
from tests.support.arenas import AURORA, BIRCH
from tests.support.fake_provider import Failure
from tests.support.stored_battles import add_battles, add_call
from tests.support.stored_votes import add_source, add_votes
from tests.support.voting import finish, play, start

sqlite_only = pytest.mark.only("sqlite")
MIDNIGHT = datetime(2024, 3, 10, tzinfo=UTC)


@pytest.fixture
def arena(make_arena):
    return make_arena(models=[AURORA | {"prices": {"input": 10_000, "output": 20_000}}, BIRCH])


def words(admin, path="/admin"):
    return " ".join(re.sub(r"<[^>]*>", " ", admin.get(path).text).split())


def test_days_are_counted_in_utc_and_a_row_that_commits_late_is_not_lost(arena, monkeypatch):
    def roll_up_at(**after):
        monkeypatch.setattr(activity, "now", lambda: MIDNIGHT + timedelta(**after))
        activity.roll_up(arena)
        with arena.db.read() as session:
            days = session.scalars(select(DayOfBattles).order_by("day"))
            return {row.day.day: (row.battles, row.votes, row.voters, row.new_voters) for row in days}

    before = MIDNIGHT - timedelta(microseconds=1)
    add_battles(arena, "a", "b", voter="first", created_at=MIDNIGHT - timedelta(days=5))
    add_battles(arena, "c", voter="first", created_at=MIDNIGHT)
    add_battles(arena, "d", voter="second", created_at=MIDNIGHT)
    add_votes(arena, "P", "Q", "ab", created_at=MIDNIGHT)
    add_votes(arena, "P", "Q", "abt", created_at=MIDNIGHT, source_id=add_source(arena, "elsewhere"))
    add_call(arena, created_at=MIDNIGHT, cost=0.25, first_text_seconds=2)
    add_call(arena, created_at=MIDNIGHT, result="cancelled", cost=0.5)
    add_call(arena, created_at=MIDNIGHT, result="failed")
    assert roll_up_at(seconds=1) == {5: (2, 0, 1, 1), 10: (2, 2, 2, 1)}
    add_votes(arena, "P", "Q", "a", created_at=before)
    assert roll_up_at(seconds=16) == {5: (2, 0, 1, 1), 9: (0, 1, 0, 0), 10: (2, 2, 2, 1)}
    add_battles(arena, "e", voter="third", created_at=MIDNIGHT + timedelta(hours=5))
    assert list(roll_up_at(days=3).items())[2:] == [(10, (3, 2, 3, 2)), (13, (0, 0, 0, 0))]
    with arena.db.read() as session:
        day = session.scalars(select(DayOfCalls)).one()
    assert (day.calls, day.failed, day.answered, day.cost, day.unpriced) == (2, 1, 1, 0.75, 1)


def test_the_overview_shows_the_figures_without_reading_votes_battles_or_calls(arena, admin, client, fake):
    fake.script("aurora-70b", usage=(10, 20))
    for prompt in ("One?", "Two?", "Three?"):
        play(client, prompt)
    finish(admin, start(admin))
    add_votes(arena, "Aurora 70B", "Birch 9B", "a", blind=False)
    assert "The periodic jobs are not running" in words(admin)
    run_job(arena, activity.JOB), run_job(arena, refit_job(arena))
    statements = []
    event.listen(arena.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    shown = words(admin, "/admin?days=7")
    for figure in (
        "Battles, 7 days 4",
        "Votes, 7 days 3",
        "New voters, 7 days 2",
        "Votes counted 75% 3 of 4",
    ):
        assert figure in shown
    assert "Spend, 7 days 2.00" in shown and "4 calls have no price" in shown and "not running" not in shown
    assert statements and not re.search(
        r"(FROM|JOIN) (votes|battles|turns|calls|voters)\b", " ".join(statements)
    )


@sqlite_only
def test_a_failing_model_and_a_changed_id_are_pointed_out(arena, admin, fake):
    fake.script("birch-9b", fail=Failure(401, "The key was revoked"))
    for reported in ("aurora-0301", "aurora-0615", "aurora-0615"):
        fake.script("aurora-70b", reported_model=reported)
        admin.post("/admin/models/1/try"), admin.post("/admin/models/2/try")
    run_job(arena, activity.JOB)
    shown = words(admin)
    assert "Birch 9B is resting after 3 failures in a row" in shown and "Resting 3 100.0%" in shown
    assert "Aurora 70B now answers as aurora-0615, not aurora-0301" in shown
    assert "The key was revoked" in words(admin, "/admin/models/2")
    admin.post("/admin/models/1/accept-id"), admin.post("/admin/models/2/retire", follow_redirects=True)
    shown = words(admin)
    assert "aurora-0301" not in shown and "resting" not in shown and "No battle can start" in shown


@sqlite_only
def test_a_failed_refit_is_shown_before_other_alerts_and_can_be_asked_for_again(arena, admin):
    with pytest.raises(ZeroDivisionError):
        run_job(arena, Job("refit", 1, lambda _: 1 / 0))
    assert re.search(
        "“refit” failed. Its error: division by zero.*The periodic jobs are not running", words(admin)
    )
    admin.post("/admin/refit")
    with arena.db.read() as session:
        assert session.get(JobRun, "refit").requested_at is not None
    assert logged_actions(arena) == [("ada", "Asked for a refit", "")]
    assert "Asked for a refit" in words(admin, "/admin/log?q=REFIT")
    assert "No entry matches" in words(admin, "/admin/log?q=%25")


@pytest.mark.parametrize(("values", "top"), [([], 1), ([0], 1), ([3, 7], 8), ([1000], 1000), ([0.31], 0.4)])
def test_an_axis_ends_on_a_round_number(values, top):
    assert axis_top(values) == pytest.approx(top)
