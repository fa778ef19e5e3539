"""For each route that takes a form: how to reach the form, what to type, and what may happen meanwhile.

`tests/web/test_every_form.py` runs these, and fails for a route that has none.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import httpx
from sqlalchemy import select

from app.auth import accounts
from app.catalog.manage import current_version, editing
from app.context import Arena
from app.exports.exporter import ExportOptions
from app.exports.tokens import create_token
from app.jobs.tasks import running
from app.releases.builder import About
from app.releases.publishing import keep_release
from app.studies import scores
from app.studies.runs.answering import Answering
from app.studies.runs.runner import run_work
from app.texts import Battle
from app.votes import VoteTopics
from tests.support.admins import ADMIN_NAME, admin_session, sign_in_client
from tests.support.datasets import cut_off_release, load, numbered, stored_task
from tests.support.fake_provider import Failure, FakeProvider, Gate
from tests.support.forms import open_form
from tests.support.stored_battles import add_battles
from tests.support.stored_votes import add_votes
from tests.support.studies import (
    MODELS,
    cast_votes,
    grade_study,
    invitation_token,
    keyed_study,
    make_study,
    paid_token,
    rubric_study,
    scripted_grader,
    uploaded_study,
)
from tests.support.topics import voted
from tests.support.voting import API, finish, play, start
from tests.support.waiting import wait_for

PASSWORD = "correct horse battery"
NEW_PASSWORD = {"password": "another long password", "again": "another long password"}
ADMINS, PILOT, RELEASES = "/admin/admins", "/admin/studies/pilot", "/admin/data/releases"
VOTES_FILE = {"file": ("votes.csv", b"model_a,model_b,winner\nP,Q,tie\n")}
CASES = []


@dataclass
class World:
    arena: Arena
    fake: FakeProvider
    # One browser, with all its tabs. For a route of the console it is an admin's.
    client: httpx.Client
    folder: object
    in_background: Callable


@dataclass
class Case:
    """The form is opened in two tabs. One sends it twice; the other, stale by then, sends it last."""

    page: str
    # The end of the form's address, where that is not the page's, and fields that tell it from others.
    ending: str | None = None
    having: dict = field(default_factory=dict)
    typed: dict = field(default_factory=dict)
    files: dict | None = None
    # What the stale tab types differently, and what else happens before it is sent.
    stale: dict = field(default_factory=dict)
    meanwhile: Callable = lambda: None
    # "changes": a stale form must store nothing. "adds": it may add rows, but must leave the others alone.
    # "cookie": the form stores nothing at all.
    effect: str = "changes"
    # Lets go of work that the case has held up, or waits for work to begin.
    after_sending: Callable = lambda: None


def case(route, **options):
    def register(prepare):
        name = "-".join([prepare.__name__, *map(str, options.values())])
        CASES.append((name, route, partial(prepare, **options)))
        return prepare

    return register


# Voters


def answered(world):
    battle = start(world.client)
    finish(world.client, battle)
    return battle


def follow_up(world, battle, wait=True):
    world.client.post(f"{API}/{battle}/turns", json={"prompt": "And then?"}).raise_for_status()
    if wait:
        finish(world.client, battle)


@case("/battles")
def first_prompt(world):
    return Case("/", "/battles", typed={"prompt": "Why?"}, stale={"prompt": "How?"}, effect="adds")


@case("/battles/{id}/turns")
def next_prompt(world):
    return Case(f"/battles/{answered(world)}", "/turns", typed={"prompt": "More."}, stale={"prompt": "Less."})


@case("/battles/{id}/retry")
def retry(world):
    world.fake.default.fail = Failure(400)
    battle = answered(world)
    world.fake.default.fail = None
    return Case(f"/battles/{battle}", "/retry")


@case("/battles/{id}/stop")
def stop(world):
    battle = answered(world)

    def hold_a_turn():
        asked = len(world.fake.requests)
        follow_up(world, battle, wait=False)
        wait_for(lambda: len(world.fake.requests) == asked + 2)

    world.fake.default.gate = Gate()
    hold_a_turn()
    return Case(f"/battles/{battle}", "/stop", meanwhile=hold_a_turn)


@case("/battles/{id}/skip")
def skip(world):
    return Case(f"/battles/{answered(world)}", "/skip")


@case("/battles/{id}/vote")
def vote(world):
    return Case(f"/battles/{answered(world)}", "/vote", typed={"winner": "model_a"}, stale={"winner": "tie"})


@case("/battles/{id}/feedback")
def feedback(world):
    battle, _ = play(world.client)
    return Case(f"/battles/{battle}", "/feedback", typed={"comment": "Clear."}, stale={"comment": ""})


@case("/terms")
def accept_terms(world):
    return Case("/terms", typed={"terms": "1"})


@case("/me/privacy")
def opt_out(world):
    answered(world)
    return Case("/me", "/privacy", typed={"private": "true"}, stale={"private": None})


@case("/me/erase")
def erase(world):
    answered(world)
    return Case("/me", "/erase", meanwhile=lambda: answered(world))


# A study's voters, and researchers


def invited(world):
    uploaded_study(world.arena)
    return f"/studies/{invitation_token(world.arena)}"


@case("/studies/{token}/next")
def begin_study(world):
    return Case(invited(world), "/next")


@case("/studies/{token}/pairs/{showing_id}")
def vote_in_study(world):
    page = invited(world)
    open_form(world.client, page, "/next").send(world.client)
    action = open_form(world.client, page, "").action
    return Case(page, action, typed={"winner": "model_a"}, stale={"winner": "model_b"})


def researchers_token(world):
    with world.arena.db.write() as session:
        return create_token(session, "Lab", reads_texts=False, by="grace")[1]


@case("/data/unlock")
def unlock(world):
    return Case("/data", "/unlock", typed={"token": researchers_token(world)})


@case("/data/lock")
def lock(world):
    world.client.post("/data/unlock", data={"token": researchers_token(world)})
    return Case("/data", "/lock", effect="cookie")


# Signing in, and admins


@case("/sign-in")
def sign_in(world):
    accounts.set_password(world.arena, ADMIN_NAME, PASSWORD, by="test", new=True)
    return Case("/sign-in", typed={"name": ADMIN_NAME, "password": PASSWORD})


@case("/sign-in/link/{token}")
def use_link(world):
    link = accounts.make_link(world.arena, "grace", by="test")
    return Case(link, typed=NEW_PASSWORD, stale={"password": PASSWORD, "again": PASSWORD})


@case("/sign-out")
def sign_out(world):
    signing_in = partial(sign_in_browser, world)
    signing_in()
    return Case("/sign-out", meanwhile=signing_in)


def sign_in_browser(world):
    del sign_in_client(world.arena, world.client).headers["x-csrf-token"]


@case("/admin/admins/password")
def change_password(world):
    accounts.set_password(world.arena, ADMIN_NAME, PASSWORD, by="test", new=False)
    sign_in_browser(world)
    return Case(ADMINS, "/password", typed={"old": PASSWORD} | NEW_PASSWORD)


@case("/admin/admins/link")
def invite_admin(world):
    return Case(ADMINS, "/link", typed={"name": "eve"})


@case("/admin/admins/link")
def reset_password(world):
    admin_session(world.arena, "grace")
    return Case(ADMINS, "/link", {"name": "grace"})


@case("/admin/admins/role")
def change_of_role(world):
    admin_session(world.arena, "bob")
    return Case(ADMINS, "/role", {"name": "bob"}, typed={"role": "viewer"}, stale={"role": "analyst"})


@case("/admin/admins/withdraw")
def withdraw_link(world):
    invite = partial(accounts.make_link, world.arena, "eve", by="test")
    invite()
    return Case(ADMINS, "/withdraw", meanwhile=invite)


@case("/admin/admins/remove")
def remove_admin(world):
    add = partial(admin_session, world.arena, "grace")
    add()
    return Case(ADMINS, "/remove", meanwhile=add)


@case("/admin/admins/grants")
def revoke_grants(world):
    researchers_token(world)
    return Case(f"{ADMINS}/grants?name=grace", "/grants", meanwhile=lambda: researchers_token(world))


# Models


def edit(world, change):
    with editing(world.arena, by="grace") as editor:
        change(editor, editor.model("Dune"))


def dune(world, change=lambda editor, model: None):
    with editing(world.arena, by="grace") as editor:
        model = editor.add({"name": "Dune", "provider": "gateway", "model": "dune"})
        change(editor, model)
    return f"/admin/models/{model.id}"


def alias_to(label):
    return lambda editor, model: editor.alias(editor.version("Dune"), editor.version(label))


@case("/admin/models/new")
def add_model(world):
    return Case("/admin/models/new", typed={"name": "Dune", "model": "dune"}, stale={"model": "other"})


@case("/admin/models/{model_id}/edit")
def edit_model(world):
    return Case(f"{dune(world)}/edit", typed={"system_prompt": "Be brief."}, stale={"system_prompt": ""})


@case("/admin/models/{model_id}/try")
def try_model(world):
    return Case(dune(world), "/try", effect="adds")


@case("/admin/models/{model_id}/{step}")
def weight(world):
    return Case(dune(world), "/weight", typed={"weight": "2"}, stale={"weight": "3"})


@case("/admin/models/{model_id}/{step}")
def trial(world):
    return Case(dune(world), "/trial", typed={"code_name": "Heron"}, stale={"code_name": "Egret"})


@case("/admin/models/{model_id}/{step}")
def alias(world):
    return Case(dune(world), "/alias", typed={"target": MODELS[0]}, stale={"target": MODELS[1]})


@case("/admin/models/{model_id}/{step}")
def unalias(world):
    page = dune(world, alias_to(MODELS[0]))
    return Case(page, "/unalias", meanwhile=lambda: edit(world, alias_to(MODELS[1])))


@case("/admin/models/{model_id}/{step}", step="pause")
@case("/admin/models/{model_id}/{step}", step="retire")
@case("/admin/models/{model_id}/{step}", step="resume")
@case("/admin/models/{model_id}/{step}", step="end-trial")
@case("/admin/models/{model_id}/{step}", step="accept-id")
def model_step(world, step):
    def pause(editor, model):
        editor.resume(model)
        editor.pause(model)

    def retire(editor, model):
        editor.retire(model)

    def on_trial(code_name):
        return lambda editor, model: editor.start_trial(model, code_name)

    def reporting(reported):
        def change(editor, model):
            version = current_version(editor.session, model)
            version.previous_reported_id, version.reported_id = "dune", reported

        return change

    before, later = {
        "pause": (lambda *_: None, retire),
        "retire": (lambda *_: None, pause),
        "resume": (pause, retire),
        "end-trial": (on_trial("Heron"), on_trial("Egret")),
        "accept-id": (reporting("dune-2"), reporting("dune-3")),
    }[step]
    return Case(dune(world, before), f"/{step}", meanwhile=lambda: edit(world, later))


# The overview, battles and integrity


@case("/admin/refit")
def refit(world):
    return Case("/admin", "/refit", effect="adds")


@case("/admin/integrity/audit")
def audit(world):
    return Case("/admin/integrity", "/audit", effect="adds")


@case("/admin/battles/{battle_id}")
def reveal(world):
    return Case(f"/admin/battles/{add_battles(world.arena, 'Why?')[0]}", effect="adds")


@case("/admin/integrity/voters/{pseudonym}")
def decide_on_voter(world):
    add_votes(world.arena, *MODELS, "a", voter="v_1")
    return Case("/admin/integrity/voters/v_1", typed={"decision": "exclude"}, stale={"decision": "clear"})


@case("/admin/integrity/votes/{vote_id}")
def restore_vote(world):
    [vote_id] = add_votes(world.arena, *MODELS, "a", voter="v_1")
    page, ending = "/admin/integrity/voters/v_1", f"/votes/{vote_id}"

    def leave_out():
        open_form(world.client, page, ending, decision="exclude").send(world.client)

    leave_out()
    return Case(page, ending, meanwhile=leave_out)


COHORTS = "/admin/integrity/cohorts"


@case(COHORTS)
def leave_out_cohort(world):
    add_votes(world.arena, *MODELS, "a", voter="v_1")
    return Case(f"{COHORTS}?most_votes=2", "/cohorts")


@case(COHORTS + "/{cohort_id}/restore")
def restore_cohort(world):
    form = leave_out_cohort(world)
    open_form(world.client, form.page, form.ending).send(world.client)
    return Case(COHORTS, "/restore")


# Studies


def wait_for_a_call(world):
    """On a busy machine, the reply can come before the run's process has started."""
    wait_for(lambda: world.fake.requests, seconds=90)


