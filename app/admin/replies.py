"""The console's replies: pages with their forms' hidden fields, and redirects with a flash message."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.admin.form_versions import version_of
from app.admin.rights import may
from app.auth import SESSION_COOKIE, SignedCookie, clear_cookie, same
from app.errors import Forbidden
from app.languages import _
from app.text import storable
from app.web import get_arena, render, voter_token

SECTIONS = [
    ("Overview", "/admin"),
    ("Models", "/admin/models"),
    ("Battles", "/admin/battles"),
    ("Topics", "/admin/topics"),
    ("Integrity", "/admin/integrity"),
    ("Studies", "/admin/studies"),
    ("Data", "/admin/data"),
    ("Admins", "/admin/admins"),
    ("Log", "/admin/log"),
]
# What stands in place of a section that a role may not open.
_INSTEAD = {"Data": ("Data", "/admin/data/releases"), "Admins": ("Account", "/admin/account")}
BAD_CSRF_TOKEN = "bad_csrf_token"
FLASH_COOKIE = SignedCookie("arena_flash", seconds=60)
_MAX_FLASH_LENGTH = 600  # at four bytes a character, still within what browsers keep of a cookie


def csrf_token(request: Request) -> str:
    """Bound to the session or, before there is one, to the browser's voter cookie."""
    return get_arena(request).sign("csrf", request.cookies.get(SESSION_COOKIE) or voter_token(request))


async def check_csrf(request: Request) -> None:
    given = request.headers.get("x-csrf-token") or (await request.form()).get("csrf_token")
    if not (isinstance(given, str) and same(given, csrf_token(request))):
        raise Forbidden(
            _("This form is out of date, or came from another site. Go back, reload the page and try again."),
            code=BAD_CSRF_TOKEN,
        )


def wants_page(request: Request) -> bool:
    asked = "text/html" in request.headers.get("accept", "") and "hx-request" not in request.headers
    return asked and not request.scope["path"].startswith("/api/")


def page(
    request: Request, template: str, context: Mapping[str, Any] | None = None, *, status: int = 200
) -> HTMLResponse:
    """Render a page, or a part of one, with the CSRF token. A whole page shows the flash message, once."""
    whole = "hx-request" not in request.headers
    member = getattr(request.state, "member", None)
    sections = [each if may(member, each[1]) else _INSTEAD.get(each[0], each) for each in SECTIONS]
    if get_arena(request).config.topics is None:
        sections.remove(("Topics", "/admin/topics"))
    frame = {
        "member": member,
        "admin": member and member.name,
        "is_admin": member is not None and member.role == "admin",
        "may": partial(may, member),
        "csrf_token": csrf_token(request),
        "form_fields": partial(_form_fields, request),
        "flash": FLASH_COOKIE.read(request) if whole else None,
        "sections": sections,
    }
    response = render(request, template, {**frame, **(context or {})}, status=status)
    if whole:
        clear_cookie(request, response, FLASH_COOKIE.name)
    return response


def redirect(request: Request, to: str, message: str | None = None, *, tone: str = "success") -> Response:
    """End a change by sending the browser to a page, which shows the message."""
    response = RedirectResponse(to, 303)
    request.state.message = message
    if message:
        FLASH_COOKIE.set(request, response, {"text": storable(message[:_MAX_FLASH_LENGTH]), "tone": tone})
    return response


def form_page(request: Request) -> str | None:
    """The console's page that a form came from. If a form had returned that page, the one before it."""
    path = getattr(request.state, "form_page", None) or referer(request)
    return path if path and path.startswith("/admin") else None


def referer(request: Request) -> str | None:
    try:
        address = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return None
    return f"{address.path}?{address.query}".removesuffix("?") or None


def _form_fields(
    request: Request, action: str, fields: Mapping[str, Any] | list[tuple[str, Any]]
) -> list[tuple[str, Any]]:
    given = list(fields.items()) if isinstance(fields, Mapping) else fields
    hidden = {
        "form_key": secrets.token_urlsafe(16),
        "form_version": version_of(get_arena(request), action, dict(given)),
        # A page that a form returned has no address that a refusal could lead back to.
        "form_page": (request.method != "GET" and form_page(request)) or "",
    }
    if hidden["form_version"]:
        request.state.drew_version = True
    return [(name, value) for name, value in hidden.items() if value] + given
