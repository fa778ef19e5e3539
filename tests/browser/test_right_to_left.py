"""In Arabic, A stands on the right, and buttons, arrows, keys and swipes agree."""

import pytest
from playwright.sync_api import expect

from tests.support.battle_page import stored_votes, wait_until_ready
from tests.support.browser import assert_fits_screen

pytestmark = pytest.mark.only("sqlite")


def start_in_arabic(page):
    page.goto("/?lang=ar")
    page.locator("#prompt").fill("Why is the sky blue?")
    page.locator("#send").click()
    wait_until_ready(page)


def left_edge(page, selector):
    return page.locator(selector).bounding_box()["x"]


def test_each_vote_stands_under_its_answer_and_arrows_move_as_they_point(new_page, url, arena):
    page = new_page(url)
    start_in_arabic(page)
    assert left_edge(page, "#turn-1-a") > left_edge(page, "#turn-1-b")
    assert left_edge(page, "[value=model_a]") > left_edge(page, "[value=model_b]")
    assert page.locator("[value=model_a] svg").evaluate("icon => icon.getScreenCTM().a") < 0
    expect(page.locator("#turn-1-a p").first).to_have_css("direction", "ltr")

    for key in ("Escape", "2", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#vote .selected")).to_have_attribute("value", "model_a")
    # As Safari sends the Enter that ends a composition.
    ending = {"type": "keyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", ending)
    for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#reveal")).to_be_visible()
    assert stored_votes(arena) == [("model_b", 1)]


def test_on_a_phone_the_switch_and_a_swipe_agree_on_the_answer_in_view(new_page, url):
    page = new_page(url, phone=True)
    start_in_arabic(page)
    assert_fits_screen(page)
    a, b = page.locator(".pane-switch button").all()
    b.click()
    expect(page.locator("#turn-1-b")).to_be_in_viewport(ratio=0.9)
    expect(b).to_have_attribute("aria-pressed", "true")
    page.locator(".panes").evaluate("panes => panes.scrollBy(300, 0)")
    expect(page.locator("#turn-1-a")).to_be_in_viewport(ratio=0.9)
    expect(a).to_have_attribute("aria-pressed", "true")
