"""Walks the public pages in a pseudo-locale, and looks for any word that was not translated."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.main import create_app
from app.studies import set_published
from app.web.guard import VOTER_COOKIE
from tests.support import datasets
from tests.support.arenas import CEDAR, serving
from tests.support.attachments import SEEING
from tests.support.battle_page import button
from tests.support.fake_provider import Gate, Script
from tests.support.filled_arena import fill_battles, fill_boards, fill_studies
from tests.support.pseudo import LISTENER, pseudo, write_pseudo_locale
from tests.support.walk import Walk

pytestmark = pytest.mark.only("sqlite")
PUBLIC = "(?!/admin|/docs|/api/)"
# What is the same in every language: names of formats and parameters, and what this arena's people stored.
KEPT = [
    r"Preference Arena|UTC|CSV|JSON|SVG|PNG|SHA-256|\((en|it)\)|https?://\S+|[0-9a-f]{8,}",
    r"snapshot_id|`method`|фор method|'bt'|1\.png",
    r"Aurora 70B|Birch 9B|Cedar Large|Northlight|Woodworks|Evergreen|Model \d+|Pine|Quince",
    r"aurora-70b|Bořek 9B|cedar/\S+|pilot( judged by)?|quiz|walker|[Ff]irst(-[\d-]+)?(\.zip)?|: unknown",
    r"^(Here is a .*|short| answer\.|One point|Another point)$|Parquet|JSON Lines",
    r"^(arena|own|odd|even|file|image)$|: choice|One that (is ready|fails)",
    r"Why is the sky blue|^Question \d.*",
]
NOT_WALKED = {
    *("/accent.css", "/icon", "/logo", "/openapi.json", "/data/votes"),  # files
    *("/language", "/sign-in/oidc", "/sign-in/callback"),  # they only lead elsewhere
    "/sign-in/link/{token}",  # the console's
}


class Texts:
    """The Latin words on a browser's pages."""

    def __init__(self):
        self.found = {}

    def watch(self, page):
        page.expose_function("reportTexts", lambda path, texts: self.found.update(dict.fromkeys(texts, path)))
        page.add_init_script(path=LISTENER)
        page.on("dialog", lambda dialog: self.found.update({dialog.message: "a dialog"}))
        return page

    def untranslated(self):
        return [
            f"{path}: {text!r}"
            for text, path in self.found.items()
            if re.match(PUBLIC, path) and re.search("[A-Za-z]{2}", re.sub("(?s)" + "|".join(KEPT), "", text))
        ]


@pytest.fixture
def site(tmp_path):
    return write_pseudo_locale(tmp_path / "translations")


@pytest.mark.timeout(900)
def test_no_public_page_has_untranslated_text(
    make_arena, site, cleanup, fake, connect, new_page, console, tmp_path
):
    (own := tmp_path / "page.md").write_text("# слова", "utf-8")
    site |= {"pages": {"about": own, "terms": own}, "embed_origins": ["https://www.example.org"]}
    console.allow("status of 4|/favicon.ico")
    battles = {"named_mode": "everyone", "rest_after_failures": 100}
    arena = make_arena(models=[*SEEING, CEDAR], site=site, battles=battles, ratings=datasets.QUICK_RATINGS)
    url, texts = cleanup.enter_context(serving(app := create_app(arena))), Texts()
    walk, voter = Walk(app, url, lambda route, name: "почему" if name == "prompt" else None), connect(url)
    page = texts.watch(walk.watch(new_page(url)))
    for empty in ("/leaderboard", "/me", "/data"):
        page.goto(empty)

    with ThreadPoolExecutor() as thread:  # Playwright's event loop has this thread
        invitations = thread.submit(fill_studies, arena, fake).result()
    for name in ("pilot", "quiz"):
        set_published(arena, name, True, by="ada")
    fill_boards(arena)
    battles = fill_battles(voter, fake)
    page.context.add_cookies([{"name": VOTER_COOKIE, "value": voter.cookies[VOTER_COOKIE], "url": url}])
    fake.default = Script("ответ " * 9, gate=Gate(after=1))
    page.goto("/")
    page.locator("#prompt").fill("почему")
    for label in ("Send", "Stop"):
        button(page, pseudo(label)).click()
    button(page, pseudo("Try again")).wait_for()
    fake.default = Script("**ответ**\n\n```\n1\n```\n\n![1](/1)")
    unlinked = ("/leaderboard/snapshots/1", "/leaderboard/embed", "/sign-in", "/sign-out")
    for part in (
        "/battles/availability",
        "/leaderboard/search?q=1",
        "/leaderboard/news?shown=1",
        "/terms/box",
    ):
        page.evaluate("part => htmx.ajax('GET', part, {target: 'main', swap: 'beforeend'})", part)
    walk.explore(*unlinked, *invitations, *battles, "/", within=PUBLIC)

    public = (route for route in walk.routes if not route.include_in_schema and re.match(PUBLIC, route.path))
    unreached = {route.path for route in public if "GET" in route.methods} - {at for _, at in walk.reached}
    assert (walk.faults, unreached) == ([], NOT_WALKED)
    assert not texts.untranslated(), "\n".join(texts.untranslated())


def test_errors_are_translated(make_arena, site, cleanup, new_page, console, tmp_path):
    console.allow("status of [45]|ERR_INTERNET_DISCONNECTED|htmx")
    (terms := tmp_path / "terms.md").write_text("# слова", "utf-8")
    site |= {"pages": {"terms": terms}, "terms_version": "1"}
    limits = {"voter_prompts_per_minute": 1}
    app = create_app(make_arena(site=site, limits=limits, battles={"max_prompt_characters": 20}))
    app.get("/crash")(lambda: 1 / 0)
    texts = Texts()
    page = texts.watch(new_page(cleanup.enter_context(serving(app))))
    for address, status in {
        "/nowhere": 404,
        "/battles/123": 404,
        "/studies/123": 404,
        "/pages/123": 404,
        "/language?lang=de": 404,
        "/leaderboard/snapshots/9": 404,
        "/leaderboard/snapshots/ы": 422,
        "/leaderboard?method=1": 422,
        "/leaderboard?method=bt&method=1": 422,
        "/battles": 405,
        "/?" + "1" * 20_000: 414,
        "/crash": 500,
    }.items():
        assert page.goto(address).status == status, address

    def refused(act):
        page.goto("/")
        act()
        page.locator("[role=alert]:visible", has_text=re.compile("[а-я]")).first.wait_for()

    def send(prompt, accept=True):
        for box in page.locator("#terms input").all():
            box.set_checked(accept)
        page.locator("#prompt").evaluate("(field, text) => (field.value = text)", prompt)
        button(page, pseudo("Send")).click()

    refused(lambda: send("ы", accept=False))
    refused(lambda: send("ы" * 21))
    damaged = {"name": "1.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n" + bytes(40)}
    refused(lambda: page.locator("input[type=file]").first.set_input_files(damaged))
    refused(lambda: (page.context.set_offline(True), send("ы")))
    page.context.set_offline(False)
    page.goto("/")
    send("ы")
    page.wait_for_url("**/battles/*")
    refused(lambda: send("ыы"))
    assert not texts.untranslated(), "\n".join(texts.untranslated())

    page.evaluate("document.body.append(Object.assign(document.createElement('p'), {title: 'Left out'}))")
    page.evaluate("reportTexts('/', [])")  # after the observer's own call
    assert texts.untranslated() == ["/: 'Left out'"]
