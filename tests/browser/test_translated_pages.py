"""The main pages with the shipped translations, whose words are longer, wider or mirrored."""

import pytest

from tests.support import datasets
from tests.support.attachments import SEEING
from tests.support.browser import assert_accessible, assert_fits_screen
from tests.support.filled_arena import fill_boards

pytestmark = pytest.mark.only("sqlite")
PAGES = ("", "/compare?a=Model+01&b=Model+03", "/model?name=Model+01", "/charts")
# A picker is measured as wide as it would be with its chosen option alone, and a field by its placeholder.
CUT_OFF = """() => [...document.querySelectorAll(".board-controls select, [placeholder]")].flatMap(field => {
  if (!field.checkVisibility()) return [];
  const copy = field.cloneNode();
  if (field.options) copy.append(field.selectedOptions[0].cloneNode(true));
  copy.style.cssText = "position: fixed; width: max-content; min-width: 0; field-sizing: content";
  field.after(copy);
  const lacking = Math.round(copy.offsetWidth - field.offsetWidth);
  copy.remove();
  return lacking > 1 ? [`${field.placeholder ?? field.selectedOptions[0].text}: ${lacking} pixels`] : [];
})"""
PAST_THE_EDGE = """() => [...document.querySelectorAll(".tabs, .site-nav")]
  .filter(row => row.scrollWidth > row.clientWidth).map(row => row.innerText)"""


def test_pages_fit_a_phone_and_pass_axe(make_arena, serve, new_page):
    fill_boards(arena := make_arena(models=SEEING, ratings=datasets.QUICK_RATINGS))
    url = serve(arena)
    for code, direction in {"ar": "rtl", "ja": "ltr", "fr": "ltr", "es": "ltr"}.items():
        page = new_page(url, phone=True, dark=code == "ja", locale=code)

        def check(page=page, code=code):
            assert_fits_screen(page)
            assert page.evaluate(CUT_OFF) == []
            assert page.evaluate(PAST_THE_EDGE) == []
            if code in ("ar", "ja"):
                assert_accessible(page)

        page.goto("/")
        assert page.evaluate("[document.documentElement.lang, document.dir]") == [code, direction]
        page.locator(".language-switch summary").click()
        check()
        page.keyboard.press("Escape")
        page.locator(".examples button").first.click()
        page.locator("#send").click()
        page.locator("button[value=model_a]:enabled").wait_for()
        check()
        page.locator("button[value=model_a]").click()
        page.locator("#reveal").wait_for()
        check()
        for address in (*(f"/leaderboard{part}" for part in PAGES), "/me", "/data", "/privacy"):
            assert page.goto(address).ok
            check()


def test_the_switcher_keeps_the_page_and_what_was_typed(url, new_page):
    page = new_page(url, locale="ja")
    page.goto("/")
    page.locator("#prompt").fill("海")
    page.locator(".language-switch summary").click()
    page.get_by_role("link", name="العربية").click()
    page.locator("html[lang=ar][dir=rtl]").wait_for()
    page.wait_for_function("() => document.querySelector('#prompt').value === '海'")
    page.locator("#send").click()
    page.wait_for_url("**/battles/*")
    battle = page.url
    page.locator(".language-switch summary").click()
    page.get_by_role("link", name="Français").click()
    page.locator("html[lang=fr]").wait_for()
    assert page.url == battle
