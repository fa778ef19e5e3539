"""Who sent a request, by a session or by a token, and the throttle on wrong tokens."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from app.auth.cookies import same
from app.auth.rate_limits import RateLimit, network_of, require_room, spend
from app.auth.roles import Member, Role
from app.auth.sessions import SESSION_COOKIE, signed_in_member
from app.context import Arena
from app.db import DATABASE_TROUBLE
from app.errors import NotFound, TooMany, UserError
from app.languages import N_
from app.text import storable
from app.web import get_arena

TOKEN_ADMIN = "ARENA_ADMIN_TOKEN"
SIGN_IN_PATH = "/sign-in"
RESEARCHER_PREFIX = "par_"
# For one kind of token at one address. A limit across addresses would let a stranger lock a right token out.
WRONG_TOKENS = RateLimit(
    "wrong_token", 30, 900, N_("Too many wrong tokens or links came from your address. Try again in {wait}.")
)
_SAME_TOKEN = RateLimit("same_wrong_token", 1, WRONG_TOKENS.seconds)

Found = TypeVar("Found")
TokenKind = Literal["environment", "researcher", "invitation", "link"]


def try_token(request: Request, kind: TokenKind, token: str, look_up: Callable[[], Found]) -> Found:
    """A token is wrong where `look_up` returns None or raises `NotFound`.

    An address that has sent too many is refused before the look-up: otherwise it could go on guessing, and
    know the right token by its reply. Like the throttle on passwords, this ignores `[limits] enabled`.
    """
    arena, subject = get_arena(request), f"{network_of(client_address(request))} {kind}"
    require_room(arena, WRONG_TOKENS, subject)
    try:
        found = look_up()
    except NotFound:
        _count_wrong(arena, subject, token)
        raise
    if found is None:
        _count_wrong(arena, subject, token)
    return found


def _count_wrong(arena: Arena, subject: str, token: str) -> None:
    """The same token again is no new guess. It is a stale bookmark or script, and must lock nobody out."""
    try:
        spend(arena, (_SAME_TOKEN, f"{subject} {storable(token)}"))
    except TooMany:
        return
    spend(arena, (WRONG_TOKENS, subject))


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() or None if scheme.lower() == "bearer" else None


def environment_token(request: Request) -> str | None:
    """Which of the environment's tokens the request bears: "admin", "metrics" or neither."""
    if not hasattr(request.state, "token"):
        request.state.token = _try_bearer(request)
    found: str | None = request.state.token
    return found


def member_of(request: Request) -> Member | None:
    """May query the database: do not call it on the event loop."""
    if environment_token(request) == "admin":
        return Member(TOKEN_ADMIN, "admin")
    return signed_in_member(request)


def has_role(request: Request, role: Role) -> bool:
    """This role or a higher one. May query the database: do not call it on the event loop."""
    member = member_of(request)
    return member is not None and member.is_at_least(role)


async def note_board_reader(request: Request) -> None:
    """Where the board is private, the navigation needs to know, and may be drawn on the event loop."""
    if SESSION_COOKIE in request.cookies and "text/html" in request.headers.get("accept", ""):
        with suppress(*DATABASE_TROUBLE):
            request.state.reads_private_board = bool(await run_in_threadpool(signed_in_member, request))


def refusal(request: Request, otherwise: UserError) -> UserError:
    """What to answer a request that lacks rights: the wait, if its bearer token was not looked at."""
    return getattr(request.state, "throttled", otherwise)


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def _try_bearer(request: Request) -> str | None:
    settings, token = get_arena(request).settings, bearer_token(request) or ""
    known = {"admin": settings.admin_token, "metrics": settings.metrics_token}
    if token.startswith(RESEARCHER_PREFIX):  # which has a throttle of its own
        known = {name: each for name, each in known.items() if each and each.startswith(RESEARCHER_PREFIX)}
    if not (token and known):
        return None
    found = next((name for name, each in known.items() if each and same(token, each)), None)
    try:
        return try_token(request, "environment", token, lambda: found)
    except TooMany as error:
        # Not raised: a proxy may add a bearer token of its own to requests that need none.
        request.state.throttled = error
        return None
    except DATABASE_TROUBLE:  # /metrics has to tell of that outage
        return found
