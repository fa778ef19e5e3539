"""Each role reaches only its own. The walks are over the application's routes, so a new one is covered."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from app.admin.frame import console_router
from app.admin.rights import NEEDS, listed_role, may
from app.auth import ROLES, Member, accounts
from app.auth.tables import Account, SignIn
from app.errors import Conflict, Forbidden
from app.exports.exporter import ExportOptions
from app.integrity.audit_run import audit
from app.jobs.runs import Job, run_job
from app.leaderboard.fitting.job import refit
from app.main import create_app, jobs
from app.releases.builder import About
from app.releases.publishing import keep_release
from app.studies.scores import ScoringOptions, score_study
from app.texts import Attachment
from app.voters import Voter
from tests.support import datasets, studies
from tests.support.admins import BROWSER, admin_session, logged_actions, sign_in_client, submit
from tests.support.arenas import AS_ADMIN, AURORA, BIRCH, CEDAR, serving
from tests.support.attachments import upload
from tests.support.fake_provider import Failure, Script
from tests.support.voting import API, finish, play, start, vote

pytestmark = [pytest.mark.only("sqlite"), pytest.mark.usefixtures("cheap_hashes")]
PASSWORD = "a long enough password"
NEW = {"password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def signed_in(arena, url, connect):
    """`signed_in("viewer")` is the client of an account with that role, named for it."""
    return lambda role, name=None: sign_in_client(arena, connect(url), name or role, role)


def console_routes(app):
    return {
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        if (route.path or "").startswith("/admin")
        for method in route.methods
    }


def without_a_role(app):
    return sorted(route for route in console_routes(app) if listed_role(*route) is None)


def is_refused(client, method, address):
    reply = client.request(method, address, data={"text": "unreadable", "password": "differs"})
    assert reply.status_code not in (401, 500), (method, address)
    return reply.status_code == 403 and reply.json()["code"] == "role_too_low"


def reached(client, app):
    """Each parameter names nothing and each form is faulty, so a request that is let in does no work."""
    return {
        (method, path)
        for method, path in console_routes(app)
        if not is_refused(client, method, re.sub(r"\{[^}]*\}", "99", path))
    }


def test_every_route_of_the_console_has_a_role_and_no_role_is_for_a_route_that_is_gone(app):
    assert without_a_role(app) == [], "Give these a line in app/admin/rights.py."
    listed = {(method, f"/admin{path}") for path in NEEDS for method in ("GET", "POST")}
    assert {route for route in listed if listed_role(*route)} == console_routes(app)


def test_a_page_offers_a_control_to_the_roles_that_its_route_lets_in(app):
    for (method, path), role in product(console_routes(app), ROLES):
        offered = may(Member("someone", role), re.sub(r"\{[^}]*\}", "99", path) + "?page=2#top", method)
        assert offered == (ROLES.index(role) >= ROLES.index(listed_role(method, path))), (method, path, role)


def test_a_route_with_no_role_is_found_and_is_for_admins_alone(app, signed_in):
    router = console_router("/studies")
    router.get("/{name}/careless")(lambda name: name)
    app.include_router(router)
    assert ("GET", "/admin/studies/{name}/careless") in without_a_role(app)
    assert [signed_in(role).get("/admin/studies/x/careless").status_code for role in ROLES] == [403, 403, 200]


def test_each_role_reaches_only_its_own_routes(arena, app, signed_in):
    viewer, analyst = reached(signed_in("viewer"), app), reached(signed_in("analyst"), app)
    assert logged_actions(arena) == []
    assert viewer < analyst < reached(signed_in("admin"), app) == console_routes(app)
    assert viewer == {route for route in console_routes(app) if listed_role(*route) == "viewer"}
    assert analyst - viewer == {route for route in console_routes(app) if listed_role(*route) == "analyst"}

    # What the roles promise, whatever the table says.
    assert {path for method, path in viewer if method != "GET"} == {"/admin/admins/password"}
    assert {("GET", "/admin"), ("GET", "/admin/studies/{name}/report")} < viewer
    assert {route for route in console_routes(app) if route[1].startswith("/admin/studies")} < analyst
    for method, path in analyst - viewer:
        assert re.match("/admin/(studies|data/releases$|data/tasks)", path), (method, path)
    assert not [
        path for _, path in analyst if re.match("/admin/(battles|log|data/tokens|data/imports)", path)
    ]


SAID, PLATFORM_ID, FINISH_CODE = "my-own-words", "rater-5f3c", "code-c0ffee"


def fill(arena, fake, voter):
    """A voter's words go wherever they can: a judge, a provider and a failing job all repeat them."""
    file = upload(voter, SAID.encode(), "notes.txt")
    finish(voter, with_file := start(voter, SAID, attachments=[file]))
    vote(voter, with_file)
    for _ in range(3):
        play(voter, SAID)
    judge = studies.scripted_judge(lambda *shown: "A")
    fake.script("cedar-large", lambda messages: f"{studies.quoted(messages)[1]['prompt']} {judge(messages)}")
    studies.uploaded_study(arena, "pilot")
    studies.judge_study(arena, "pilot", CEDAR["name"])
    studies.judge_study(arena, "battles", CEDAR["name"], sample=1)
    fake.scripts.clear()
    fake.default = Script(fail=Failure(401, f"Flagged: {SAID}"))
    finish(voter, start(voter, SAID))
    studies.judge_study(arena, "battles", BIRCH["name"], sample=2)
    token = studies.paid_token(arena, platform=studies.Platform("PID", "", FINISH_CODE))
    studies.cast_votes(arena, token, "paid", platform_id=PLATFORM_ID)
    score_study(arena, studies.keyed_study(arena, "quiz"), ScoringOptions(), by="test")
    studies.make_study(arena, "unanswered", prompts=2, generate=False)
    refit(arena), audit(arena)
    keep_release(arena, ExportOptions(texts=False), About("First"), by="ada")
    for job in jobs(arena):
        with pytest.raises(KeyError):
            run_job(arena, Job(job.name, 1, lambda _: {}[SAID]))
    return token, with_file


