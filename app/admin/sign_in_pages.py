"""Signing in and out. These routes are open to all, so they are not under /admin."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.admin.frame import DoorRoute, Text
from app.admin.replies import page, redirect
from app.auth import (
    SIGN_IN_PATH,
    Account,
    PasswordLink,
    SignedCookie,
    accounts,
    clear_cookie,
    client_address,
    links,
    may_vote,
    oidc,
    passwords,
    sessions,
    set_cookie,
    try_token,
)
from app.context import Arena
from app.errors import Forbidden, NotFound, UserError
from app.languages import N_, _
from app.settings import OidcConfig
from app.web import ArenaDep, get_arena, site_url

router = APIRouter(route_class=DoorRoute, include_in_schema=False)
CALLBACK_PATH = f"{SIGN_IN_PATH}/callback"
_FLOW_COOKIE = SignedCookie("arena_sign_in", seconds=900)
# Browsers read "//host" and "/\host" as other sites, and drop tabs and line breaks before they look.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f\ud800-\udfff]{0,1500}")

Next = Annotated[str, Query(alias="next")]


@router.get(SIGN_IN_PATH)
def sign_in_form(request: Request, onward: Next = "") -> Response:
    if sessions.signed_in_member(request):
        return redirect(request, _own_path(onward, "/admin"))
    return _sign_in_page(request, onward)


@router.post(SIGN_IN_PATH)
def sign_in(
    request: Request, arena: ArenaDep, name: Text = "", password: Text = "", onward: Next = ""
) -> Response:
    try:
        token = accounts.sign_in(arena, name, password, client_address(request))
    except UserError as error:
        return _sign_in_page(request, onward, name, error)
    return signed_in(request, token, _own_path(onward, "/admin"))


@router.get(links.LINK_PATH + "/{token}")
def link_form(request: Request, token: str) -> Response:
    """Opening a link does not use it up: mail scanners and chat previews open links too."""
    return _link_page(request, _open_link(request, token))


@router.post(links.LINK_PATH + "/{token}")
def use_link(
    request: Request, arena: ArenaDep, token: str, name: Text = "", password: Text = "", again: Text = ""
) -> Response:
    link = _open_link(request, token)
    try:
        require_same(password, again)
        session_token = accounts.use_link(arena, token, name, password)
    except NotFound:  # it has ended meanwhile
        raise
    except UserError as error:
        return _link_page(request, link, name, error)
    return signed_in(request, session_token, "/admin", "Your password is set, and you are signed in.")


@router.get(f"{SIGN_IN_PATH}/oidc")
async def begin_oidc(request: Request, arena: ArenaDep, onward: Next = "") -> Response:
    address, kept = await oidc.begin(_oidc_config(arena), site_url(request) + CALLBACK_PATH)
    response = redirect(request, address)
    _FLOW_COOKIE.set(request, response, kept | {"next": _own_path(onward, "")[:600]})
    return response


@router.get(CALLBACK_PATH)
async def finish_oidc(request: Request, arena: ArenaDep) -> Response:
    config, kept = _oidc_config(arena), _FLOW_COOKIE.read(request)
    try:
        person = await oidc.finish(config, kept, request.query_params)
        response = await run_in_threadpool(_admit, request, person, kept["next"])
    except UserError as error:
        return await run_in_threadpool(_sign_in_page, request, kept["next"] if kept else "", "", error)
    clear_cookie(request, response, _FLOW_COOKIE.name)
    return response


@router.get("/sign-out")
def sign_out_form(request: Request) -> Response:
    if sessions.current_sign_in(request) is None:
        return redirect(request, SIGN_IN_PATH)
    return page(request, "admin/sign_out.html")


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    sessions.sign_out(request)
    response = redirect(request, SIGN_IN_PATH, N_("You are signed out."))
    clear_cookie(request, response, sessions.SESSION_COOKIE)
    return response


def signed_in(request: Request, token: str, to: str, message: str | None = None) -> Response:
    """Give the browser its new session, and end the one that it had."""
    arena = get_arena(request)
    if sessions.SESSION_COOKIE in request.cookies:
        with arena.db.write() as session:
            sessions.end_current(request, session)
    response = redirect(request, to, message)
    set_cookie(request, response, sessions.SESSION_COOKIE, token, sessions.lifetime(arena).total_seconds())
    return response


def require_same(password: str, again: str) -> None:
    if password != again:
        raise UserError("The two passwords differ. Type the same one twice.")


def _admit(request: Request, person: oidc.Person, onward: str) -> Response:
    arena = get_arena(request)
    subject = sessions.subject_hash(arena, person.subject)
    role = sessions.role_of_subject(arena, subject, person.groups)
    if role != "admin":
        with arena.db.write() as session:
            if role is None:
                sessions.end_admin_sessions(session, subject)
            made = links.made_through_oidc(subject)
            links.end_links(session, made, by="OpenID Connect", why="link_maker_lost_rights")
    admitted = role or may_vote(request, person.groups)
    if not admitted or (onward.startswith("/admin") and not role):
        oidc.log_no_rights(_oidc_config(arena), person)
    if not admitted:
        raise Forbidden(
            _(
                "Your account has no access to this arena. Its admin can add one of your groups, or your "
                "subject, to the config file. The arena's log says what was missing. You signed in as "
                "{name}.",
                name=person.name,
            ),
            code="not_allowed",
        )
    with arena.db.write() as session:
        name = person.name if role else None
        token = sessions.start_for_subject(arena, session, person.subject, person.groups, name)
    return signed_in(request, token, onward or ("/admin" if role else "/"))


def _sign_in_page(request: Request, onward: str, name: str = "", error: UserError | None = None) -> Response:
    arena, onward = get_arena(request), _own_path(onward, "")
    with arena.db.read() as session:
        has_accounts = accounts.has_accounts(session)
        has_admin = accounts.has_accounts(session, Account.role == "admin")
    context = {
        "config": arena.config.sign_in,
        "has_accounts": has_accounts,
        "has_admin": has_admin,
        "only_a_voter": sessions.current_sign_in(request) is not None and onward.startswith("/admin"),
        "next": onward,
        "name": name[:100],
        "error": error,
    }
    response = page(request, "admin/sign_in.html", context, status=error.status if error else 200)
    if error and error.retry_after:
        response.headers["retry-after"] = str(error.retry_after)
    return response


def _open_link(request: Request, token: str) -> PasswordLink:
    arena = get_arena(request)

    def look_up() -> PasswordLink:
        with arena.db.read() as session:
            return links.open_link(arena, session, token)

    return try_token(request, "link", token, look_up)


def _link_page(
    request: Request, link: PasswordLink, name: str = "", error: UserError | None = None
) -> Response:
    context = {"link": link, "name": name[:100], "error": error, "min_length": passwords.MIN_LENGTH}
    return page(request, "admin/set_password.html", context, status=error.status if error else 200)


def _oidc_config(arena: Arena) -> OidcConfig:
    if arena.config.sign_in.oidc is None:
        raise NotFound(_("This arena has no identity provider: see [sign_in.oidc] in the config file."))
    return arena.config.sign_in.oidc


def _own_path(path: str, otherwise: str) -> str:
    return path if _OWN_PATH.fullmatch(path) else otherwise
