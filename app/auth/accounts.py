"""Accounts with a password, their roles, and the ways in which a password is set."""

import logging
import re
import secrets
import unicodedata
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.auth import links, passwords
from app.auth.admin_log import log_action
from app.auth.rate_limits import RateLimit, network_of, refill, spend
from app.auth.roles import A_ROLE, Role
from app.auth.sessions import require_still_admin, start_for_account
from app.auth.tables import Account, PasswordLink, SignIn
from app.context import Arena
from app.db import now
from app.errors import Conflict, Forbidden, NotFound, UserError
from app.languages import N_, _
from app.notices import Notice, Wording
from app.text import storable

log = logging.getLogger(__name__)
_NAME = re.compile(r"\w[\w.@+-]{0,99}")
_TOO_MANY = N_("That was too many attempts. Try again in {wait}.")
# The tight limit is on a name at one address, so that a stranger cannot cheaply lock an admin out.
ON_NAME_AT_ADDRESS = RateLimit("sign_in", 5, 900, _TOO_MANY)
ON_ADDRESS = RateLimit("sign_in_address", 30, 900, _TOO_MANY)
ON_NAME = RateLimit("sign_in_name", 100, 3600, _TOO_MANY)
_WORDING = Wording(
    {
        "no_admin": "No admin is named {name!r}. {control[admins]} shows them.",
        "no_link": "There is no pending link for {name!r}. {control[links]} shows them.",
    },
    {"admins": "The Admins page", "links": "The Admins page"},
)


def account_name(typed: str) -> str:
    name = _normal(typed)
    if not _NAME.fullmatch(name):
        raise UserError("A name has up to 100 letters, digits and . _ @ + -, with no spaces.")
    return name


def find_account(session: Session, name: str) -> Account | None:
    return session.scalar(select(Account).where(Account.name == _normal(name)))


def require_account(session: Session, name: str) -> Account:
    if account := find_account(session, name):
        return account
    raise NotFound(Notice("no_admin", {"name": name[:100]}), _WORDING)


def sign_in(arena: Arena, name: str, password: str, address: str) -> str:
    """A new session's token."""
    account = _check_password(arena, name, password, address)
    fresh_hash = passwords.rehash(password) if passwords.is_outdated(account.password_hash) else None
    with arena.db.write() as session:
        # The password may have been changed, to shut someone out, while the old one was being checked.
        unchanged = update(Account).filter_by(id=account.id, password_hash=account.password_hash)
        kept = unchanged.values(password_hash=fresh_hash or account.password_hash).returning(Account)
        if (current := session.scalar(kept)) is None:
            raise _wrong_password()
        log_action(session, account.name, "signed_in")
        return start_for_account(arena, session, current)


def change_password(arena: Arena, name: str, old: str, new: str, address: str) -> str:
    """Signs the admin out everywhere, and returns a new session's token for the browser that asked."""
    try:
        _check_password(arena, name, old, address)
    except Forbidden:
        raise Forbidden("That is not your current password.", code="wrong_password") from None
    password_hash = passwords.hash_password(new)
    with arena.db.lock("accounts"), arena.db.write() as session:
        role = require_account(session, name).role
        return start_for_account(arena, session, _store(session, name, password_hash, by=name, role=role))


def set_password(arena: Arena, name: str, password: str, *, by: str, new: bool, role: Role = "admin") -> None:
    """Add an account with this role, or reset one, which keeps its own."""
    name, password_hash = account_name(name), passwords.hash_password(password)
    with arena.db.lock("accounts"), arena.db.write() as session:
        if not new:
            require_account(session, name)
        elif find_account(session, name):
            raise Conflict(f"There is already an admin named {name}. `arena admin password` resets one.")
        _store(session, name, password_hash, by=by, role=role).link_by = None


def set_role(arena: Arena, name: str, role: Role, *, by: str, sign_in: SignIn | None = None) -> str:
    """It holds from the account's next request. Returns what to tell the admin."""
    name = _normal(name)
    if name == by:
        raise Conflict("You cannot change your own role. Ask another admin.")
    with arena.db.lock("accounts"), arena.db.write() as session:
        require_still_admin(arena, session, sign_in)
        account = require_account(session, name)
        if account.role == role:
            return f"{name} is {A_ROLE[role]} already."
        _refuse_last_admin(arena, session, account)
        log_action(session, by, "role_changed", name=name, before=account.role, role=role)
        account.role = role
        _end_first_link(session, account)
        ended = links.end_links(session, links.made_by_account(name), by=by, why="link_maker_lost_rights")
    return f"{name} is now {A_ROLE[role]}.{_links_ended(ended)}"


