"""The console's pages of admins, and of what they did."""

from contextlib import closing
from itertools import islice
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Form, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.admin import grants
from app.admin.frame import Admin, MemberDep, Text, console_router
from app.admin.paging import page_of
from app.admin.replies import page, redirect, wants_page
from app.admin.sign_in_pages import require_same, signed_in
from app.auth import (
    A_ROLE,
    ROLES,
    Account,
    PasswordLink,
    Role,
    accounts,
    client_address,
    current_sign_in,
    links,
    passwords,
    read_log,
)
from app.text import storable
from app.web import ArenaDep, site_url

router = console_router()
HOME = "/admin/admins"


class Revoking(BaseModel):
    name: str = Field("", max_length=500)
    tokens: list[int] = Field([], max_length=1000)
    invitations: list[int] = Field([], max_length=1000)


@router.get("/admins")
@router.get("/admins/link")  # where a browser is left after making a link
def admins(request: Request, arena: ArenaDep) -> Response:
    with arena.db.read() as session:
        context = {
            "accounts": session.scalars(select(Account).order_by(Account.name)).all(),
            "links": links.pending_links(arena, session),
            "givers": grants.givers(session),
            "config": arena.config.sign_in,
            "has_token": arena.settings.admin_token is not None,
            "roles": ROLES,
            "link_hours": links.LINK_HOURS,
            "min_length": passwords.MIN_LENGTH,
        }
    return page(request, "admin/admins.html", context)


@router.get("/account")
def own_account(request: Request) -> Response:
    sign_in = current_sign_in(request)
    context = {
        "a_role": A_ROLE,
        "has_password": sign_in is not None and sign_in.account is not None,
        "min_length": passwords.MIN_LENGTH,
    }
    return page(request, "admin/account.html", context)


@router.post("/admins/role")
def set_role(
    request: Request, arena: ArenaDep, admin: Admin, role: Annotated[Role, Form()], name: Text = ""
) -> Response:
    outcome = accounts.set_role(arena, name, role, by=admin, sign_in=current_sign_in(request))
    with arena.db.read() as session:
        if role != "admin" and grants.grants_of(session, accounts.account_name(name)):
            outcome += " The access that they gave to others stays until you end it."
    return redirect(request, HOME, outcome)


@router.post("/admins/link")
def make_link(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: Text = "",
    role: Annotated[Role, Form()] = "admin",
    warned: Annotated[bool, Form()] = False,
) -> Response:
    name = accounts.account_name(name)
    context: dict[str, Any] = {"name": name, "role": role, "warning": accounts.link_warning(arena, name)}
    if context["warning"] and not warned and wants_page(request):
        return page(request, "admin/admin_link.html", context | {"link": None}, status=409)
    path = accounts.make_link(arena, name, by=admin, sign_in=current_sign_in(request), role=role)
    with arena.db.read() as session:
        made = session.scalar(select(PasswordLink).filter_by(name=name))
    context |= {
        "link": site_url(request) + path,
        "until": made and made.expires_at,
        "role": made.role if made else role,
    }
    return page(request, "admin/admin_link.html", context)


@router.post("/admins/withdraw")
def withdraw_link(request: Request, arena: ArenaDep, admin: Admin, name: Text = "") -> Response:
    return redirect(request, HOME, accounts.withdraw_link(arena, name, by=admin))


@router.post("/admins/remove")
def remove(request: Request, arena: ArenaDep, admin: Admin, name: Text = "") -> Response:
    removal = accounts.remove_account(arena, name, by=admin, sign_in=current_sign_in(request))
    return redirect(request, _grants_page(removal.name) if removal.had_account else HOME, removal.outcome)


@router.get("/admins/grants")
def show_grants(request: Request, arena: ArenaDep, name: str = "") -> Response:
    if not (name := storable(name)[:500]):
        return redirect(request, HOME)
    with arena.db.read() as session:
        given = grants.grants_of(session, name)
    return page(request, "admin/admin_grants.html", {"name": name, "grants": given})


@router.post("/admins/grants")
def revoke_grants(
    request: Request, arena: ArenaDep, admin: Admin, form: Annotated[Revoking, Form()]
) -> Response:
    name = storable(form.name)
    count = grants.revoke_grants(arena, name, form.tokens, form.invitations, by=admin)
    outcome = f"Revoked: {count}." if count else "Nothing that is still in force was ticked."
    return redirect(request, _grants_page(name), outcome, tone="success" if count else "info")


@router.post("/admins/password")
def change_password(
    request: Request,
    arena: ArenaDep,
    member: MemberDep,
    old: Text = "",
    password: Text = "",
    again: Text = "",
) -> Response:
    require_same(password, again)
    token = accounts.change_password(arena, member.name, old, password, client_address(request))
    message = (
        "Your password is changed. Other browsers are signed out, and any links that you made have ended."
    )
    return signed_in(request, token, HOME if member.role == "admin" else "/admin/account", message)


@router.get("/log")
def log(request: Request, arena: ArenaDep, q: str = "") -> Response:
    words = storable(q).strip()[:200]
    with arena.db.read() as session, closing(read_log(session, words)) as entries:
        found = page_of(request, lambda start, count: list(islice(entries, start, start + count)))
    return page(request, "admin/log.html", {"found": found, "q": words})


def _grants_page(name: str) -> str:
    return f"{HOME}/grants?{urlencode({'name': name})}"
