"""A console form that is sent twice acts once, and a stale one undoes nothing."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.admin import model_pages, receipts
from app.admin.studies import progress as study_pages
from app.admin.tables import FormReceipt
from app.catalog.manage import editing
from app.catalog.tables import Model
from app.db.schema import Base, now
from app.exports.tables import ResearcherToken
from app.jobs import Task, running, store_task
from app.studies.runs.runner import lock_name
from tests.support.admins import logged_actions
from tests.support.forms import form_in, forms_in, open_form, shown
from tests.support.studies import uploaded_study

TOKENS = "/admin/data/tokens"
sqlite_only = pytest.mark.only("sqlite")


def rows(arena, table):
    with arena.db.read() as session:
        return session.scalars(select(table)).all()


def token_in(response):
    return re.search(r"par_[\w-]+", response.text)[0]


def dune_now(arena):
    return next(model for model in rows(arena, Model) if model.name == "Dune")


@pytest.fixture
def dune(arena):
    """The address of a model that the console may change."""
    with editing(arena, by="grace") as editor:
        values = {"name": "Dune", "provider": "gateway", "model": "dune", "system_prompt": "One.\nTwo."}
        return f"/admin/models/{editor.add(values).id}"


@pytest.fixture
def elsewhere(admin, make_arena, serve, connect):
    """The same browser, served by another process."""
    return connect(serve(make_arena()), cookies=admin.cookies)


def test_reloading_the_page_of_a_new_token_shows_that_token_and_stores_it_nowhere(arena, admin):
    form = open_form(admin, TOKENS)
    first, second = form.send(admin, name="Lab"), form.send(admin, name="Lab")
    assert token_in(first) == token_in(second)
    assert len(rows(arena, ResearcherToken)) == 1
    with arena.db.read() as session:
        stored = repr([session.execute(select(table)).all() for table in Base.metadata.tables.values()])
    assert token_in(first) not in stored
    assert form.fields["form_key"] not in stored


def test_one_form_sent_to_two_processes_at_once_acts_once(arena, admin, elsewhere):
    form = open_form(admin, TOKENS)
    elsewhere.cookies = admin.cookies
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda client: form.send(client, name="Lab"), [admin, elsewhere] * 3))
    assert len({token_in(reply) for reply in replies}) == 1
    assert len(rows(arena, ResearcherToken)) == 1


@sqlite_only
def test_a_form_that_is_filled_in_anew_after_going_back_acts_again(arena, admin):
    form = open_form(admin, TOKENS)
    assert token_in(form.send(admin, name="Lab")) != token_in(form.send(admin, name="Press"))
    assert [token.name for token in rows(arena, ResearcherToken)] == ["Lab", "Press"]


@sqlite_only
def test_a_refused_form_can_be_sent_again_once_the_cause_is_gone(arena, admin, dune):
    with editing(arena, by="grace") as editor:
        editor.start_trial(editor.model("Birch 9B"), "Heron")
    form = open_form(admin, dune, "/trial")
    assert "Heron" in shown(admin, form.send(admin, code_name="Heron"))
    assert dune_now(arena).code_name is None
    with editing(arena, by="grace") as editor:
        editor.end_trial(editor.model("Birch 9B"))
    form.send(admin, code_name="Heron")
    assert dune_now(arena).code_name == "Heron"


@sqlite_only
def test_a_form_that_crashed_is_not_run_again(arena, admin, dune, monkeypatch):
    form = open_form(admin, dune, "/weight")
    admin.headers["connection"] = "close"  # the server drops the connection after a crash
    with monkeypatch.context() as patch:
        patch.setattr(model_pages, "_back", lambda *_: 1 / 0)
        assert form.send(admin, weight="3").status_code == 500
    assert "was sent before" in shown(admin, form.send(admin, weight="3"))
    assert dune_now(arena).weight == 3


@sqlite_only
def test_an_old_reply_is_not_passed_off_as_news(arena, admin, dune):
    pause, token = open_form(admin, dune, "/pause"), open_form(admin, TOKENS)
    pause.send(admin)
    token.send(admin, name="Lab")
    open_form(admin, dune, "/resume").send(admin)
    assert "nothing was done again. The answer then was: Dune is paused." in shown(admin, pause.send(admin))
    assert "nothing was done again" in token.send(admin, name="Lab").text
    assert not dune_now(arena).paused


def test_a_reply_expires_before_its_receipt_does(arena, admin):
    form = open_form(admin, TOKENS)
    form.send(admin, name="Lab")

    def age(**by):
        with arena.db.write() as session:
            then = now() - timedelta(**by)
            session.execute(update(FormReceipt).values(created_at=then, finished_at=then))
        receipts.expire(arena)

    age(minutes=11)
    again = shown(admin, form.send(admin, name="Lab"))
    assert "was sent before" in again
    assert "par_" not in again
    assert len(rows(arena, ResearcherToken)) == 1
    age(hours=arena.config.sign_in.admin_hours + 1)
    assert rows(arena, FormReceipt) == []


def test_two_edits_of_different_fields_of_a_model_are_both_kept(arena, admin, dune):
    first, second = (open_form(admin, f"{dune}/edit") for _ in range(2))
    first.send(admin, system_prompt="Be brief.", opens_in_reasoning="true")
    assert "kept: system_prompt" in shown(admin, second.send(admin, organization="Sand"))
    saved = dune_now(arena)
    assert (saved.definition["system_prompt"], saved.organization) == ("Be brief.", "Sand")
    assert saved.definition["opens_in_reasoning"]


@sqlite_only
def test_two_edits_of_one_field_are_shown_side_by_side_and_nothing_typed_is_lost(arena, admin, dune):
    first, second = (open_form(admin, f"{dune}/edit") for _ in range(2))
    first.send(admin, system_prompt="Be brief.", license="MIT")
    refused = second.send(admin, system_prompt="Be <kind>.\nAlways.", organization="Sand")
    assert refused.status_code == 409
    assert "Be brief." in refused.text
    assert "Be &lt;kind&gt;." in refused.text
    assert dune_now(arena).definition["system_prompt"] == "Be brief."
    form_in(refused, "/edit").send(admin)
    saved = dune_now(arena)
    assert saved.definition["system_prompt"].splitlines() == ["Be <kind>.", "Always."]
    assert (saved.organization, saved.license) == ("Sand", "MIT")


@sqlite_only
def test_a_commands_change_makes_a_form_stale_and_an_unrelated_change_does_not(arena, admin, dune):
    weight, pause = open_form(admin, dune, "/weight"), open_form(admin, dune, "/pause")
    with editing(arena, by="command line") as editor:
        editor.set_weight(editor.model("Dune"), 5)
        editor.pause(editor.model("Birch 9B"))
    assert weight.send(admin, weight="2").status_code == 409
    assert pause.send(admin).status_code == 303
    assert (dune_now(arena).weight, dune_now(arena).paused) == (5, True)


def test_of_two_forms_of_one_version_that_are_sent_at_once_one_acts(arena, admin, elsewhere, dune):
    forms = [open_form(admin, dune, "/weight") for _ in range(4)]
    elsewhere.cookies, together = admin.cookies, threading.Barrier(4)

    def send(number):
        together.wait()
        return forms[number].send((admin, elsewhere)[number % 2], weight=str(number + 2)).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(send, range(4)))
    assert sorted(statuses) == [303, 409, 409, 409]
    assert dune_now(arena).weight == statuses.index(303) + 2


@sqlite_only
def test_a_change_while_a_page_is_being_drawn_is_not_overwritten(arena, admin, dune, monkeypatch):
    load = model_pages._load

    def load_then_change(*arguments):
        model = load(*arguments)
        with editing(arena, by="grace") as editor:
            editor.edit(editor.model("Dune"), {"system_prompt": "Newer."})
        return model

    monkeypatch.setattr(model_pages, "_load", load_then_change)
    open_form(admin, f"{dune}/edit").send(admin, organization="Sand")
    assert dune_now(arena).definition["system_prompt"] == "Newer."


@sqlite_only
def test_a_refusal_on_a_page_that_a_form_returned_leads_to_a_page_that_exists(arena, admin, dune):
    stale = open_form(admin, dune, "/weight")
    open_form(admin, dune, "/weight").send(admin, weight="2")
    refused = form_in(stale.send(admin, weight="5000"), "/weight").send(admin)
    assert refused.headers["location"] == dune
    assert "A weight is a number" in shown(admin, refused)


@sqlite_only
def test_the_controls_of_a_model_work_after_it_has_been_tried(arena, admin, dune):
    before = [form.action for form in forms_in(admin.get(dune))]
    tried = open_form(admin, dune, "/try").send(admin)
    assert [form.action for form in forms_in(tried)] == before
    form_in(tried, "/pause").send(admin)
    assert logged_actions(arena)[-1][1] == "Paused a model"


@sqlite_only
def test_a_version_is_ignored_on_a_form_that_rests_on_nothing(admin):
    assert open_form(admin, "/sign-out").send(admin, form_version="state=0").status_code == 303


@sqlite_only
def test_a_run_can_be_stopped_while_another_studys_form_is_at_work(arena, admin, monkeypatch):
    study = uploaded_study(arena, prompts=1)
    uploaded_study(arena, name="old", prompts=1)
    deleting, stopped = threading.Event(), threading.Event()
    # Deleting waits for a refit, and for an import.
    monkeypatch.setattr(study_pages, "delete_study", lambda *_, by: (deleting.set(), stopped.wait(60)))
    store_task(arena, task := Task(kind="study", subject=lock_name(study), created_by="test"), None)
    with running(arena, task) as run, ThreadPoolExecutor() as pool:
        stop = open_form(admin, "/admin/studies/pilot", "/stop")
        pool.submit(open_form(admin, "/admin/studies/old", "/delete").send, admin)
        assert deleting.wait(30)
        try:
            assert pool.submit(stop.send, admin).result(20).status_code == 303
        finally:
            stopped.set()
        run.save()
        assert task.stopped_by == "ada"


@sqlite_only
def test_sending_an_edit_anyway_keeps_a_tick_that_was_taken_away_elsewhere(arena, admin, dune):
    open_form(admin, f"{dune}/edit").send(admin, opens_in_reasoning="true")
    first, second = (open_form(admin, f"{dune}/edit") for _ in range(2))
    first.send(admin, system_prompt="Be brief.", opens_in_reasoning=None)
    form_in(second.send(admin, system_prompt="Be kind."), "/edit").send(admin)
    saved = dune_now(arena).definition
    assert (saved["system_prompt"], bool(saved.get("opens_in_reasoning"))) == ("Be kind.", False)
