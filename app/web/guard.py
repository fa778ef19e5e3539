"""The checks and headers that every request and response gets, and the voter's cookie."""

import ipaddress
import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import Forbidden
from app.languages import _
from app.settings import ServerConfig
from app.web.bounds import bounded, check_address
from app.web.cookies import add_lasting_cookie, is_https
from app.web.errors import error_response, http_error_response

VOTER_COOKIE = "arena_voter"
_TOKEN = re.compile(r"[A-Za-z0-9_-]{43}")
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}


def content_policy(framed_by: Sequence[str] = ()) -> str:
    ancestors = " ".join(framed_by) or "'none'"
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        f"worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors {ancestors}"
    )


_HEADERS = {
    "content-security-policy": content_policy(),
    "x-content-type-options": "nosniff",
    # Not no-referrer: under that, browsers send `Origin: null` with our own forms.
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "permissions-policy": "camera=(), microphone=(), geolocation=()",
    "cache-control": "no-store",
}


def voter_token(request: Request) -> str:
    token: str = request.state.voter_token
    return token


def renew_voter_token(request: Request) -> None:
    """Send a new cookie with this response, which makes the browser a new voter."""
    request.state.voter_token = secrets.token_urlsafe(32)


class Guard:
    def __init__(self, app: ASGIApp, server: ServerConfig) -> None:
        self.app = app
        self.server = server
        public = urlsplit(server.public_url or "")
        self.public_netloc = public.netloc.lower()
        self.names = {"localhost", public.hostname, *(name.lower() for name in server.hosts)} - {None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        cookie = request.cookies.get(VOTER_COOKIE, "")
        request.state.voter_token = cookie
        if not _TOKEN.fullmatch(cookie):
            renew_voter_token(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._add_headers(MutableHeaders(scope=message), request, cookie)
            await send(message)

        try:
            check_address(request)
        except HTTPException as error:
            await http_error_response(request, error)(scope, receive, send_with_headers)
            return
        if request.method not in _SAFE_METHODS and (refusal := self._refusal(request)):
            await error_response(request, refusal)(scope, receive, send_with_headers)
        else:
            await self.app(scope, bounded(request, receive), send_with_headers)

    def _add_headers(self, headers: MutableHeaders, request: Request, cookie: str) -> None:
        for name, value in _HEADERS.items():
            headers.setdefault(name, value)
        secure = is_https(request, self.server)
        if secure:
            headers.setdefault("strict-transport-security", "max-age=31536000")
        # A cookie on a response that a proxy may cache would make many people one voter. And a browser keeps
        # its cookie back from another site's form, so answering that with a new one would replace it.
        withheld = (
            request.method not in _SAFE_METHODS and request.headers.get("sec-fetch-site") == "cross-site"
        )
        if voter_token(request) != cookie and headers["cache-control"] == "no-store" and not withheld:
            add_lasting_cookie(headers, VOTER_COOKIE, voter_token(request), secure)

    def _refusal(self, request: Request) -> Forbidden | None:
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host):
            return Forbidden(
                _(
                    "This arena is not set up to be reached as {host!r}. Its admin can add the name to "
                    "`hosts` under [server] in the config file.",
                    host=host[:100],
                ),
                code="unknown_host",
            )
        origin = request.headers.get("origin")
        if origin is None:  # not a browser, or one that says where it comes from in another way
            foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            netloc = origin.lower().partition("://")[2]
            foreign = not netloc or netloc not in (host, self.public_netloc)
        return Forbidden(_("The request came from another site."), code="foreign_origin") if foreign else None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # A bare address is safe: DNS rebinding, which this check is for, needs a name.
            return name in self.names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