def pages_of(client, app, values):
    """Every page of the console that the client gets, by address."""
    addresses = set()
    for method, path in console_routes(app):
        found = [path] if method == "GET" else []
        for name in re.findall(r"\{[^}]*\}", path):
            found = [each.replace(name, str(value)) for each in found for value in values.get(name, [1])]
        addresses.update(found)
    addresses |= {f"{each}?format=json" for each in addresses if re.search("/(report|compare|losses)$", each)}
    replies = {address: client.get(address) for address in sorted(addresses)}
    assert [address for address, reply in replies.items() if reply.status_code >= 500] == []
    return {address: reply.text for address, reply in replies.items() if reply.status_code == 200}


def test_no_page_shows_a_role_a_control_or_a_secret_that_is_not_its_own(make_arena, fake, cleanup, connect):
    arena = make_arena(models=[AURORA, BIRCH, CEDAR])
    url = cleanup.enter_context(serving(app := create_app(arena)))
    token, battle = fill(arena, fake, connect(url))
    upload_task = datasets.stored_task(arena, "undo", {"import_id": 1}, result={"message": SAID})
    with arena.db.read() as session:
        values = {
            "{name}": ["pilot", "quiz", "unanswered", "battles"],
            "{model_id}": [1, 2, 3],
            "{battle_id}": [battle],
            "{attachment_id}": session.scalars(select(Attachment.id)).all(),
            "{pseudonym}": session.scalars(select(Voter.pseudonym).limit(1)).all(),
            "{task_id}": [upload_task.id, datasets.cut_off_release(arena).rpartition("/")[2]],
        }
    secrets = {"viewer": set(), "analyst": {PLATFORM_ID, FINISH_CODE, token}}
    secrets["admin"] = secrets["analyst"] | {SAID}
    for role, own in secrets.items():
        client = sign_in_client(arena, connect(url), role, role)
        pages = pages_of(client, app, values)
        shown = {secret: [at for at, text in pages.items() if secret in text] for secret in secrets["admin"]}
        assert {secret for secret, where in shown.items() if where} == own, (role, shown)
        if role != "admin":
            assert f"/admin/data/tasks/{upload_task.id}" not in pages
            assert_controls_are_open(client, pages, app, role)


def assert_controls_are_open(client, pages, app, role):
    controls = {
        ("POST" if 'method="post"' in tag else "GET", html.unescape(address)): page
        for page, text in pages.items()
        for tag, address in re.findall(r'(<\w[^>]*?(?:href|action|hx-get)="(/admin[^"?#]*))', text)
    }
    assert len(controls) > 20
    routes = [route for route in iter_route_contexts(app.routes) if (route.path or "").startswith("/admin")]
    for (method, address), page in controls.items():
        route = next(r for r in routes if method in r.methods and r.path_regex.match(address))
        assert ROLES.index(listed_role(method, route.path)) <= ROLES.index(role), (page, method, address)


def test_a_browser_is_told_why_it_is_refused(signed_in):
    reply = signed_in("viewer").post("/admin/studies/x/stop", headers=BROWSER | {"referer": "/admin/studies"})
    assert reply.status_code == 403
    assert "This is for analysts and admins, and you are signed in as a viewer." in reply.text