@dataclass(frozen=True)
class Removal:
    name: str
    # False where the name had only been invited.
    had_account: bool
    # The names for which this admin had made links, which have ended.
    ended_links: list[str]

    @property
    def outcome(self) -> str:
        if not self.had_account:
            return f"The invitation of {self.name} is withdrawn."
        return f"{self.name} is removed, and can no longer sign in.{_links_ended(self.ended_links)}"


def remove_account(arena: Arena, name: str, *, by: str, sign_in: SignIn | None = None) -> Removal:
    """Also withdraws an invitation to that name. The sessions, and the links made, go with the account."""
    name = _normal(name)
    if name == by:
        raise Conflict("You cannot remove your own account. Ask another admin.")
    with arena.db.lock("accounts"), arena.db.write() as session:
        require_still_admin(arena, session, sign_in)
        invited = session.scalar(delete(PasswordLink).filter_by(name=name).returning(PasswordLink.id))
        if invited and not find_account(session, name):
            log_action(session, by, "admin_uninvited", name=name)
            return Removal(name, had_account=False, ended_links=[])
        account = require_account(session, name)
        # With no account left, the arena is as it began, and offers the link that makes the first admin.
        if has_accounts(session, Account.id != account.id):
            _refuse_last_admin(arena, session, account)
        session.delete(account)
        log_action(session, by, "admin_removed", name=name)
        ended = links.end_links(session, links.made_by_account(name), by=by, why="link_maker_removed")
        return Removal(name, had_account=True, ended_links=ended)


def link_warning(arena: Arena, name: str) -> str | None:
    """What a link for this name does besides inviting someone new."""
    name, warnings = account_name(name), []
    with arena.db.read() as session:
        if account := find_account(session, name):
            warnings.append(
                f"{name} is already {A_ROLE[account.role]}. Whoever opens the link resets that "
                f"{account.role}'s password. The role stays as it is."
            )
        for link in links.pending_links(arena, session):
            if link.name == name:
                warnings.append(f"It replaces the link that {link.made_by} made for {name}.")
    return " ".join(warnings) or None


def make_link(
    arena: Arena, name: str, *, by: str, sign_in: SignIn | None = None, role: Role = "admin"
) -> str:
    """The path of a link that invites to this role, or resets a password. It replaces an earlier one."""
    name = account_name(name)
    if not arena.config.sign_in.passwords:
        raise Conflict("Passwords are switched off: see `passwords` under [sign_in] in the config file.")
    with arena.db.lock("accounts"), arena.db.write() as session:
        session.execute(delete(PasswordLink).filter_by(name=name))
        if account := find_account(session, name):
            role, code = account.role, "reset_link_made"
        else:
            code = "admin_invited" if role == "admin" else "member_invited"
        log_action(session, by, code, name=name, role=role)
        return links.path_of(arena, links.new_link(arena, session, name, role, by, sign_in))


def withdraw_link(arena: Arena, name: str, *, by: str) -> str:
    """Leaves the account, if there is one, as it is. Returns what to tell the admin."""
    name = _normal(name)
    with arena.db.lock("accounts"), arena.db.write() as session:
        if not links.end_links(session, PasswordLink.name == name, by=by, why="link_withdrawn"):
            raise NotFound(Notice("no_link", {"name": name[:100]}), _WORDING)
    return f"The link for {name} no longer works."


def sign_everybody_out(arena: Arena, *, by: str) -> None:
    with arena.db.lock("accounts"), arena.db.write() as session:
        session.execute(delete(SignIn))
        # This is how the rights of someone whom the identity provider has removed are ended early.
        links.end_links(session, links.made_through_oidc(), by=by, why="link_maker_signed_out")
        log_action(session, by, "everybody_signed_out")


