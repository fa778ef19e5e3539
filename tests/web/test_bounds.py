"""Takes every body and parameter from the application's own routes, so a new one is covered by itself."""

import json
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from fastapi import params
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import BaseModel

from tests.support.arenas import AS_ADMIN
from tests.support.voting import API, finish, start

pytestmark = pytest.mark.only("sqlite")
JSON = {"content-type": "application/json"}
FEEDBACK = f"{API}/x/feedback"
LONG = "x" * 200_001
TOO_MANY, TOO_LONG, TOO_DEEP = "more than 1,000 values", "the limit is 200,000", "more than 20 levels"


@pytest.fixture
def admin(connect, url):
    return connect(url, headers=AS_ADMIN)


def routes(app):
    """(method, path, route), with 1 for each parameter of the path."""
    return [
        (method, re.sub(r"\{[^}]*\}", "1", route.path), route)
        for route in iter_route_contexts(app.routes)
        if getattr(route, "dependant", None)
        for method in sorted(route.methods)
    ]


def nested(levels):
    return [nested(levels - 1)] if levels else 1


def multipart(fields):
    return {"files": [(name, (None, value)) for name, value in fields]}


def oversized(body):
    """(what the refusal says, the request): each field and an unknown one, in each way of sending it."""
    names = [*getattr(body.field_info.annotation, "model_fields", ()), "unknown"]
    keys = {f"key{number}": "1" for number in range(1001)}
    is_form = isinstance(body.field_info, params.Form)
    yield TOO_MANY, {"data" if is_form else "json": keys}
    yield TOO_LONG, {"data" if is_form else "json": {LONG: "1"}}
    if is_form:
        yield TOO_MANY, {"files": [("file", ("a.csv", b""))] * 1001}
    for name in names:
        too_long = "32,000" if name == "prompt" else TOO_LONG
        if is_form:
            yield TOO_MANY, {"data": {name: ["1"] * 1001}}
            yield too_long, {"data": {name: LONG}}
            yield too_long, multipart([(name, LONG)])
        else:
            yield TOO_MANY, {"json": {name: [1] * 1001}}
            yield TOO_MANY, {"json": {name: keys}}
            yield TOO_DEEP, {"json": {name: nested(20)}}
            yield too_long, {"json": {name: LONG}}
            yield TOO_LONG, {"json": {name: [LONG]}}


def unbounded(client, chosen):
    return [
        (method, path, str(request)[:60], response.status_code, response.text[:120])
        for method, path, route in chosen
        if route.body_field
        for refusal, request in oversized(route.body_field)
        if (response := client.request(method, path, **request)).status_code != 422
        or refusal not in response.text
    ]


def test_every_body_of_every_route_is_bounded(app, admin):
    with_body = {(method, path) for method, path, route in routes(app) if route.body_field}
    assert {("PUT", f"{API}/1/feedback"), ("POST", "/battles"), ("POST", "/admin/studies")} < with_body
    assert unbounded(admin, routes(app)) == []


def test_a_new_route_is_bounded_before_its_items_are_checked(app, admin):
    class Careless(BaseModel):
        items: list[int] = []

    @app.post("/careless")
    def careless(body: Careless):
        return len(body.items)

    assert unbounded(admin, routes(app)[-1:]) == []
    assert admin.post("/careless", json={"items": [1] * 999}).json() == 999
    assert TOO_MANY in admin.post("/careless", json={"items": ["not a number"] * 1000}).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
def test_json_is_bounded_however_it_is_sent(client, encoding):
    body = json.dumps({"comment": '\\"', "tags": [1] * 100_000}).encode(encoding)
    pieces = (body[at : at + 1000] for at in range(0, len(body), 1000))
    kind = {"content-type": "Application/Anything+JSON; charset=x"}
    refused = client.put(FEEDBACK, content=pieces, headers=kind).json()
    assert (refused["status"], refused["code"]) == (422, "invalid") and TOO_MANY in refused["detail"]
    deep = ("[" * 1500 + "]" * 1500).encode(encoding)
    assert TOO_DEEP in client.put(FEEDBACK, content=deep, headers=JSON).text


