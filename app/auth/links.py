"""One-time links that set an admin's password. A link lasts no longer than the rights of whoever made it."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from app.auth.access import SIGN_IN_PATH, TOKEN_ADMIN
from app.auth.admin_log import log_action
from app.auth.cookies import same
from app.auth.roles import Role
from app.auth.sessions import require_still_admin, role_of_subject
from app.auth.tables import PasswordLink, SignIn
from app.context import Arena
from app.db import now
from app.errors import NotFound

LINK_PATH = f"{SIGN_IN_PATH}/link"
LINK_HOURS = 24


def new_link(
    arena: Arena, session: Session, name: str, role: Role, by: str, sign_in: SignIn | None
) -> PasswordLink:
    """Call it under the accounts' lock. With no sign-in, `by` is the admin token or ran a command."""
    require_still_admin(arena, session, sign_in)
    link = PasswordLink(id=secrets.token_hex(8), name=name, role=role, made_by=by, expires_at=full_term())
    if by == TOKEN_ADMIN:
        link.maker_kind, link.maker_key = "token", _token_hash(arena)
    elif sign_in is None:
        link.maker_kind = "command"
    elif sign_in.subject_hash is None:
        link.maker_kind = "account"
    else:
        link.maker_kind, link.maker_key, link.maker_groups = "oidc", sign_in.subject_hash, sign_in.groups
        # The provider vouches for someone only at sign-in, and may have removed them since.
        vouched_until = sign_in.created_at + timedelta(hours=arena.config.sign_in.admin_hours)
        link.expires_at = min(link.expires_at, vouched_until)
    session.add(link)
    return link


def full_term() -> datetime:
    return now() + timedelta(hours=LINK_HOURS)


def path_of(arena: Arena, link: PasswordLink) -> str:
    return f"{LINK_PATH}/{link.id}-{_signature(arena, link.id)}"


def open_link(arena: Arena, session: Session, token: str) -> PasswordLink:
    link_id, _, signature = token.partition("-")
    link = session.get(PasswordLink, link_id) if same(signature, _signature(arena, link_id)) else None
    if link is None or not _works(arena, link):
        raise NotFound(
            "This link has been used or withdrawn, or has expired. Sign in at /admin, or get a new link from "
            "an admin or from `arena admin link NAME`.",
            code="link_expired",
        )
    return link


def pending_links(arena: Arena, session: Session) -> list[PasswordLink]:
    """The invitations and reset links that would work now."""
    named = select(PasswordLink).where(PasswordLink.name.is_not(None)).order_by(PasswordLink.name)
    return [link for link in session.scalars(named) if _works(arena, link)]


def end_links(session: Session, which: ColumnElement[bool], *, by: str, why: str) -> list[str]:
    """`why` is the code for the log. Returns the names that the links were for."""
    ended = (
        delete(PasswordLink)
        .where(which)
        .returning(PasswordLink.name, PasswordLink.made_by, PasswordLink.expires_at)
    )
    names = []
    for name, made_by, expires_at in session.execute(ended).all():
        if name and expires_at > now():
            log_action(session, by, why, name=name, made_by=made_by)
            names.append(name)
    return sorted(names)


def made_by_account(name: str) -> ColumnElement[bool]:
    return (PasswordLink.maker_kind == "account") & (PasswordLink.made_by == name)


def made_through_oidc(subject_hash: str | None = None) -> ColumnElement[bool]:
    """By this subject, or by any."""
    through_oidc = PasswordLink.maker_kind == "oidc"
    return through_oidc & (PasswordLink.maker_key == subject_hash) if subject_hash else through_oidc


def _works(arena: Arena, link: PasswordLink) -> bool:
    """Rights that the config or the environment gives are checked here, since they end with no notice.

    An account's links are deleted when it is removed, or gets a new password or a lesser role.
    """
    if link.expires_at < now() or not arena.config.sign_in.passwords:
        return False
    if link.maker_kind == "oidc":
        return role_of_subject(arena, link.maker_key or "", link.maker_groups or []) == "admin"
    if link.maker_kind == "token":
        return bool(arena.settings.admin_token) and link.maker_key in (None, _token_hash(arena))
    return link.maker_kind in ("account", "command")


def _token_hash(arena: Arena) -> str:
    return arena.sign("link_maker", arena.settings.admin_token or "")


def _signature(arena: Arena, link_id: str) -> str:
    return arena.sign("password_link", link_id)[:32]
