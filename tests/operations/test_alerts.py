"""Alerts at a webhook on loopback."""

import json
import time
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from fastapi import FastAPI, Request, Response
from sqlalchemy import select, update

from app.catalog.tables import Call, Model, ModelVersion
from app.db import now
from app.integrity.audit_run import audit
from app.jobs.runs import Job, run_job
from app.jobs.tables import JobRun
from app.operations import alerts_job
from app.operations.alerts.webhook import MAX_CHARACTERS
from app.operations.tables import AlertMessage, OpenAlert
from app.votes import Exclusion, Source
from tests.support.arenas import AS_ADMIN, AURORA, BIRCH, CEDAR, config_for, serving
from tests.support.crowds import MONTH, START, Crowd, store_live
from tests.support.fake_provider import Failure, Script
from tests.support.stored_votes import add_votes
from tests.support.voting import finish, start
from tests.support.waiting import wait_for

sqlite_only = pytest.mark.only("sqlite")
SECRET = "s3cret-of-the-hook"
ALERTS = {"webhook_env": "WEBHOOK", "all_clear_seconds": 0}
SAID = "my-own-words"


class Webhook:
    def __init__(self):
        self.app, self.texts, self.tries, self.status, self.headers = FastAPI(), [], 0, 200, {}

        @self.app.post(f"/hooks/{SECRET}")
        async def take(request: Request):
            self.tries += 1
            body = await request.json()
            assert request.headers["content-type"] == "application/json" and list(body) == ["text"]
            if self.status == 200:
                self.texts.append(body["text"])
            return Response(str(request.url), self.status, self.headers)

    @property
    def lines(self):
        """Each as its heading's first word, and its sentence."""
        return [
            (line.split()[0], line.partition(" UTC: ")[2])
            for text in self.texts
            for line in text.splitlines()
        ]


@pytest.fixture
def hook(cleanup, monkeypatch):
    hook = Webhook()
    hook.address = f"{cleanup.enter_context(serving(hook.app))}/hooks/{SECRET}"
    monkeypatch.setenv("WEBHOOK", hook.address)
    return hook


@pytest.fixture
def arena(make_arena, hook):
    return make_arena(alerts=ALERTS)


def check(arena):
    assert run_job(arena, alerts_job(arena))


def change(arena, table, **values):
    with arena.db.write() as session:
        session.execute(update(table).values(**values))


def fail(arena, job):
    with pytest.raises(KeyError):
        run_job(arena, Job(job, 1, lambda _: {}[SAID]))


def battle(client):
    finish(client, start(client, SAID, models=[AURORA["name"], BIRCH["name"]]))


def test_with_two_workers_an_outage_sends_one_alert_and_one_all_clear(
    arena, url, connect, fake, command, hook
):
    command.environment["WEBHOOK"] = hook.address
    command.configure(config_for(fake.base_url, alerts=ALERTS | {"check_seconds": 0.1}))
    workers = [command.start("worker"), command.start("worker")]
    log = command.folder / "log"
    wait_for(lambda: log.read_text().count("Running the periodic jobs") == 2, 120)

    def after_many_checks():
        seen = set()
        while len(seen) < 5:
            with arena.db.read() as session:
                seen.add(session.scalar(select(JobRun.finished_at).filter_by(name="alerts")))
            time.sleep(0.02)
        return hook.lines

    client = connect(url, headers=AS_ADMIN)
    fake.script("birch-9b", fail=Failure(503, f"Cannot answer {SAID}"))
    battle(client), battle(client)  # each tries a model twice
    wait_for(lambda: hook.texts)
    battle(client)
    [began] = after_many_checks()
    assert began[0] == "Alert" and began[1].startswith("`Birch 9B` is resting after") and SAID not in began[1]
    fake.scripts.clear()
    battle(client)
    wait_for(lambda: len(hook.texts) > 1)
    assert after_many_checks() == [
        began,
        ("All", "`Birch 9B` answers again, or an admin has paused, retired or resumed it."),
    ]
    assert [worker.poll() for worker in workers] == [None, None] and SECRET not in log.read_text()


