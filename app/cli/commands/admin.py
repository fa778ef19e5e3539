"""`arena admin`: the admins' accounts, and the log of what they did."""

import shlex
import sys
from contextlib import closing
from itertools import islice
from typing import Annotated

import typer
from sqlalchemy import select

from app.admin import grants_of
from app.auth import (
    A_ROLE,
    LINK_HOURS,
    Account,
    LogEntry,
    Role,
    accounts,
    command_admin,
    find_account,
    pending_links,
    read_log,
    remove_account,
    withdraw_link,
)
from app.cli.arena import address, open_arena
from app.cli.output import FormatOption, print_lines, print_note, print_records, print_warnings
from app.context import Arena
from app.text import storable

admin = typer.Typer()
Name = Annotated[str, typer.Argument(help="The admin's name.")]
_ROLES = "A viewer reads boards and reports. An analyst also runs studies and exports. An admin does all."
RoleOption = Annotated[Role, typer.Option(help=f"The role of a new account. {_ROLES}")]
_GRANT_COLUMNS = ["kind", "given_to", "ended_by"]


@admin.command()
def add(name: Name, role: RoleOption = "admin") -> None:
    """Add an admin, analyst or viewer. The password is asked for, or read from standard input."""
    _set_password(name, new=True, role=role)
    print_lines(f"{name} is {A_ROLE[role]}, and can sign in at /admin.")


@admin.command("role")
def set_role(name: Name, role: Annotated[Role, typer.Argument(help=_ROLES)]) -> None:
    """Give an account another role. It holds at once."""
    with open_arena() as arena:
        print_lines(accounts.set_role(arena, name, role, by=command_admin()))
        if role != "admin":
            _print_grants(_grant_rows(arena, name))


@admin.command()
def password(name: Name) -> None:
    """Set an admin's password, and sign them out everywhere."""
    _set_password(name, new=False)
    print_lines(f"{name} has a new password, and is signed out everywhere.")


@admin.command()
def link(name: Name, role: RoleOption = "admin") -> None:
    """Print a one-time link with which a new or existing admin chooses a password."""
    with open_arena() as arena:
        warning = accounts.link_warning(arena, name)
        path = accounts.make_link(arena, name, by=command_admin(), role=role)
        public_url = arena.config.server.public_url
    print_lines(address(arena, path))
    elsewhere = "" if public_url else " If the arena is at another address, use that with the same path."
    print_note(f"The link works once, within {LINK_HOURS} hours.{elsewhere}")
    if warning:
        print_warnings([warning])


@admin.command()
def links(format: FormatOption = "table") -> None:
    """List the invitations and reset links that still work."""
    with open_arena() as arena, arena.db.read() as session:
        rows = [
            (
                each.name,
                "reset" if find_account(session, each.name or "") else "invitation",
                each.made_by,
                each.expires_at,
                each.role,
            )
            for each in pending_links(arena, session)
        ]
    print_records(["name", "kind", "made_by", "expires_at", "role"], rows, format)


@admin.command()
def withdraw(name: Name) -> None:
    """Withdraw the invitation or reset link for a name. An account stays as it is."""
    with open_arena() as arena:
        print_lines(withdraw_link(arena, name, by=command_admin()))


@admin.command()
def remove(name: Name) -> None:
    """Remove an admin, or withdraw an invitation. They are signed out at once, and their links end."""
    with open_arena() as arena:
        removal = remove_account(arena, name, by=command_admin())
        given = _grant_rows(arena, removal.name)
    print_lines(removal.outcome)
    _print_grants(given)


@admin.command()
def grants(
    name: Annotated[str, typer.Argument(help="A present or former admin, as the log names them.")],
    format: FormatOption = "table",
) -> None:
    """List the tokens, studies' invitations and admins that someone has let in."""
    with open_arena() as arena:
        print_records(_GRANT_COLUMNS, _grant_rows(arena, name), format)


@admin.command("sign-out")
def sign_out() -> None:
    """Sign everybody out of every browser: admins, and voters who signed in."""
    with open_arena() as arena:
        accounts.sign_everybody_out(arena, by=command_admin())
    print_lines("Everybody is signed out.")


@admin.command("list")
def list_(format: FormatOption = "table") -> None:
    """List the accounts that have a password, with their roles."""
    query = select(Account.name, Account.created_at, Account.signed_in_at, Account.role).order_by(
        Account.name
    )
    with open_arena() as arena, arena.db.read() as session:
        print_records(["name", "created_at", "signed_in_at", "role"], session.execute(query).all(), format)


@admin.command()
def log(
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many of the latest entries.")] = 50,
    format: FormatOption = "table",
) -> None:
    """Show what admins did, newest first."""
    with open_arena() as arena, arena.db.read() as session, closing(read_log(session)) as entries:
        print_records(LogEntry._fields, list(islice(entries, limit)), format)


def _grant_rows(arena: Arena, name: str) -> list[tuple[str, str, str]]:
    with arena.db.read() as session:
        # Accounts' names are in lower case. Those from OpenID Connect are not.
        given = grants_of(session, storable(name)) or grants_of(session, storable(name).strip().lower())
    return [
        *(("token", each.name, f"arena tokens revoke {each.id}") for each in given.tokens),
        *(
            ("study invitation", each.label, f"arena study revoke {study.name} {each.id}")
            for each, study in given.invitations
        ),
        *(("admin", each.name, f"arena admin remove {shlex.quote(each.name)}") for each in given.accounts),
    ]


def _print_grants(given: list[tuple[str, str, str]]) -> None:
    if given:
        print_lines("The access that they gave to others stays until you end it:")
        print_records(_GRANT_COLUMNS, given, "table")


def _set_password(name: str, *, new: bool, role: Role = "admin") -> None:
    with open_arena() as arena:
        # Never an option: that would leave it in the shell's history and the list of processes.
        if sys.stdin.isatty():
            typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        else:
            typed = sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
        accounts.set_password(arena, name, typed, by=command_admin(), new=new, role=role)