def first_link(arena: Arena) -> str | None:
    """While no admin can sign in, the path that makes the first admin. Every process gets the same one."""
    oidc = arena.config.sign_in.oidc
    if oidc and oidc.names_admins:
        return None
    with arena.db.lock("accounts"), arena.db.write() as session:
        if has_accounts(session, Account.role == "admin"):
            return None
        session.execute(delete(PasswordLink).where(PasswordLink.expires_at < now()))
        link = session.scalar(select(PasswordLink).where(PasswordLink.name.is_(None)))
        link = link or PasswordLink(id=secrets.token_hex(8), maker_kind="command")
        link.expires_at = links.full_term()
        session.add(link)
        return links.path_of(arena, link)


def announce_first_link(arena: Arena, address: str) -> None:
    """For `arena serve` itself, not for each of its web processes, so that it is printed once."""
    if path := first_link(arena):
        reachable = address.replace("//0.0.0.0:", "//localhost:").replace("//[::]:", "//localhost:")
        # A warning, so that no log level hides the only way in.
        log.warning("There is no admin yet. Make one at this one-time link: %s", reachable.rstrip("/") + path)


def has_accounts(session: Session, *which: ColumnElement[bool]) -> bool:
    return session.scalar(select(Account.id).where(*which).limit(1)) is not None


def use_link(arena: Arena, token: str, name: str, password: str) -> str:
    """Set the password, use the link up, and return a new session's token."""
    with arena.db.read() as session:
        name = links.open_link(arena, session, token).name or account_name(name)
    password_hash = passwords.hash_password(password)
    with arena.db.lock("accounts"), arena.db.write() as session:
        link = links.open_link(arena, session, token)  # it may have been used or ended meanwhile
        if link.name is None and find_account(session, name):
            raise Conflict(f"There is already an account named {name}. Choose another name.")
        account = _store(session, name, password_hash, by=name, role=link.role, link_by=link.made_by)
        return start_for_account(arena, session, account)


def _check_password(arena: Arena, name: str, password: str, address: str) -> Account:
    """Throttled whatever `[limits] enabled` says: a load test is no reason to allow guessing."""
    if not arena.config.sign_in.passwords:
        raise Forbidden("This arena takes no passwords.")
    name, network = _normal(name), network_of(address)
    spend(arena, (ON_NAME_AT_ADDRESS, f"{network} {name}"), (ON_ADDRESS, network), (ON_NAME, name))
    with arena.db.read() as session:
        account = find_account(session, name)
    if not passwords.matches(account.password_hash if account else None, password) or account is None:
        if account:  # an unknown name may be a password typed into the wrong field
            with arena.db.write() as session:
                log_action(session, account.name, "wrong_password")
        raise _wrong_password()
    refill(arena, ON_NAME_AT_ADDRESS, f"{network} {name}")
    return account


def _wrong_password() -> Forbidden:
    return Forbidden(_("The name or the password is wrong."), code="wrong_password")


def _store(
    session: Session, name: str, password_hash: str, *, by: str, role: Role, link_by: str | None = None
) -> Account:
    """`role` is for a new account."""
    account = find_account(session, name) or Account(name=name, role=role)
    code = "password_changed" if account.id else "admin_added" if role == "admin" else "member_added"
    log_action(
        session, by, f"{code}_by_link" if link_by else code, name=name, role=account.role, made_by=link_by
    )
    account.password_hash = password_hash
    if link_by not in (None, name):  # a link to oneself must not hide who let the account in
        account.link_by = link_by
    session.add(account)
    session.flush()
    session.execute(delete(SignIn).filter_by(account_id=account.id))
    session.execute(delete(PasswordLink).filter_by(name=name))
    _end_first_link(session, account)
    # A new password is how someone who got hold of the account is shut out, and they may have made links.
    links.end_links(session, links.made_by_account(name), by=by, why="link_maker_reset")
    return account


def _end_first_link(session: Session, account: Account) -> None:
    if account.role == "admin":
        session.execute(delete(PasswordLink).filter_by(name=None))


def _refuse_last_admin(arena: Arena, session: Session, account: Account) -> None:
    oidc = arena.config.sign_in.oidc
    others = has_accounts(session, Account.role == "admin", Account.id != account.id)
    if account.role == "admin" and not (others or (oidc and oidc.names_admins)):
        raise Conflict(
            f"{account.name} is the last admin. Make someone else an admin first.", code="last_admin"
        )


def _links_ended(names: list[str]) -> str:
    return f" The links that they made for {', '.join(names)} no longer work." if names else ""


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", storable(name[:200])).strip().lower()
