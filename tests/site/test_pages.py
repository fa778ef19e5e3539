import re
from datetime import date
from html import unescape

import pytest

from app.errors import UserError
from app.languages import ENGLISH
from app.settings.load import parse_config
from app.site import OwnSite
from app.site.page_files import read_page
from app.site.providers import domain_of
from tests.support.arenas import AS_ADMIN, AURORA, BIRCH, CEDAR

pytestmark = pytest.mark.only("sqlite")


def text_of(reply):
    return " ".join(unescape(re.sub("<[^>]+>", "", reply.raise_for_status().text)).split())


def test_a_page_is_in_the_readers_language_and_in_the_footer(make_arena, serve, connect, tmp_path):
    files = {"en": "# About <b>us</b>\n\n<script>1</script> [x](javascript:1)", "fr": "# À propos\n\nBonjour"}
    for code, text in files.items():
        (tmp_path / f"{code}.md").write_text(text)
    (tmp_path / "fr.po").write_text('msgid "Privacy"\nmsgstr "Vie privée"\n')
    pages = {"about": {code: tmp_path / f"{code}.md" for code in files}, "privacy": tmp_path / "fr.md"}
    client = connect(serve(make_arena(site={"pages": pages, "translations": tmp_path})))
    english = client.get("/pages/about").text
    assert "<h1>About &lt;b&gt;us&lt;/b&gt;</h1>" in english and "&lt;script&gt;1" in english
    assert 'href="javascript' not in english
    french = client.get("/pages/about", headers={"accept-language": "fr"}).text
    assert 'lang="fr" dir="ltr">\n      <h1>À propos</h1>' in french
    assert re.search('<a href="/pages/about"[^>]*>À propos</a> · <a href="/privacy">Vie privée', french)
    assert client.get("/pages/other").status_code == 404
    for path in ("/privacy", "/pages/privacy"):
        assert re.search("Bonjour .* Who gets your prompts", text_of(client.get(path)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_page_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (file := tmp_path / "page.md").write_bytes(
        "# Légal\r\n\r\nL’été à Paris.\r\n\r\n# Où\r\n".encode(encoding)
    )
    page = read_page(file, "legal", ENGLISH)
    assert (page.title, page.body) == ("Légal", '<p>L’été à Paris.</p>\n<h2 id="où">Où</h2>\n')


def test_a_file_that_cannot_be_shown_stops_the_start(make_arena, command, tmp_path):
    file = tmp_path / "page.md"
    arena = make_arena(site={"pages": {"about": file}})
    for content, cause in [
        (None, "'about' under .site.pages., cannot be read"),
        (b" \n", "is empty"),
        (b"PK\x03\x04\x14\x00\x06\x00", "is not text"),
        (b"x" * 1_000_001, "larger than the limit"),
        (b"![](https://example.org/a.png)", "only an image of this site"),
    ]:
        if content:
            file.write_bytes(content)
        with pytest.raises(UserError, match=cause):
            OwnSite(arena.settings, arena.languages)
    command.configure({"models": [], "site": {"icon": file.name}})
    assert "has to be a .png" in command("serve", "--port", 0, check=False).stderr
    assert "has to be a .png" in command("doctor", "--no-models", check=False).stdout


@pytest.mark.parametrize(
    "site",
    [{"pages": {"about": {"jp": "a.md"}}}, {"welcome": {"jp": "海"}}, {"example_prompts": {"jp": ["海"]}}],
)
def test_a_text_for_a_language_that_does_not_exist_stops_the_start(make_arena, site):
    arena = make_arena(site=site)
    with pytest.raises(UserError, match=rf"site\.{next(iter(site))}.*knows no language jp"):
        OwnSite(arena.settings, arena.languages)


def test_settings_are_checked_and_origins_are_spelt_as_browsers_send_them():
    given = ["HTTPS://Example.org:443/", "http://127.0.0.1:8080"]
    site = {"embed_origins": given, "terms_version": date(2026, 3, 1), "pages": {"terms": "terms.md"}}
    read = parse_config({"site": site}).site
    assert (read.embed_origins, read.terms_version) == (["https://example.org", given[1]], "2026-03-01")
    hosts = (
        "*.a.org",
        "a.org/page",
        "a.org; x",
        "a.org b.org",
        "u@a.org",
        "a.org:70000",
        "é.fr",
        "a..org",
        "",
    )
    for origin in ("*", "null", "'self'", "example.org", *(f"https://{host}" for host in hosts)):
        with pytest.raises(UserError, match="is not an origin"):
            parse_config({"site": {"embed_origins": [origin]}})
    for site, cause in [
        ({"accent": "red; }"}, "is not a colour"),
        ({"pages": {"À propos": "a.md"}}, "site.pages.À propos: a page's name"),
        ({"terms_version": "1"}, "needs the terms"),
        ({"provider_names": {"gone": "Gone"}}, r"no \[providers.gone\]"),
    ]:
        with pytest.raises(UserError, match=cause):
            parse_config({"site": site})


def test_the_privacy_page_follows_the_settings(client, make_arena, serve, connect, fake):
    usual = text_of(client.get("/privacy"))
    arena = make_arena(
        providers={"gateway": {"protocol": "openai", "base_url": fake.base_url, "safety_identifier": True}},
        site={"provider_names": {"gateway": "Example Cloud"}},
        integrity={"retention_days": 30, "moderation": {"url": fake.base_url}},
        topics={"model": AURORA["name"], "names": {"Law": "Legal questions."}},
        attachments={"max_files": 0},
        ratings={"public": False},
        datasets={"license": "cc0-1.0"},
    )
    strict = text_of(connect(serve(arena)).get("/privacy"))
    for said in ("has not named", "kept until you erase", "file that you attach", "leaderboard is public"):
        assert said in usual and said not in strict
    for said in (
        *("through Example Cloud", "links your conversations", "content check", "label their topic"),
        *("after 30 days", "Only the people who run", "sees those ratings", "cc0-1.0"),
    ):
        assert said in strict and said not in usual


def test_the_privacy_page_gives_no_hint_of_who_is_behind_a_code_name(make_arena, serve, connect, fake):
    providers = {name: {"protocol": "openai", "base_url": fake.base_url} for name in ("gateway", "lab")}
    site = {"provider_names": {"gateway": "Example Cloud", "lab": "Evergreen"}}
    pages = []
    for provider in providers:
        models = [AURORA, BIRCH, CEDAR | {"provider": provider, "code_name": "Heron"}]
        topics = {"model": CEDAR["name"], "names": {"Law": "Legal questions."}}
        arena = make_arena(providers=providers, models=models, site=site, topics=topics)
        pages.append(text_of(connect(serve(arena)).get("/privacy")))
    assert pages[0] == pages[1] and "Example Cloud" in pages[0] and "private trial" in pages[0]
    assert not re.search("Evergreen|Cedar|Heron|Aurora", pages[0])


def test_an_address_is_named_by_its_domain_alone():
    named = {"api.openai.com": "openai.com", "team.openai.azure.com": "azure.com", "a.b.co.uk:8": "b.co.uk"}
    private = dict.fromkeys(("10.0.0.12", "[::1]:80", "ollama:11434", "gpu.corp.internal", "localhost"))
    assert {host: domain_of(f"http://{host}/v1") for host in named | private} == named | private


def test_where_voters_sign_in_they_can_read_the_terms_and_the_privacy_page_first(make_arena, serve, connect):
    site = {
        "accent": "#123",
        "provider_names": {"gateway": "Our cluster"},
    }
    client = connect(serve(make_arena(signed_in=True, site=site)))
    page = text_of(client.get("/privacy"))
    assert "You sign in to vote" in page and "Our cluster" not in page
    assert "Our cluster" in client.get("/privacy", headers=AS_ADMIN).text
    paths = ("/terms", "/accent.css", "/pages/about", "/terms/box")
    assert [client.get(path).status_code for path in paths] == [200, 200, 401, 401]
    assert client.post("/terms", data={"terms": "1"}).status_code == 401


@pytest.mark.parametrize(
    ("named_mode", "answering"), [("admins", "Cloud."), ("everyone", "Bench, Cloud,? and Lab.")]
)
def test_the_privacy_page_tells_those_that_answer_from_those_that_label_or_judge(
    make_arena, serve, connect, fake, named_mode, answering
):
    names = {"gateway": "Cloud", "lab": "Lab", "bench": "Bench"}
    judge = {"name": "Judge", "provider": "bench", "model": "judge", "weight": 0}
    arena = make_arena(
        providers={name: {"protocol": "openai", "base_url": fake.base_url} for name in names},
        models=[AURORA, BIRCH, CEDAR | {"provider": "lab", "weight": 0}, judge],
        site={"provider_names": names},
        battles={"named_mode": named_mode},
        topics={"model": CEDAR["name"], "names": {"Law": "Legal questions."}},
    )
    page = text_of(connect(serve(arena)).get("/privacy"))
    assert re.search(f"Models are reached through {answering}", page)
    assert "a model at Lab may read your prompts" in page
    assert ("such as judges, are reached through Bench." in page) == (named_mode == "admins")
