"""Fixtures for a signed-in admin: an HTTP client, and a browser page."""

import re

import pytest
from argon2 import PasswordHasher
from sqlalchemy import select

from app.auth import passwords
from app.auth.admin_log import read_log
from app.auth.sessions import SESSION_COOKIE, start_for_account
from app.auth.tables import Account

ADMIN_NAME = "ada"
BROWSER = {"accept": "text/html"}


def admin_session(arena, name=ADMIN_NAME, role="admin"):
    """A real session's token. The account has no usable password, which saves Argon2's deliberate cost."""
    with arena.db.write() as session:
        account = session.scalar(select(Account).filter_by(name=name)) or Account(
            name=name, role=role, password_hash=""
        )
        session.add(account)
        session.flush()
        return start_for_account(arena, session, account)


def sign_in_client(arena, client, name=ADMIN_NAME, role="admin"):
    """Makes an httpx client an admin's, which sends the CSRF token with every request."""
    token = admin_session(arena, name, role)
    client.cookies.set(SESSION_COOKIE, token, domain=client.base_url.host)
    client.headers["x-csrf-token"] = arena.sign("csrf", token)
    return client


def sign_in_page(arena, page, url, name=ADMIN_NAME, role="admin"):
    page.context.add_cookies(
        [{"name": SESSION_COOKIE, "value": admin_session(arena, name, role), "url": url}]
    )
    return page


def submit(client, form_page, action=None, **fields):
    """Sends a form as a browser does: with the CSRF token of the page that it is on."""
    token = re.search(r'name="csrf_token" value="(\w+)"', client.get(form_page).text)[1]
    return client.post(action or form_page, data=fields | {"csrf_token": token})


def logged_actions(arena):
    """(admin, action, detail), oldest first."""
    with arena.db.read() as session:
        return [(entry.admin, entry.action, entry.detail) for entry in read_log(session)][::-1]


@pytest.fixture
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(time_cost=1, memory_cost=64, parallelism=1))


@pytest.fixture
def admin(arena, url, connect):
    return sign_in_client(arena, connect(url))


@pytest.fixture
def admin_page(arena, url, new_page):
    return sign_in_page(arena, new_page(url), url)
