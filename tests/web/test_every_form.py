"""Every form is sent twice, and from a stale page. The application's routes say which there are."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select
from starlette.routing import compile_path

from app.jobs.tables import Task
from app.main import create_app
from app.tables import metadata
from app.texts.tables import Turn
from tests.support.admins import BROWSER
from tests.support.datasets import QUICK_RATINGS
from tests.support.form_cases import CASES, World, sign_in_browser
from tests.support.forms import open_form
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.only("sqlite"), pytest.mark.usefixtures("cheap_hashes")]
BOOKKEEPING = {"form_receipts", "rate_buckets", "job_runs", "heartbeat_at"}


def uncovered(app):
    routes = {
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        for method in (getattr(route, "methods", None) or set()) - {"GET", "HEAD"}
        if not route.path.startswith("/api/")
    }
    return routes ^ {("POST", route) for _, route, _ in CASES}


def stored(arena):
    """Every row of the database."""
    with arena.db.read_consistently() as session:
        return {
            f"{name} {row}"
            for name, table in metadata.tables.items()
            if name not in BOOKKEEPING
            for row in session.execute(select(*(c for c in table.columns if c.name not in BOOKKEEPING)))
        }


def is_busy(arena):
    with arena.db.read() as session:
        return session.scalar(select(Turn.id).filter_by(status="answering")) or session.scalar(
            select(Task.id).filter_by(finished_at=None)
        )


def settled(arena):
    wait_for(lambda: not is_busy(arena), seconds=90)
    return stored(arena)


@pytest.fixture
def arena(make_arena, request, tmp_path):
    if "accept_terms" not in request.node.name:  # terms would hold back the other cases' prompts
        return make_arena(ratings=QUICK_RATINGS)
    (file := tmp_path / "terms.md").write_text("Be kind.")
    return make_arena(site={"pages": {"terms": file}, "terms_version": "1"})


def test_every_route_that_takes_a_form_has_a_case(arena):
    app = create_app(arena)
    assert uncovered(app) == set(), "Add a case to tests/support/form_cases.py."
    app.post("/careless")(lambda: None)
    assert uncovered(app) == {("POST", "/careless")}


@pytest.mark.parametrize(("route", "prepare"), [pytest.param(*rest, id=name) for name, *rest in CASES])
def test_a_form_acts_once_and_a_stale_one_undoes_nothing(
    route, prepare, arena, fake, client, tmp_path, cleanup
):
    world = World(arena, fake, client, tmp_path, cleanup.enter_context(ThreadPoolExecutor()).submit)
    if route.startswith("/admin"):
        sign_in_browser(world)
    case = prepare(world)
    form, stale_form = (open_form(client, case.page, case.ending, **case.having) for _ in range(2))
    assert compile_path(route)[0].match(form.action.partition("?")[0])

    before = stored(arena)
    first = form.send(client, case.files, **case.typed)
    case.after_sending()
    once, calls = settled(arena), len(fake.requests)
    assert first.status_code in (200, 303), first.text
    assert (once == before) == (case.effect == "cookie")

    second = form.send(client, case.files, **case.typed)
    assert settled(arena) ^ once == set()
    assert len(fake.requests) == calls
    assert (second.status_code, second.headers.get("location")) == (
        first.status_code,
        first.headers.get("location"),
    )
    assert second.text == first.text

    case.meanwhile()
    newer = stored(arena)
    late = stale_form.send(client, case.files, **case.typed | case.stale)
    if case.effect == "adds":
        assert newer - settled(arena) == set()
    else:
        assert stored(arena) ^ newer == set()
    assert late.status_code < 500
    if late.is_redirect:
        assert client.get(late.headers["location"], headers=BROWSER, follow_redirects=True).status_code == 200
