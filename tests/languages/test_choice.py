"""Which language a request is answered in."""

import re

import pytest

from app.errors import UserError
from app.settings.load import parse_config
from tests.support.arenas import AS_ADMIN
from tests.support.voting import play

pytestmark = pytest.mark.only("sqlite")


def spoken(response):
    return re.search('<html lang="(.*?)" dir="(.*?)"', response.text).groups()


def test_the_browser_is_heard_by_its_weights(client):
    for wishes, code in {
        "fr-CA,fr;q=0.9,en;q=0.8": "fr",
        "de, ja;q=0.2, es;q=0.7": "es",
        "FR;q=0, JA-jp ; Q=0.1": "ja",
        "de, *": "en",
        ";;q=x,," + "a" * 3000: "en",
    }.items():
        assert spoken(client.get("/", headers={"accept-language": wishes})) == (code, "ltr")
    assert spoken(client.get("/", headers={"accept-language": "ar-EG"})) == ("ar", "rtl")


def test_the_site_has_a_language_and_may_limit_the_choice(make_arena, serve, connect):
    client = connect(serve(make_arena(site={"language": "fr", "languages": ["es", "FR"]})))
    assert spoken(client.get("/"))[0] == "fr"
    assert spoken(client.get("/?lang=ja", headers={"accept-language": "ja, en"}))[0] == "fr"
    assert spoken(client.get("/", headers={"accept-language": "ja, es;q=0.1"}))[0] == "es"
    assert re.findall(r'hreflang="(\w+)"', client.get("/").text) == ["es", "fr"]
    assert client.get("/language?lang=ja").status_code == 404


def test_the_switcher_outranks_the_browser_and_leads_back(client, url):
    client.headers["accept-language"] = "es"
    referer = {"referer": f"{url}/leaderboard?lang=es&method=bt"}
    assert client.get("/language?lang=ja", headers=referer).headers["location"] == "/leaderboard?method=bt"
    assert spoken(client.get("/me"))[0] == "ja"
    assert spoken(client.get("/nowhere", headers={"accept": "text/html"}))[0] == "ja"


@pytest.mark.parametrize("away", ["//far.example/x", "https://far.example//x", "/\\x", "/\t/x", "http://[x"])
def test_the_switcher_never_leads_to_another_site(client, away):
    assert client.get("/language", params={"lang": "fr", "next": away}).headers["location"] in ("/", "/x")


def test_a_frame_does_not_choose_the_language(client):
    assert spoken(client.get("/?lang=ar", headers={"sec-fetch-dest": "iframe"}))[0] == "ar"
    assert spoken(client.get("/"))[0] == "en"


def test_the_choice_is_kept_from_plain_http_as_the_voters_cookie_is(make_arena, serve, connect):
    client = connect(serve(make_arena(server={"public_url": "https://arena.example.org"})))
    cookies = client.get("/?lang=fr").headers.get_list("set-cookie")
    assert len(cookies) == 2 and all(cookie.endswith("; Secure") for cookie in cookies)


def test_an_export_takes_a_language_for_its_errors(client):
    refused = client.get("/api/v1/export/votes.csv?lang=fr&since=hier", headers=AS_ADMIN)
    assert "une date" in refused.json()["detail"]
    assert client.get("/api/v1/export/votes.csv?lang=fr", headers=AS_ADMIN).status_code == 200


def test_the_console_and_the_api_stay_english(make_arena, serve, connect):
    client = connect(serve(make_arena(site={"languages": ["fr"]})), headers={"accept-language": "fr"})
    assert spoken(client.get("/admin", headers=AS_ADMIN))[0] == "en"
    assert client.get("/api/v1/nowhere").json()["detail"] == "There is nothing at this address."


def test_the_welcome_and_the_examples_are_given_for_each_language(make_arena, serve, connect):
    site = {"language": "fr", "welcome": {"en": "Hello {there}", "fr": "Bienvenue"}}
    site["example_prompts"] = {"en": ["A poem, please"], "ja": ["海の詩を書いて"]}
    url = serve(make_arena(site=site))
    english, japanese = (connect(url).get(f"/?lang={code}").text for code in ("en", "ja"))
    assert "Hello {there}" in english and "A poem, please" in english
    assert "Bienvenue" in japanese and "海の詩を書いて" in japanese and "A poem, please" not in japanese


def test_an_example_in_any_language_may_be_repeated(make_arena, serve, connect):
    client = connect(serve(make_arena(site={"example_prompts": {"en": ["A poem"], "ja": ["海の詩"]}})))
    reasons = [play(client, text)[1]["excluded_reason"] for text in ("海の詩", "海の詩", "山の詩", "山の詩")]
    assert reasons == [None, None, None, "repeat"]


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"language": "French"}, "site.language: 'French' is not a language's code"),
        ({"language": "fr", "languages": ["es"]}, "language is fr, which is not among languages"),
        ({"welcome": {"fr": 3}}, "site.welcome.fr: Input should be a valid string"),
        ({"example_prompts": "One"}, "site.example_prompts: Input should be a valid list"),
    ],
)
def test_a_slip_in_the_settings_is_named(site, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_config({"site": site})