@case("/admin/studies")
def new_study(world):
    files = {"prompts": ("prompts.csv", b"prompt\nWhy?\n")}
    return Case("/admin/studies/new", "/studies", typed={"name": "pilot", "models": MODELS}, files=files)


@case("/admin/studies/{name}/add")
def add_to_study(world):
    uploaded_study(world.arena, prompts=1)
    return Case(f"{PILOT}/add", typed={"models": MODELS[:1]})


@case("/admin/studies/new/battles")
def new_study_from_battles(world):
    play(world.client)
    return Case("/admin/studies/new/battles", typed={"name": "pilot"})


@case("/admin/studies/{name}/battles")
def add_battles_to_study(world):
    uploaded_study(world.arena, prompts=1)
    play(world.client)
    return Case(f"{PILOT}/battles")


@case("/admin/battles/{battle_id}/copy")
def add_battle_to_study(world):
    uploaded_study(world.arena, prompts=1)
    return Case(f"/admin/battles/{play(world.client)[0]}", "/copy")


@case("/admin/studies/{name}/answers")
def get_answers(world):
    make_study(world.arena, prompts=1, generate=False)
    return Case(PILOT, "/answers", after_sending=partial(wait_for_a_call, world))


@case("/admin/studies/{name}/judge")
def judge(world):
    uploaded_study(world.arena, prompts=1)
    return Case(f"{PILOT}/judge?judge={MODELS[0]}", "/judge", after_sending=partial(wait_for_a_call, world))


