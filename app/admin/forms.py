"""Takes the console's forms, so that one sent twice acts once, and a stale one cannot undo a newer change.

The `form` macro gives each form a random key, and the version that it was drawn from. A script may send
neither.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, nullcontext
from datetime import timedelta

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from app.admin.form_subjects import subject_of
from app.admin.form_versions import Changes, changes_since
from app.admin.receipts import Reply, Sending
from app.admin.replies import check_csrf, form_page, page, redirect, wants_page
from app.auth import SESSION_COOKIE, last_action
from app.context import Arena
from app.db import now
from app.errors import Conflict, UserError
from app.text import storable
from app.web import environment, get_arena, voter_token

Handler = Callable[[Request], Awaitable[Response]]
# How long after the first sending a second one still waits for its reply.
PATIENCE = timedelta(minutes=5)
_POLL_SECONDS = 0.05
_OWN_FIELDS = {"csrf_token", "form_key", "form_version", "form_page"}
_NOTICE_PLACE = "<!-- notice -->"  # in admin/layout.html
_SENT_BEFORE = "This form was sent before, so nothing was done again."


async def draw_page(request: Request, handle: Handler) -> Response:
    """A change between reading a page's data and its forms' versions would make old values pass as new."""
    arena = get_arena(request)
    before = await run_in_threadpool(last_action, arena)
    response = await handle(request)
    if hasattr(request.state, "drew_version") and await run_in_threadpool(last_action, arena) != before:
        return await handle(request)
    return response


async def take_form(request: Request, handle: Handler) -> Response:
    form = await request.form()
    request.state.form_page = _text(form, "form_page")[:1500]
    if not _text(form, "form_key"):
        await check_csrf(request)
        return await _unless_stale(request, form, handle)
    # Bound to the voter's cookie, not the session's, which signing in or out changes between two sendings.
    address = f"{request.url.path}?{request.url.query}"
    sending = await run_in_threadpool(Sending, get_arena(request), voter_token(request), address, form)
    while True:
        receipt = await run_in_threadpool(sending.receipt)
        if receipt is None:
            await check_csrf(request)
            if await run_in_threadpool(sending.claim):
                return await _act(request, form, handle, sending)
        elif receipt.finished_at or now() > receipt.created_at + PATIENCE:
            return await run_in_threadpool(_reply_again, request, sending.reply_in(receipt))
        await asyncio.sleep(_POLL_SECONDS)


def newer_fields(request: Request) -> dict[str, str]:
    """For a subject that is compared by field: the values to save in place of those that the form sent."""
    return getattr(request.state, "newer_fields", {})


async def _act(request: Request, form: FormData, handle: Handler, sending: Sending) -> Response:
    try:
        response = await _unless_stale(request, form, handle)
    except (UserError, RequestValidationError, HTTPException):
        await run_in_threadpool(sending.release)
        raise
    except Exception:
        await run_in_threadpool(sending.finish, None)  # it may have acted before it failed
        raise
    if response.status_code >= 400:
        await run_in_threadpool(sending.release)
    else:
        await run_in_threadpool(lambda: sending.finish(_reply_of(request, response)))
    return response


def _reply_of(request: Request, response: Response) -> Reply:
    headers = [(name, value) for name, value in response.headers.items() if name != "content-length"]
    message = getattr(request.state, "message", None)
    body = bytes(response.body).decode()
    return Reply(response.status_code, headers, body, message, last_action(get_arena(request)))


def _reply_again(request: Request, reply: Reply | None) -> Response:
    """The first reply as it was, unless something has been changed since, which may have made it untrue."""
    if reply is None:
        message = f"{_SENT_BEFORE} Check what came of it. To do it once more, use a fresh page."
        if wants_page(request):
            return redirect(request, form_page(request) or "/admin", message, tone="warning")
        raise Conflict(message, code="sent_before")
    body = reply.body
    if last_action(get_arena(request)) != reply.last_action:
        if reply.message:
            then = f"{_SENT_BEFORE} The answer then was: {reply.message}"
            response = redirect(request, dict(reply.headers)["location"], then, tone="info")
            return _with_headers(response, [each for each in reply.headers if _is_session(*each)])
        notice = environment.get_template("admin/sent_before.html").render(text=_SENT_BEFORE)
        body = body.replace(_NOTICE_PLACE, notice, 1)
    return _with_headers(Response(body, reply.status), reply.headers)


def _is_session(name: str, value: str) -> bool:
    return name == "set-cookie" and value.startswith(f"{SESSION_COOKIE}=")


def _with_headers(response: Response, headers: list[tuple[str, str]]) -> Response:
    for name, value in headers:
        response.headers.append(name, value)
    return response


async def _unless_stale(request: Request, form: FormData, handle: Handler) -> Response:
    arena, version, path = get_arena(request), _text(form, "form_version"), request.url.path
    if not version or (found := subject_of(path)) is None:
        return await handle(request)
    subject, thing = found
    async with _one_at_a_time(arena, path) if subject.takes_turns else nullcontext():
        changes = await run_in_threadpool(changes_since, arena, version, subject, thing, form)
        if changes.gone or changes.conflicts:
            return await run_in_threadpool(_stale_page, request, form, changes)
        request.state.newer_fields = changes.newer
        return await handle(request)


@asynccontextmanager
async def _one_at_a_time(arena: Arena, path: str) -> AsyncIterator[None]:
    """Otherwise two forms of one version could both pass. Waiting holds no thread and no connection."""
    section = path.split("/")[2]
    while True:
        attempt = ExitStack()
        try:
            if await run_in_threadpool(attempt.enter_context, arena.db.lock(f"forms-{section}", wait=False)):
                yield
                return
        finally:
            await run_in_threadpool(attempt.close)
        await asyncio.sleep(_POLL_SECONDS)


def _stale_page(request: Request, form: FormData, changes: Changes) -> Response:
    if not wants_page(request):
        what = "is gone" if changes.gone else f"has changed ({', '.join(changes.conflicts)})"
        message = f"Nothing was done: what this form is about {what}. Reload the page."
        raise Conflict(message, code="stale_form")
    sent = [
        (name, storable(value))
        for name, value in form.multi_items()
        if isinstance(value, str) and name not in _OWN_FIELDS and name not in changes.newer
    ]
    section = "/".join(request.url.path.split("/")[:3])
    context = {
        "changes": changes,
        "form_name": " › ".join(part for part in request.url.path.split("/")[2:] if not part.isdigit()),
        "sent": sent + list(changes.newer.items()),
        "back": section if changes.gone else form_page(request) or section,
    }
    return page(request, "admin/stale_form.html", context, status=409)


def _text(form: FormData, name: str) -> str:
    value = form.get(name)
    return storable(value) if isinstance(value, str) else ""
