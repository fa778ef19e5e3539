"""Walks a well-filled arena as a voter and as an admin, and presses everything."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI, Form
from fastapi.responses import HTMLResponse

from app.auth import accounts
from app.exports.tokens import create_token
from app.jobs.tasks import running
from app.resources import STATIC
from app.web.guard import VOTER_COOKIE
from tests.support import datasets
from tests.support.arenas import AURORA, BIRCH, CEDAR, serving
from tests.support.attachments import SEEING
from tests.support.battle_page import ask, button
from tests.support.fake_provider import Gate, Script
from tests.support.filled_arena import fill_battles, fill_boards, fill_studies
from tests.support.topics import topics_section
from tests.support.voting import play
from tests.support.walk import REFUSALS, Walk

pytestmark = pytest.mark.only("sqlite")
PASSWORD = "a long enough password"
# Pages whose controls depend on the state of what they show.
EACH = {"/admin/studies/{name}", "/admin/integrity/voters/{pseudonym}"}
STUDY_TABS = (
    "pilot/raters",
    "pilot/losses?by=people",
    "quiz/scores",
    "quiz/keys",
    "essays/rubrics",
    "pictures/probes",
)
IN_STUDY_TABS = "/admin/studies/[^/]+/(raters|forget|losses|answers/|scores|keys|rubrics|grades|probes)"
NO_CONTROL_LEADS_TO = {
    ("GET", "/sign-in/oidc"),  # these two need an identity provider
    ("GET", "/sign-in/callback"),
    ("GET", "/battles/availability"),  # a page asks for these by itself, after a while
    ("GET", "/leaderboard/news"),
    ("GET", "/admin/data/tasks/{task_id}/notice"),
    ("GET", "/leaderboard/search"),  # typing asks for it
    ("GET", "/admin/admins/link"),  # a reload of what a form returned asks for these two
    ("GET", "/admin/models/{model_id}/try"),
    ("GET", "/language"),  # there is one language, since the walk knows buttons by their labels
    ("GET", "/admin/account"),  # linked only for analysts and viewers
    ("GET", "/sign-out"),  # linked only where voters must sign in
    ("POST", "/terms"),  # these two need terms to accept, which would hold up every prompt of the walk
    ("GET", "/terms/box"),
    ("GET", "/icon"),  # the browser asks for it, for its tab
}


@pytest.fixture
def arena(make_arena, tmp_path):
    logo, page = STATIC / "img" / "logo.svg", tmp_path / "page.md"
    page.write_text("Some words.")
    own = {"accent": "#1d3fa8", "pages": {"about": page, "terms": page}}
    return make_arena(
        models=[*SEEING, CEDAR],
        site=own | {"logo": logo, "languages": ["en"], "embed_origins": ["https://www.example.org"]},
        battles={"named_mode": "everyone", "rest_after_failures": 100},
        ratings=datasets.QUICK_RATINGS,
        topics=topics_section(),
    )


@pytest.mark.timeout(900)
def test_no_link_or_button_leads_to_an_error(arena, app, url, fake, connect, new_page, console, tmp_path):
    console.allow(f"status of ({'|'.join(map(str, REFUSALS))})")
    console.allow("/favicon.ico")  # the browser asks for it by itself when it shows JSON
    fill_boards(arena)
    with ThreadPoolExecutor() as thread:  # Playwright's event loop has this thread, and a run needs its own
        invitations = thread.submit(fill_studies, arena, fake).result()
    for name in ("ada", "grace"):
        accounts.set_password(arena, name, PASSWORD, by="test", new=True)
    with arena.db.write() as session:
        _, token = create_token(session, "A researcher", reads_texts=True, by="ada")
    values = {
        "prompt": "Why is the sea salty?",
        "token": token,
        "prompts": datasets.jsonl(tmp_path / "prompts.jsonl", {"prompt": "Why?"}),
        "models": [AURORA["name"], BIRCH["name"]],
        "PROLIFIC_PID": "7b5e",
        ("/admin/studies", "name"): "from-a-file",
        ("/admin/studies/{name}/rubrics", "judge"): AURORA["name"],
        ("/admin/studies/{name}/judge", "sample"): "2",
        ("/admin/studies/{name}/keys/{number}", "key"): "C",
        ("/admin/models/new", "model"): "dogwood-3b",
        ("/admin/integrity/voters", "name"): "left-60",
    } | dict.fromkeys(("old", "password", "again"), PASSWORD)
    numbers = itertools.count()

    def fill(route, name):
        if name == "file":  # new votes each time, or a check would find nothing to import
            return datasets.numbered(tmp_path / "votes.jsonl", itertools.islice(numbers, 3))
        return values.get((route, name), values.get(name))

    walk = Walk(app, url, fill, EACH)

    def as_voter(client, **device):
        page = walk.watch(new_page(url, **device))
        page.context.add_cookies([{"name": VOTER_COOKIE, "value": client.cookies[VOTER_COOKIE], "url": url}])
        return page

    voter = connect(url)
    battles = fill_battles(voter, fake)
    page = as_voter(voter)
    # The walk waits for answers to end, so it would never see this button.
    fake.default = Script(gate=Gate(after=1))
    ask(page)
    button(page, "Stop").click()
    button(page, "Try again").wait_for()
    fake.default = Script()
    walk.explore(*invitations, "/leaderboard/snapshots/1", *battles, page.url.removeprefix(url), "/")

    on_phone = connect(url)
    ready, *_ = fill_battles(on_phone, fake)
    as_voter(on_phone, phone=True)
    walk.explore(ready, "/leaderboard")

    page = walk.watch(new_page(url))
    page.goto("/sign-in")
    page.get_by_label("Name").fill("grace")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    page.wait_for_url("**/admin")
    gate = Gate(after=1)  # for a study's Stop, as for a battle's above
    fake.default = Script(gate=gate)
    page.goto("/admin/studies/unanswered")
    button(page, "Get the answers").click()
    with page.expect_response("**/stop"):
        page.locator("form[action$='/stop'] button").click()
    gate.open()
    with running(arena, datasets.stored_task(arena, "undo", {"import_id": 1})) as run:  # and a task's
        run.task.result = {"message": "Votes removed: 0."}
        page.goto(f"/admin/data/tasks/{run.task.id}")
        with page.expect_response("**/stop"):
            button(page, "Stop").click()
    page.goto(datasets.cut_off_release(arena))
    with page.expect_response("**/again"):
        button(page, "Start again").click()
    # These come first, while each study is still in the state that gives this tab its controls.
    walk.explore(*(f"/admin/studies/{tab}" for tab in STUDY_TABS), within=IN_STUDY_TABS)
    # A battle to copy, one with no vote yet, and a model that is known only from votes.
    to_copy, _ = play(connect(url), "One to copy into a study")
    walk.explore(f"/admin/battles/{to_copy}", f"/admin{ready}", "/admin/models/4", "/admin")

    walk.watch(new_page(url))  # an invited admin sets a password
    walk.explore(accounts.make_link(arena, "linus", by="grace"))

    pages = {(m, route.path) for route in walk.routes if not route.include_in_schema for m in route.methods}
    unreached = sorted(pages - walk.reached - NO_CONTROL_LEADS_TO)
    assert not (walk.faults or walk.missed or unreached), f"{walk.faults=}\n{walk.missed=}\n{unreached=}"


def test_the_walk_finds_what_breaks_on_a_page_that_a_form_returns(cleanup, new_page, console):
    console.allow("status of 404|missing is not defined")
    app = FastAPI(openapi_url=None, default_response_class=HTMLResponse)
    head = '<link rel="icon" href="data:,">'
    app.get("/")(
        lambda: head + '<form method="post" action="/ask"><input name="q" required><button>Ask</button>'
    )

    @app.post("/ask")
    def answer(q: str = Form()):
        return (
            head + '<button onclick="missing()">Copy</button><form method="post" action="/ask/x"><button>Save'
        )

    url = cleanup.enter_context(serving(app))
    walk = Walk(app, url, lambda route, name: None)
    walk.watch(new_page(url))
    walk.explore("/")
    assert walk.faults == [
        f"'Copy' on {url}/ask: script error: missing is not defined",
        f"'Save' on {url}/ask: 404 for POST {url}/ask/x",
    ]