@sqlite_only
def test_a_refused_key_is_one_alert_however_the_model_rests_and_carries_no_text(
    arena, url, connect, fake, hook
):
    fake.script("birch-9b", fail=Failure(401, f"No key for {SAID}"))
    for _ in range(4):
        battle(connect(url, headers=AS_ADMIN))
        check(arena)
    fake.script("birch-9b", fail=Failure(503, SAID))
    battle(connect(url, headers=AS_ADMIN))
    with arena.db.write() as session:  # the rest is over, but the model has not answered
        session.execute(update(Model).filter_by(name=BIRCH["name"]).values(resting_until=now()))
    check(arena)
    assert hook.lines == [("Alert", "The provider of `Birch 9B` refuses its key.")]


@sqlite_only
def test_a_cap_is_told_of_when_near_when_reached_and_when_the_day_ends(
    make_arena, serve, connect, fake, hook
):
    priced = {"prices": {"input": 0, "output": 1000}}
    fake.default = Script(usage=(10, 1000))
    models = [AURORA | priced | {"daily_cap": 3}, BIRCH | priced]
    arena = make_arena(
        models=models, limits={"enabled": False, "daily_cap": 8}, alerts=ALERTS | {"cap_share": 0.6}
    )
    client, told = connect(serve(arena), headers=AS_ADMIN), []
    for _ in range(3):
        battle(client), check(arena), check(arena)
        told.append(len(hook.lines))
    change(arena, Call, created_at=now() - timedelta(days=1))
    check(arena)
    assert told == [0, 1, 3]
    assert [said for _, said in hook.lines] == [
        "`Aurora 70B` has spent 60% or more of its daily cap of 3.",
        "`Aurora 70B` has spent its daily cap of 3. It is out until midnight UTC.",
        "The arena has spent 60% or more of its daily cap of 8.",
        "The arena is well within its daily cap again.",
        "`Aurora 70B` is well within its daily cap again, or is out of battles.",
    ]


@sqlite_only
def test_the_audits_findings_are_told_and_so_is_their_end(arena, hook):
    votes = Crowd(1, models=6).honest(300, 900).fans(100, 1, 4, time=START + MONTH + np.arange(100)).votes()
    store_live(arena, replace(votes, time=votes.time - votes.time.max() + time.time()))
    ids = add_votes(arena, "P", "Q", "ab" * 15)
    with arena.db.write() as session:
        session.add_all(Exclusion(vote_id=vote_id, reason="named_itself") for vote_id in ids)
    audit(arena), check(arena), check(arena)
    assert [sum(words in said for _, said in hook.lines) for words in ("`Model 04`", "votes count")] == [1, 1]
    change(arena, Source, active=False)
    audit(arena), check(arena), check(arena)
    assert hook.lines[2:] == [
        ("All", "The share of votes that count no longer stands out."),
        ("All", "The audit no longer points to `Model 04`."),
    ]


@sqlite_only
def test_a_missing_key_is_told_of_without_the_name_of_its_variable(make_arena, fake, hook, monkeypatch):
    providers = config_for(fake.base_url)["providers"]
    providers["maker"] = providers["gateway"] | {"api_key_env": "WOODWORKS_KEY"}
    arena = make_arena(providers=providers, models=[AURORA, BIRCH | {"provider": "maker"}], alerts=ALERTS)
    check(arena), check(arena)
    monkeypatch.setenv("WOODWORKS_KEY", "a key")
    check(arena)
    assert [said for _, said in hook.lines] == [
        "No battle can start: it takes two models that can answer.",
        "`Birch 9B` cannot answer. The worker's environment has no usable key for it.",
        "Battles can start again.",
        "`Birch 9B` answers again, or an admin has paused, retired or resumed it.",
    ]


@sqlite_only
def test_an_alias_of_a_model_on_trial_goes_by_the_code_name(make_arena, hook):
    arena = make_arena(models=[AURORA, BIRCH, CEDAR | {"code_name": "mystery"}], alerts=ALERTS)
    with arena.db.write() as session:
        versions = {each.label: each for each in session.scalars(select(ModelVersion))}
        versions[BIRCH["name"]].rated_as_id = versions[CEDAR["name"]].id
        session.execute(
            update(Model).filter_by(name=BIRCH["name"]).values(failures_in_a_row=3, resting_until=now())
        )
    check(arena)
    assert [said.split()[0] for _, said in hook.lines] == ["`mystery`"]