def test_outside_the_console_each_role_gets_what_is_its_own(make_arena, serve, connect):
    arena = make_arena(ratings={"public": False}, battles={"named_mode": "admins"})
    url = serve(arena)
    play(connect(url), "Write to kim@example.com")
    refit(arena)
    release = keep_release(arena, ExportOptions(), About("First"), by="ada")
    named = {"prompt": "Why?", "models": [AURORA["name"], BIRCH["name"]]}
    least_role = {
        ("GET", "/leaderboard"): "viewer",
        ("GET", "/api/v1/leaderboard"): "viewer",
        ("GET", "/metrics"): "viewer",
        ("GET", "/side-by-side"): "analyst",
        ("POST", API): "analyst",
        ("GET", "/api/v1/export/votes.jsonl"): "analyst",
        ("GET", "/data/votes"): "analyst",
        ("GET", f"/api/v1/releases/{release.name}.zip"): "analyst",
        ("GET", "/api/v1/export/votes.jsonl?mask=false"): "admin",
        ("GET", "/data/votes?mask=false"): "admin",
    }
    clients = [connect(url), *(sign_in_client(arena, connect(url), role, role) for role in ROLES)]
    for (method, address), role in least_role.items():
        let_in = [
            c.request(method, address, json=named if method == "POST" else None).is_success for c in clients
        ]
        assert let_in == [place > ROLES.index(role) for place in range(4)], address
    assert clients[1].get("/api/v1/export/votes.jsonl").json()["code"] == "role_too_low"
    masked = clients[2].get("/api/v1/export/votes.jsonl").text
    assert "Write to" in masked and "kim@" not in masked


def test_a_change_of_role_holds_at_once_ends_links_and_is_logged(arena, url, connect, admin, signed_in):
    bob = signed_in("admin", "bob")
    link = re.search(r"/sign-in/link/[\w-]+", bob.post("/admin/admins/link", data={"name": "eve"}).text)[0]
    changed = admin.post("/admin/admins/role", data={"name": "Bob", "role": "viewer"}, follow_redirects=True)
    assert "bob is now a viewer. The links that they made for eve no longer work." in changed.text
    assert (bob.get("/admin").status_code, bob.get("/admin/studies/new").status_code) == (200, 403)
    assert connect(url).get(link).status_code == 404
    admin.post("/admin/admins/role", data={"name": "bob", "role": "analyst"})
    assert (bob.get("/admin/studies/new").status_code, bob.get("/admin/log").status_code) == (200, 403)
    assert [detail for _, action, detail in logged_actions(arena) if action == "Changed a role"] == [
        "bob, from admin to viewer",
        "bob, from viewer to analyst",
    ]
    for name, role, status in (("ada", "viewer", 409), ("bob", "owner", 422), ("nobody", "admin", 404)):
        assert admin.post("/admin/admins/role", data={"name": name, "role": role}).status_code == status


def test_an_invitation_gives_its_role_and_a_new_password_keeps_it(arena, url, connect, admin):
    def use_link(role):
        made = admin.post("/admin/admins/link", data={"name": "vera", "role": role})
        submit(client := connect(url), re.search(r"/sign-in/link/[\w-]+", made.text)[0], **NEW)
        return client

    assert "vera, a viewer" in use_link("viewer").get("/admin/account").text
    vera = use_link("admin")
    assert 'action="/admin/admins/password"' in vera.get("/admin/account").text
    changed = submit(vera, "/admin/account", "/admin/admins/password", old=PASSWORD, **NEW)
    assert "vera, a viewer" in vera.get(changed.headers["location"]).text
    assert ("vera", "Added an account", "vera, as viewer, with a link made by ada") in logged_actions(arena)


def test_the_last_admin_is_neither_demoted_nor_removed_from_among_others(arena, url, connect, command):
    command("admin", "add", "vera", "--role", "viewer", input=PASSWORD)
    first = accounts.first_link(arena)
    assert submit(connect(url), first, name="vera", **NEW).status_code == 409
    assert submit(connect(url), first, name="ada", **NEW).status_code == 303
    for arguments in (("role", "ada", "analyst"), ("remove", "ada")):
        assert "ada is the last admin" in command("admin", *arguments, check=False).stderr
    script = connect(url, headers=AS_ADMIN)
    assert script.post("/admin/admins/remove", data={"name": "ada"}).json()["code"] == "last_admin"
    command("admin", "role", "vera", "admin")
    assert "ada is now an analyst" in command("admin", "role", "ada", "analyst").stdout
    listed = command("admin", "list", "--format", "csv").stdout.split()
    assert re.findall(r"(analyst|admin)\b", " ".join(listed)) == ["analyst", "admin"]


@pytest.mark.only("postgres")
@pytest.mark.parametrize("remove", [False, True])
def test_of_two_admins_who_end_each_others_rights_at_once_one_stays(arena, remove):
    admin_session(arena, "ada"), admin_session(arena, "bob")
    with arena.db.read() as session:
        sign_ins = {each.name: each for each in session.scalars(select(SignIn))}

    def attempt(by, name):
        try:
            if remove:
                return accounts.remove_account(arena, name, by=by, sign_in=sign_ins[by])
            return accounts.set_role(arena, name, "viewer", by=by, sign_in=sign_ins[by])
        except (Conflict, Forbidden):
            return None

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(attempt, ("ada", "bob"), ("bob", "ada"))).count(None) == 1
    with arena.db.read() as session:
        assert session.scalars(select(Account.role)).all().count("admin") == 1