@case("/admin/studies/{name}/stop")
def stop_study(world):
    study = make_study(world.arena, prompts=1, generate=False)
    world.fake.default.gate = gate = Gate()
    world.in_background(run_work, world.arena, Answering(world.arena, study))
    wait_for(gate.reached.is_set)
    return Case(PILOT, "/stop", after_sending=gate.open)


@case("/admin/studies/{name}/invitations")
def invite_to_study(world):
    uploaded_study(world.arena)
    return Case(PILOT, "/invitations", effect="adds")


@case("/admin/studies/{name}/invitations/{number}/revoke")
def revoke_invitation(world):
    invited(world)
    return Case(PILOT, "/revoke")


def rated(world):
    uploaded_study(world.arena)
    cast_votes(world.arena, paid_token(world.arena, votes_each=1), "somebody", platform_id="first")
    return f"{PILOT}/raters"


@case("/admin/studies/{name}/raters/{pseudonym}")
def exclude_rater(world):
    return Case(rated(world), "", having={"decision": "exclude"}, stale={"decision": "restore"})


@case("/admin/studies/{name}/forget")
def erase_platform_ids(world):
    def another_comes():
        cast_votes(world.arena, paid_token(world.arena, votes_each=1), "another", platform_id="second")

    return Case(rated(world), "/forget", meanwhile=another_comes)


