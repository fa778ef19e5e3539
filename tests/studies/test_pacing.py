"""A run keeps to its provider's limits, outlasts an outage, and finishes."""

import asyncio

import pytest
from sqlalchemy import select

from app.catalog import Answer
from app.catalog.tables import Model
from app.jobs.progress import TASK_WORDING
from app.jobs.tables import Task
from app.jobs.tasks import stop_task
from app.notices import Notice
from app.studies.runs import pace
from app.studies.runs.answering import Answering
from app.studies.runs.runner import Limits, run_work
from tests.support.fake_provider import Failure
from tests.support.studies import make_study

pytestmark = pytest.mark.only("sqlite")


class Clock:
    """Stands still, except that a wait moves it on as soon as no call is on its way."""

    now = 0.0
    calls = 0

    async def sleep(self, seconds):
        await asyncio.sleep(0)
        while self.calls:  # or a call would take minutes, depending on how busy the machine is
            await asyncio.sleep(0.001)
        self.now += max(seconds, 0.001)
        await asyncio.sleep(0)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock, run = Clock(), Answer.run

    async def counted(*arguments, **options):
        clock.calls += 1
        try:
            return await run(*arguments, **options)
        finally:
            clock.calls -= 1

    monkeypatch.setattr(Answer, "run", counted)
    monkeypatch.setattr(pace, "monotonic", lambda: clock.now)
    monkeypatch.setattr(pace, "sleep", clock.sleep)
    monkeypatch.setattr(pace, "_LOOK_UP_SECONDS", 30)
    monkeypatch.setattr("app.providers.remote.RETRY_WAITS", ())
    return clock


def answer(arena, prompts, concurrency=4):
    work = Answering(arena, make_study(arena, prompts=prompts, generate=False))
    return run_work(arena, work, Limits(concurrency))


def resting(arena):
    with arena.db.read() as session:
        return session.scalars(select(Model.name).where(Model.resting_until.is_not(None))).all()


@pytest.mark.parametrize("concurrency", [1, 4])
def test_at_ten_requests_a_minute_a_run_waits_as_told_slows_down_and_finishes(
    arena, fake, clock, concurrency
):
    admitted, refused = [], []

    def ten_a_minute(request):
        if sum(at > clock.now - 60 for at in admitted) < 10:
            return admitted.append(clock.now)
        refused.append(clock.now)
        return Failure(429, "Rate limit reached", retry_after="55")

    fake.script("birch-9b", fail=ten_a_minute)
    outcome = answer(arena, 24, concurrency)
    assert (outcome.left, outcome.reasons, len(admitted), resting(arena)) == (0, [], 24, [])
    if concurrency == 1:  # with more, some calls are on their way when the refusal comes
        assert not any(at < later < at + 55 for at in refused for later in admitted + refused)
        assert admitted[11] - admitted[10] > 5
    assert clock.now < 600


def test_calls_that_met_an_outage_of_a_minute_are_asked_again(arena, fake, clock):
    def down_in_mid_run(request):
        is_down = len(fake.requests_for("birch-9b")) > 3 and clock.now < 60
        return Failure(503, retry_after=None) if is_down else None

    fake.script("birch-9b", fail=down_in_mid_run)
    outcome = answer(arena, 10)
    assert (outcome.left, outcome.reasons, resting(arena)) == (0, [], [])
    assert clock.now >= 60


@pytest.mark.parametrize(("answers", "patience"), [(0, 90), (1, 600)])
def test_a_provider_that_stays_down_is_given_up(arena, fake, clock, answers, patience):
    down = Failure(503, retry_after=None)
    fake.script("birch-9b", fail=lambda _: down if len(fake.requests_for("birch-9b")) > answers else None)
    outcome = answer(arena, 12, concurrency=1)
    assert outcome.left == 12 - answers
    assert patience < clock.now <= patience + 60
    assert "the fault is its own" in outcome.reasons[0].params["fix"]


def test_a_wait_of_hours_ends_the_run(arena, fake, clock):
    fake.script("birch-9b", fail=Failure(429, "Daily limit reached", retry_after="7200"))
    outcome = answer(arena, 3, concurrency=1)
    assert (outcome.left, len(fake.requests_for("birch-9b")), clock.now) == (3, 1, 0)


def test_a_prompt_that_always_fails_holds_up_no_other(arena, fake):
    fake.script("birch-9b", fail=lambda asked: Failure(500) if "2" in asked.messages[-1]["content"] else None)
    outcome = answer(arena, 5, concurrency=1)
    assert (outcome.left, len(fake.requests_for("birch-9b"))) == (1, 4 + 4)


def test_an_answer_that_keeps_breaking_off_is_paid_for_three_times_at_most(arena, fake):
    fake.script("birch-9b", error_after=2)
    assert (answer(arena, 1).left, len(fake.requests_for("birch-9b"))) == (1, 3)


def test_a_run_can_be_stopped_while_it_waits(arena, fake, clock):
    fake.script("birch-9b", fail=Failure(429, retry_after="500"))
    work = Answering(arena, make_study(arena, prompts=1, generate=False))

    def stop(step, share):
        if TASK_WORDING.say(step) == "Waiting for the provider of Birch 9B":
            with arena.db.write() as session:
                stop_task(session, session.scalar(select(Task.id)), "Ana")

    assert run_work(arena, work, Limits(1), stop).reasons == [Notice("stopped", {"by": "Ana"})]
    assert clock.now < 500


@pytest.mark.parametrize(
    ("script", "rests"),
    [
        ({"text": "", "finish_reason": "length"}, []),
        ({"fail": Failure(400, "This prompt is odd")}, []),
        ({"fail": Failure(429, retry_after="7200")}, []),
        ({"fail": Failure(401)}, ["Birch 9B"]),
        ({"fail": Failure(402)}, ["Birch 9B"]),
    ],
)
def test_only_a_fault_that_battles_would_meet_too_rests_a_model(make_arena, fake, script, rests):
    arena = make_arena(battles={"rest_after_failures": 1})
    fake.script("birch-9b", **script)
    answer(arena, 2, concurrency=1)
    assert resting(arena) == rests
