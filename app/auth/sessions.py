"""Signed-in browsers. The cookie is a random token, and removing its row revokes it in every process."""

import secrets
from collections.abc import Collection
from datetime import timedelta

from fastapi import Request
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app.auth.admin_log import log_action
from app.auth.roles import ROLES, Member, Role
from app.auth.tables import Account, SignIn
from app.context import Arena
from app.db import now
from app.errors import Forbidden
from app.web import get_arena

SESSION_COOKIE = "arena_session"


def lifetime(arena: Arena) -> timedelta:
    """How long a browser stays signed in. An admin's rights may end sooner: see `member_in`."""
    config = arena.config.sign_in
    as_voter = timedelta(days=config.voter_days if config.required_of_voters else 0)
    return max(timedelta(hours=config.admin_hours), as_voter)


def start_for_account(arena: Arena, session: Session, account: Account) -> str:
    account.signed_in_at = now()
    return _start(arena, session, SignIn(account_id=account.id, name=account.name))


def start_for_subject(
    arena: Arena, session: Session, subject: str, groups: list[str], name: str | None
) -> str:
    """`name` is None for someone with no role."""
    hashed = subject_hash(arena, subject)
    if name:
        role = role_of_subject(arena, hashed, groups)
        log_action(
            session, name, "signed_in_through_oidc" if role == "admin" else "signed_in_with_role", role=role
        )
        # What the provider says now holds in their other browsers too.
        session.execute(update(SignIn).filter_by(subject_hash=hashed).values(groups=groups))
    return _start(arena, session, SignIn(subject_hash=hashed, groups=groups, name=name))


def _start(arena: Arena, session: Session, sign_in: SignIn) -> str:
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    token = secrets.token_urlsafe(32)
    sign_in.token_hash = arena.sign("session", token)
    sign_in.expires_at = now() + lifetime(arena)
    session.add(sign_in)
    return token


def current_sign_in(request: Request) -> SignIn | None:
    """Queries the database once a request, and only where there is a cookie."""
    if not hasattr(request.state, "sign_in"):
        arena, found = get_arena(request), None
        if token := request.cookies.get(SESSION_COOKIE):
            with arena.db.read() as session:
                found = session.get(SignIn, arena.sign("session", token))
        request.state.sign_in = found if found and found.expires_at > now() else None
    sign_in: SignIn | None = request.state.sign_in
    return sign_in


def end_current(request: Request, session: Session) -> None:
    token_hash = get_arena(request).sign("session", request.cookies.get(SESSION_COOKIE, ""))
    session.execute(delete(SignIn).where(SignIn.token_hash == token_hash))


def sign_out(request: Request) -> None:
    member = signed_in_member(request)
    with get_arena(request).db.write() as session:
        end_current(request, session)
        if member:
            log_action(session, member.name, "signed_out")


def end_admin_sessions(session: Session, hashed: str) -> None:
    """For a subject to whom the provider no longer gives a role. Only a session with a role has a name."""
    session.execute(delete(SignIn).where(SignIn.subject_hash == hashed, SignIn.name.is_not(None)))


def signed_in_member(request: Request) -> Member | None:
    sign_in = current_sign_in(request)
    return member_in(get_arena(request), sign_in) if sign_in else None


def member_in(arena: Arena, sign_in: SignIn) -> Member | None:
    """The role is read from the account or the config each time, so that a change holds at once."""
    config = arena.config.sign_in
    if sign_in.name is None or now() > sign_in.created_at + timedelta(hours=config.admin_hours):
        return None
    if sign_in.subject_hash is None:
        role = sign_in.account.role if sign_in.account and config.passwords else None
    else:
        role = role_of_subject(arena, sign_in.subject_hash, sign_in.groups)
    return Member(sign_in.name, role) if role else None


def require_still_admin(arena: Arena, session: Session, sign_in: SignIn | None) -> None:
    """Call it under the accounts' lock: another admin may have ended these rights since the request began."""
    if sign_in is None:  # the admin token, or a command
        return
    current = session.get(SignIn, sign_in.token_hash)
    if not (current and (member := member_in(arena, current)) and member.role == "admin"):
        raise Forbidden("You have just been signed out or given another role, so nothing was done.")


def role_of_subject(arena: Arena, hashed: str, groups: Collection[str]) -> Role | None:
    """The highest that the config gives."""
    if (oidc := arena.config.sign_in.oidc) is None:
        return None
    for role in reversed(ROLES):
        subjects, named = oidc.roles[role]
        if any(group in named for group in groups) or any(subject_hash(arena, s) == hashed for s in subjects):
            return role
    return None


def subject_hash(arena: Arena, subject: str) -> str:
    """A subject means something only at its own issuer."""
    oidc = arena.config.sign_in.oidc
    return arena.lasting_hash("subject", f"{oidc.issuer.rstrip('/') if oidc else ''} {subject}")