@case("/admin/topics/votes/{vote_id}")
def correct_topics(world):
    vote = voted(world.arena, "May I?")
    with world.arena.db.write() as session:
        session.add(VoteTopics(vote_id=vote, assigned="law|travel", revision=1))
        battle = session.scalar(select(Battle.id))
    return Case(
        f"/admin/battles/{battle}", f"/votes/{vote}", typed={"topics": "law"}, stale={"topics": "travel"}
    )


@case("/admin/studies/{name}/answers/{number}/tags")
def tag_answer(world):
    uploaded_study(world.arena, prompts=1)
    cast_votes(world.arena, invitation_token(world.arena), "somebody")
    return Case(f"{PILOT}/losses", "/tags", typed={"new": "rude"}, stale={"new": "too long"})


@case("/admin/studies/{name}/scores")
def score_study(world):
    keyed_study(world.arena)
    return Case(f"{PILOT}/scores", typed={"k": "1"}, stale={"k": ""})


@case("/admin/studies/{name}/probes")
def probe_study(world):
    make_study(world.arena, prompts=[{"prompt": "Two and two?", "answer": "4"}], models=MODELS[:1])
    world.fake.requests.clear()
    return Case(f"{PILOT}/probes", "/probes", after_sending=partial(wait_for_a_call, world))


