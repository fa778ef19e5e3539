"""The console in a real browser, from the first link to a release."""

import re

import pytest
from playwright.sync_api import expect

from app.auth.accounts import first_link
from app.jobs.runs import run_job
from app.leaderboard.fitting.job import refit_job
from app.operations import activity
from tests.support.arenas import serving
from tests.support.battle_page import button, send, wait_until_ready
from tests.support.browser import assert_accessible, assert_fits_screen
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from tests.support.stored_battles import add_battles
from tests.support.stored_votes import add_votes

pytestmark = pytest.mark.only("sqlite")
PASSWORD = "correct horse battery"


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def open_tab(page, name):
    link(page.get_by_role("navigation", name="Console"), name).click()


def check(page, heading):
    expect(page.get_by_role("heading", name=heading).first).to_be_visible()
    page.wait_for_load_state()
    assert_accessible(page)
    assert_fits_screen(page)


@pytest.mark.timeout(600)
def test_a_new_admin_signs_in_adds_a_model_sees_it_battle_retires_it_compares_and_downloads(
    arena, url, new_page, fake, command
):
    fake.script("dune-mini", "Hello from the dunes.")
    page = new_page(url)
    page.on("dialog", lambda dialog: dialog.accept())

    page.goto(first_link(arena))
    check(page, "Make the first admin")
    for label, text in (("Name", "ada"), ("New password", PASSWORD), ("The same again", PASSWORD)):
        page.get_by_label(label).fill(text)
    button(page, "Save and sign in").click()
    button(page, "Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()
    page.goto("/admin/models")
    check(page, "Sign in")
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    check(page, "Models")

    link(page, "Birch 9B").click()
    expect(page.get_by_text("Set in the config file")).to_be_visible()
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    open_tab(page, "Models")
    link(page, "Add a model").click()
    button(page, "dune-mini").click()
    page.get_by_label("Name", exact=True).fill("Dune")
    check(page, "Add a model")
    button(page, "Add model").click()
    button(page, "Ask").click()
    expect(page.locator(".answer")).to_have_text("Hello from the dunes.")
    check(page, "Dune")

    link(page, "Battle").click()
    send(page, "Which way is north?")
    wait_until_ready(page)
    side = page.locator(".pane", has_text="dunes").get_attribute("data-side")
    button(page, f"{side.upper()} is better").click()
    expect(page.get_by_role("heading", name="You preferred Dune")).to_be_visible()
    page.goto("/admin/battles")
    check(page, "Battles")
    link(page, "Which way is north?").click()
    check(page, re.compile("Dune against|against Dune"))

    link(page, "Dune").click()
    button(page, "Retire").click()
    expect(page.get_by_role("status")).to_contain_text("Dune is retired")
    add_votes(arena, "Dune", "Aurora 70B", "a" * 45 + "b" * 15)
    open_tab(page, "Overview")
    button(page, "Refit now").click()
    expect(page.locator("#refit")).to_contain_text("Asked for")
    run_job(arena, refit_job(arena)), run_job(arena, activity.JOB)
    expect(page.locator("#refit")).to_contain_text(re.compile(r"Counted\s*61"))
    page.reload()
    check(page, "Battles a day")

    link(page, "Leaderboard").click()
    expect(page.get_by_role("row", name="Dune")).to_contain_text(re.compile("retired", re.IGNORECASE))
    link(page, "Compare").click()
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"Dune wins 7\d%"))
    assert_accessible(page)

    page.goto("/admin/data/releases")
    button(page, "Make the release").click()
    to_release = link(page, re.compile(r"^Download .+\.zip$"))
    expect(to_release).to_be_visible(timeout=120_000)
    assert_accessible(page)
    with page.expect_download() as download:
        to_release.click()
    download.value.save_as(command.folder / "release.zip")
    command("verify", "release.zip")

    open_tab(page, "Log")
    check(page, "Log")
    expect(page.locator("tbody th")).to_contain_text(["Made a release", "Retired a model", "Added a model"])
    open_tab(page, "Admins")
    check(page, "Admins")


def test_a_search_goes_on_by_itself_through_older_battles(arena, admin_page, monkeypatch):
    monkeypatch.setattr("app.admin.battle_search.BATCH", 2)
    monkeypatch.setattr("app.admin.battle_search.SECONDS", 0)
    add_battles(arena, "The needle")
    add_battles(arena, *["Hay"] * 5)
    admin_page.goto("/admin/battles?q=needle")
    expect(admin_page.locator(".battle-list li")).to_contain_text(["The needle", "reached the first battle"])


def test_a_voter_on_a_phone_signs_in_at_another_site_and_comes_back(make_arena, serve, new_page, monkeypatch):
    provider = IdentityProvider()
    provider.person = {"sub": "vera-2"}
    monkeypatch.setenv("CLIENT_SECRET", CLIENT_SECRET)
    with serving(provider.app) as provider.url:
        client = {"client_id": CLIENT_ID, "client_secret_env": "CLIENT_SECRET", "label": "Example"}
        arena = make_arena(sign_in={"oidc": client | {"issuer": provider.url, "required_of_voters": True}})
        # To a browser, localhost and 127.0.0.1 are different sites.
        page = new_page(serve(arena).replace("127.0.0.1", "localhost"), phone=True, dark=True)
        page.goto("/me")
        check(page, "Sign in")
        link(page, "Sign in with Example").click()
        expect(page).to_have_url(re.compile("/me$"))
        link(page, "Sign out").click()
        button(page, "Sign out of this browser").click()
        expect(page.get_by_text("You are signed out.")).to_be_visible()
