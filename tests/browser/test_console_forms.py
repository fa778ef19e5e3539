"""The console's forms in the hands of an impatient admin."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from app.catalog.manage import editing
from app.texts import Battle
from tests.support.admins import logged_actions, sign_in_page
from tests.support.battle_page import button
from tests.support.browser import assert_accessible, assert_fits_screen
from tests.support.topics import labels, topics_section, voted

pytestmark = pytest.mark.only("sqlite")


def test_a_double_click_and_a_reload_show_the_one_token(arena, admin_page):
    admin_page.goto("/admin/data/tokens")
    admin_page.get_by_label("Whom it is for").fill("Lab")
    button(admin_page, "Make a token").dblclick()
    token = admin_page.locator("#new-token").inner_text()
    admin_page.reload()
    expect(admin_page.locator("#new-token")).to_have_text(token)
    assert logged_actions(arena) == [("ada", "Made a researcher's token", "Lab")]


def test_a_stale_model_form_shows_both_texts_and_can_still_be_sent(arena, admin_page, console):
    with editing(arena, by="grace") as editor:
        model = editor.add({"name": "Dune", "provider": "gateway", "model": "dune", "system_prompt": "A\nB"})
    admin_page.goto(f"/admin/models/{model.id}/edit")
    admin_page.get_by_label("System prompt").fill("Be kind.\nAlways.")
    with editing(arena, by="grace") as editor:
        editor.edit(editor.model("Dune"), {"system_prompt": "Be brief.", "license": "MIT"})
    console.allow("status of 409")
    button(admin_page, "Save").click()
    expect(admin_page.get_by_role("main")).to_contain_text("Be brief.")
    expect(admin_page.get_by_role("main")).to_contain_text("Be kind.")
    assert_accessible(admin_page)
    assert_fits_screen(admin_page)
    button(admin_page, "Send mine anyway").click()
    expect(admin_page.get_by_text("Changed for Dune: system_prompt.")).to_be_visible()


def test_topics_saved_in_several_tabs(make_arena, serve, new_page, console):
    url = serve(arena := make_arena(topics=topics_section()))
    vote_id = voted(arena, "Can I leave?")
    with arena.db.read() as session:
        address = f"/admin/battles/{session.scalar(select(Battle.id))}"
    first = sign_in_page(arena, new_page(url), url)
    second, third = first.context.new_page(), first.context.new_page()
    for tab, topic in ((first, "law"), (second, "santé"), (third, "santé")):
        tab.goto(address)
        tab.get_by_label(topic, exact=True).check()
    console.allow("status of 409")
    button(first, "Save topics").click()
    expect(first.get_by_text("The topics are saved.")).to_be_visible()
    button(second, "Save topics").click()
    expect(second.get_by_role("main")).to_contain_text("topics › votes")
    button(second, "Send mine anyway").click()
    expect(second.get_by_text("The topics are saved.")).to_be_visible()
    second.go_back()
    expect(second.get_by_label("santé", exact=True)).to_be_checked()
    button(third, "Save topics").click()
    expect(third.get_by_text("The topics are saved.")).to_be_visible()
    assert labels(arena) == {vote_id: "santé"}
    third.goto("/admin/topics")
    expect(third.get_by_role("main")).to_contain_text("board may count fewer")
