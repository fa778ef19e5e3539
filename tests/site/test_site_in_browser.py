import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from app.leaderboard.fitting.job import refit
from app.site.accent import accent_css
from tests.support.arenas import serving
from tests.support.battle_page import button, send, wait_until_ready
from tests.support.browser import assert_accessible, assert_fits_screen
from tests.support.stored_votes import add_votes

pytestmark = pytest.mark.only("sqlite")
READ = "address => fetch(address).then(reply => reply.json()).then(board => board.models.length, () => null)"


def test_the_embed_works_from_an_allowed_origin_and_from_no_other(
    make_arena, serve, cleanup, new_page, console
):
    console.allow("frame-ancestors|CORS policy|ERR_FAILED")
    host = FastAPI(default_response_class=HTMLResponse)
    host.get("/")(lambda src: f'<link rel="icon" href="data:,"><iframe src="{src}" height="200"></iframe>')
    # Under another name than the arena's, so that the frame is a third party's.
    friend, stranger = (cleanup.enter_context(serving(host)).replace("127.0.0.1", "localhost") for _ in "12")
    arena = make_arena(site={"embed_origins": [friend]})
    for number in range(6):
        add_votes(arena, "Aurora 70B", f"Model {number}", "aab" * 3)
    refit(arena)
    url, page = serve(arena), new_page()

    def framed(origin, path):
        page.goto(f"{origin}/?src={url}{path}")
        return page.frames[1]

    frame = framed(friend, "/leaderboard/embed")
    expect(frame.locator("tbody tr")).to_have_count(7)
    expect(frame.locator("#method")).to_be_in_viewport()
    assert page.evaluate(READ, f"{url}/api/v1/leaderboard") == 7
    assert not console.errors and not page.context.cookies()
    assert framed(friend, "/leaderboard").url.startswith("chrome-error:")
    assert framed(stranger, "/leaderboard/embed").url.startswith("chrome-error:")
    assert page.evaluate(READ, f"{url}/api/v1/leaderboard") is None

    phone = new_page(url, phone=True)
    phone.goto("/leaderboard/embed?theme=dark")
    assert_accessible(phone)
    assert_fits_screen(phone)


def test_a_typed_prompt_outlasts_reading_the_terms_and_their_changing(with_terms, serve, new_page, console):
    console.allow("status of 40[39]")
    arena = with_terms("1")
    page = new_page(serve(arena))

    def change_terms(version):
        arena.config = with_terms(version).config  # as a restart would, while the page stays open

    page.goto("/")
    send(page, "Why is the sea salty?")
    expect(page.locator("#problem")).to_contain_text("Accept the terms")
    expect(page.get_by_label("I accept")).to_be_focused()
    page.get_by_role("link", name="terms of use").click()
    expect(page.locator("h1")).to_have_text("House rules")
    page.go_back()
    page.get_by_label("I accept").check()
    change_terms("2")
    button(page, "Send").click()
    expect(page.get_by_label("I accept")).not_to_be_checked()
    expect(page.locator("#prompt")).to_have_value("Why is the sea salty?")
    page.get_by_label("I accept").check()
    button(page, "Send").click()
    wait_until_ready(page)

    change_terms("3")
    send(page, "And lakes?")
    page.get_by_label("I accept the new").check()
    assert_accessible(page)
    button(page, "Send").click()
    wait_until_ready(page, 2)
    expect(page.locator("#terms")).to_be_hidden()

    change_terms("4")
    page.goto("/")
    other_tab = page.context.new_page()
    other_tab.goto("/terms")
    button(other_tab, "Accept these terms").click()
    expect(other_tab.locator("#acceptance")).to_contain_text("You accepted version 4")
    send(page, "And rivers?")
    wait_until_ready(page)


def test_any_accent_is_readable_in_both_themes(make_arena, serve, new_page):
    page = new_page(serve(make_arena(site={"accent": "#1d3fa8"})))
    page.goto("/")
    expect(button(page, "Send")).to_have_css("background-color", "rgb(29, 63, 168)")
    page.goto("/privacy")
    page.evaluate(
        """document.querySelector("main").innerHTML = `<h1>Colours</h1><a href="/">Link</a>
        <span class="badge accent">Badge</span><button class="button primary">Button</button>`"""
    )
    for accent in ("#ff0", "#000", "#fff", "#e1000f", "#808080"):
        adopt = "css => new CSSStyleSheet().replace(css).then(sheet => document.adoptedStyleSheets = [sheet])"
        page.evaluate(adopt, accent_css(accent))
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert_accessible(page)
