"""Walks the application's own routes, so that one which is added later is covered without being listed."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from app.auth.sessions import SESSION_COOKIE
from tests.support.admins import BROWSER, logged_actions, sign_in_client
from tests.support.voting import play

pytestmark = pytest.mark.only("sqlite")


def guarded_routes(app):
    """(method, path), with 1 for each parameter: a refusal has to come before a 404 or a 422."""
    return [
        (method, re.sub(r"\{[^}]*\}", "1", route.path))
        for route in iter_route_contexts(app.routes)
        if re.match(r"/admin|/api/v\d+/(admin|export)", route.path or "")
        for method in sorted(route.methods)
    ]


def let_in(client, routes, refusals=(401,)):
    def is_refused(response):
        led_away = response.status_code == 303 and response.headers["location"].startswith("/sign-in")
        return response.status_code in refusals or led_away

    return [
        (method, path)
        for method, path in routes
        if client.request(method, path).status_code not in refusals
        or not is_refused(client.request(method, path, headers=BROWSER))
    ]


def forgeable(admin, routes):
    """A forged request comes with the admin's cookie, but lacks the token or comes from another site."""
    token = admin.headers.pop("x-csrf-token")
    forgeries = [
        {"data": {"name": "x"}},
        {"data": {"csrf_token": "0" * 64}},
        {"files": {"file": ("votes.csv", b"model_a,model_b,winner\nP,Q,tie\n")}},
        {"json": {"csrf_token": token}},
        {"data": {"csrf_token": token}, "headers": {"origin": "https://elsewhere.example"}},
    ]
    return [
        (method, path)
        for method, path in routes
        if method not in ("GET", "HEAD")
        and any(admin.request(method, path, **forgery).status_code != 403 for forgery in forgeries)
    ]


def test_every_admin_and_export_route_refuses_a_visitor_a_voter_and_a_forged_form(
    arena, app, url, connect, admin
):
    routes = guarded_routes(app)
    assert {("GET", "/admin"), ("POST", "/admin/models/1/edit")} < set(routes)
    voter = connect(url)
    play(voter)
    pretender = connect(url, headers={"authorization": "Bearer wrong"}, cookies={SESSION_COOKIE: "a" * 43})
    assert let_in(connect(url), routes) == []
    assert let_in(voter, routes) == []
    assert let_in(pretender, routes, refusals=(401, 429)) == []
    assert forgeable(admin, routes) == []
    assert logged_actions(arena) == []


def test_the_walk_finds_a_route_that_lacks_the_checks(arena, app, url, connect):
    known = set(guarded_routes(app))
    app.post("/admin/careless/{thing}")(lambda thing: None)
    added = set(guarded_routes(app)) - known
    assert let_in(connect(url), added) == [("POST", "/admin/careless/1")]
    assert forgeable(sign_in_client(arena, connect(url)), added) == [("POST", "/admin/careless/1")]


def test_no_console_page_crashes_on_odd_addresses(app, admin):
    odd = "q=%00%25_&page=1&name=%00&provider=%00&voter=%00&category=%25&language=%ff"
    for method, path in guarded_routes(app):
        if method == "GET":
            for address in {
                f"{path}?{odd}",
                *(path.replace("/1", f"/{value}") for value in ("%00", "9" * 30)),
            }:
                assert admin.get(address).status_code < 500, address