@sqlite_only
def test_a_fault_that_comes_and_goes_is_one_alert(make_arena, hook):
    arena = make_arena(alerts={"webhook_env": "WEBHOOK"}, server={"public_url": "https://arena.example.com"})
    for _ in range(3):
        fail(arena, "refit"), check(arena)
        run_job(arena, Job("refit", 1, lambda _: None)), check(arena)
    began = ("Alert", "The last run of the job “refit” failed. https://arena.example.com/admin#refit")
    assert hook.lines == [began]
    change(arena, OpenAlert, gone_since=now() - timedelta(seconds=301))
    check(arena), check(arena)
    assert hook.lines == [began, ("All", "The job “refit” runs again.")]


@pytest.mark.parametrize("status", [429, 302])
def test_what_the_webhook_does_not_take_waits_in_order(arena, hook, admin, caplog, status):
    hook.status, hook.headers = status, {"retry-after": "120", "location": hook.address}
    fail(arena, "refit"), check(arena)
    run_job(arena, Job("refit", 1, lambda _: None)), check(arena)
    with arena.db.read() as session:
        assert session.scalar(select(AlertMessage.retry_at).order_by(AlertMessage.id)) > now() + timedelta(
            seconds=60
        )
    page = admin.get("/admin").text
    assert hook.tries == 1 and f"2 messages waiting, because it answered with status {status}" in page
    assert "took no message" in caplog.text and SECRET not in page + caplog.text
    hook.status = 200
    change(arena, AlertMessage, retry_at=now())
    check(arena), check(arena)
    assert [heading for heading, _ in hook.lines] == ["Alert", "All"]
    assert "waiting" not in admin.get("/admin").text


@sqlite_only
def test_names_stay_text_and_many_alerts_are_cut_into_posts_that_fit(make_arena, hook):
    hostile = "<!channel> @everyone `*x*` [a](b) & " + "\N{GRINNING FACE}" * 150
    models = [BIRCH | {"name": f"{number} {hostile}"} for number in range(9)] + [
        CEDAR | {"code_name": "mystery"}
    ]
    arena = make_arena(models=models, site={"name": "@here <b>"}, alerts=ALERTS)
    change(arena, Model, failures_in_a_row=3, resting_until=now())
    for _ in range(5):
        check(arena)
    assert len(hook.lines) == 10 and len(hook.texts) > 1
    assert max(len(text.encode("utf-16-le")) // 2 for text in hook.texts) <= MAX_CHARACTERS
    for line in "\n".join(hook.texts).splitlines():
        assert not set("<>&@") & set(line) and line.count("`") == 4
        assert not set("*[") & set("".join(line.split("`")[::2]))
    assert "`mystery`" in str(hook.texts) and "Cedar" not in str(hook.texts)


@sqlite_only
def test_doctor_sends_a_test_only_when_asked_and_never_shows_the_address(command, fake, hook):
    def doctor(*flags, address=hook.address):
        command.environment["WEBHOOK"] = address
        done = command("doctor", "--no-models", "--format", "json", *flags, check=False)
        assert SECRET not in done.stdout + done.stderr
        return [
            (each["status"], each["detail"])
            for each in json.loads(done.stdout)["checks"]
            if each["check"] == "alerts"
        ]

    assert (doctor(), doctor("--test-alert")) == ([], [("failed", "No webhook is set.")])
    command.configure(config_for(fake.base_url, alerts=ALERTS))
    assert (doctor()[0][0], hook.tries) == ("ok", 0)
    assert doctor("--test-alert") == [("ok", "The webhook took a test.")]
    assert len(hook.texts) == 1 and "This is a test" in hook.texts[0]
    hook.status = 404
    assert "status 404" in doctor("--test-alert")[0][1]
    for address in ("", SECRET, f"http://[{SECRET}"):
        assert "WEBHOOK holds no http or https address" in doctor(address=address)[0][1]
    assert "cannot be reached" in doctor("--test-alert", address=f"http://127.0.0.1:port/{SECRET}")[0][1]
    command.configure(config_for(fake.base_url, alerts={"webhook_env": hook.address}))
    refused = command("doctor", "--no-models", check=False).stdout
    assert "name of an environment variable" in " ".join(refused.split()) and SECRET not in refused