def test_an_upload_may_be_large_in_its_files_alone(admin):
    refused = admin.post("/admin/data/imports", **multipart([("mapping", "x" * 100_000)] * 26))
    assert refused.status_code == 413 and "apart from its files" in refused.text


def test_a_form_may_have_a_few_stray_percent_signs(client):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert client.post("/me/privacy", content="note=100% sure", headers=form).status_code == 303
    assert "%25" in client.post("/me/privacy", content="prompt=" + "%" * 1001, headers=form).json()["detail"]


def test_texts_are_measured_in_characters_and_their_punctuation_is_not_counted(make_arena, serve, connect):
    client = connect(serve(make_arena(battles={"max_prompt_characters": 200_000})))
    prompt = '[{"a": 1, "b\\": &=%😀}]' * 9000
    assert finish(client, start(client, prompt))["turns"][0]["prompt"] == prompt
    assert client.post(API, json={"prompt": "x" * 2_000_000}).json()["code"] == "prompt_too_long"
    for request in ({"data": {"unknown": "é" * 150_000}}, multipart([("unknown", "é" * 200_000)])):
        assert client.post("/me/privacy", **request).status_code == 303


def test_every_route_refuses_a_long_address_or_too_many_parameters(app, admin):
    for method, path, _ in routes(app):
        long = admin.request(method, f"{path}?q={'x' * 16_000}")
        assert long.status_code == 414 and "16,000 bytes" in long.text, path
        assert TOO_MANY in admin.request(method, f"{path}?{'&'.join(['q=1'] * 1001)}").text, path
    assert admin.get("/" + "x" * 16_000).status_code == 414


def test_no_route_fails_on_the_longest_parameters_that_are_let_in(app, admin):
    failed = []
    for method, path, route in routes(app):
        if method != "GET":
            continue
        alone = APIRoute(route.path, route.endpoint)  # pages are not in the application's own document
        described = get_openapi(title="-", version="-", routes=[alone])["paths"][alone.path_format]["get"]
        for name, place in ((each["name"], each["in"]) for each in described.get("parameters", [])):
            for value in ("9" * 15_000, "_+" * 7_500):
                in_path = re.sub(r"\{[^}]*\}", "1", route.path.replace(f"{{{name}}}", value))
                address = f"{path}?{name}={value}" if place == "query" else in_path
                if admin.get(address).status_code >= 500:
                    failed.append((path, name, value[:4]))
    assert failed == []


def replies(url, *pieces):
    """The statuses that come back on one connection, until the server closes it."""
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as connection:
        for piece in pieces:
            connection.sendall(piece)
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read())]


def head(size, last=True):
    lines = b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n" + b"connection: close\r\n" * last + b"x: "
    return lines.ljust(size - 4, b"x") + b"\r\n\r\n"


def test_headers_are_refused_at_their_limit_without_waiting_for_their_end(url):
    assert replies(url, head(64_000)) == [200]
    assert replies(url, head(64_001)) == [431]
    assert replies(url, head(20_000_000)[:-4]) == [431]
    assert replies(url, b"GET / HTTP/1.1\r\n", b"a: b\r\n" * 20_000) == [431]
    assert replies(url, b"GET /" + b"x" * 100_000) == [414]
    assert replies(url, b"\r\n" * 100_000) == [431]


def test_each_request_of_a_connection_has_the_whole_limit(url):
    assert replies(url, head(60_000, last=False) * 3 + head(60_000)) == [200] * 4


def test_endless_headers_after_a_chunked_body_end_the_connection(url):
    request = f"PUT {FEEDBACK} HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n".encode()
    with suppress(ConnectionError):
        assert replies(url, request, b"2\r\n{}\r\n0\r\nx: " + b"x" * 200_000) == []