@case("/admin/studies/{name}/keys/{number}")
def change_key(world):
    keyed_study(world.arena)
    return Case(f"{PILOT}/keys?prompt=1", "/keys/1", typed={"action": "drop"}, stale={"note": "Unclear"})


@case("/admin/studies/{name}/rubrics")
def grade_rubrics(world):
    scores.score_study(world.arena, rubric_study(world.arena), scores.ScoringOptions(), by="test")
    return Case(
        f"{PILOT}/rubrics?judge={MODELS[0]}", "/rubrics", after_sending=partial(wait_for_a_call, world)
    )


@case("/admin/studies/{name}/grades/{number}")
def grade_answer(world):
    world.fake.default.text = scripted_grader()
    grade_study(world.arena, rubric_study(world.arena), MODELS[0])
    return Case(f"{PILOT}/grades/1", typed={"met": "0"}, stale={"met": "1"})


@case("/admin/studies/{name}/publication")
def publish(world):
    uploaded_study(world.arena)
    return Case(PILOT, "/publication")


@case("/admin/studies/{name}/delete")
def delete_study(world):
    uploaded_study(world.arena)
    return Case(PILOT, "/delete", meanwhile=lambda: uploaded_study(world.arena))


# Data


@case("/admin/data/imports")
def upload(world):
    return Case("/admin/data", "/imports", files=VOTES_FILE, effect="adds")


@case("/admin/data/tasks/{task_id}/import", ending="import")
@case("/admin/data/tasks/{task_id}/discard", ending="discard")
def after_a_check(world, ending):
    checking = open_form(world.client, "/admin/data", "/imports").send(
        world.client, VOTES_FILE, dry_run="true"
    )
    page = checking.headers["location"]
    wait_for(lambda: "Import this" in world.client.get(page).text, seconds=90, every=0.2)
    return Case(page, f"/{ending}")


@case("/admin/data/tasks/{task_id}/stop")
def stop_task(world):
    first = ExitStack()
    undo = partial(stored_task, world.arena, "undo", {"import_id": 1}, subject="undo 1")
    run = first.enter_context(running(world.arena, undo()))
    run.task.result = {"message": "Votes removed: 0."}
    page = f"/admin/data/tasks/{run.task.id}"
    # The newer task is still starting, so nothing but a Stop would change its row.
    return Case(page, "/stop", after_sending=first.close, meanwhile=undo)


@case("/admin/data/tasks/{task_id}/again")
def start_task_again(world):
    add_votes(world.arena, *MODELS, "ab")
    return Case(cut_off_release(world.arena), "/again")


@case("/admin/data/imports/{import_id}/undo")
def undo_import(world):
    load(world.arena, numbered(world.folder / "votes.jsonl", [1]))
    return Case("/admin/data", "/undo")


@case("/admin/data/releases")
def make_release(world):
    add_votes(world.arena, *MODELS, "ab")
    return Case(RELEASES, effect="adds")


@case("/admin/data/releases/{name}/access", ending="access")
@case("/admin/data/releases/{name}/delete", ending="delete")
def change_release(world, ending):
    add_votes(world.arena, *MODELS, "ab")
    release = partial(keep_release, world.arena, ExportOptions(), About(), by="grace")
    release()
    return Case(RELEASES, f"/{ending}", meanwhile=release)


@case("/admin/data/tokens")
def make_token(world):
    return Case("/admin/data/tokens", typed={"name": "Lab"}, effect="adds")


@case("/admin/data/tokens/{token_id}/revoke")
def revoke_token(world):
    researchers_token(world)
    return Case("/admin/data/tokens", "/revoke")
