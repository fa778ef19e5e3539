"""Sign-in through an OpenID Connect provider on loopback."""

import re
import time
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from sqlalchemy import select

from app.auth import accounts
from app.auth.tables import PasswordLink, SignIn
from app.errors import Forbidden, UserError
from app.settings.load import parse_config
from app.tables import metadata
from tests.support.admins import BROWSER, logged_actions, submit
from tests.support.arenas import AS_ADMIN, serving
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider, new_key
from tests.support.voting import API, play

pytestmark = pytest.mark.only("sqlite")
ADA = {"sub": "ada-1", "email": "ada@example.com"}
VERA = {"sub": "vera-2", "email": "vera@example.com", "groups": ["staff"]}


@pytest.fixture(scope="module")
def running_provider():
    provider = IdentityProvider()
    with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
def provider(running_provider, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", CLIENT_SECRET)
    running_provider.reset()
    return running_provider


@pytest.fixture
def arena_with(make_arena, provider):
    basics = {"issuer": provider.url, "client_id": CLIENT_ID, "client_secret_env": "CLIENT_SECRET"}
    return lambda passwords=True, **oidc: make_arena(sign_in={"passwords": passwords, "oidc": basics | oidc})


@pytest.fixture
def arena(arena_with):
    return arena_with(admin_subjects=["ada-1"], admin_groups=["arena-admins"])


def sign_in(client, provider, person, onward=""):
    provider.person = person
    return client.get(f"/sign-in/oidc?next={onward}", follow_redirects=True, headers=BROWSER)


def is_admin(client):
    return client.get("/admin/log").status_code == 200


def test_only_configured_subjects_and_groups_become_admins(arena, provider, url, connect):
    arrived = sign_in(connect(url), provider, ADA, "/admin/models")
    assert (arrived.status_code, arrived.url.path) == (200, "/admin/models")
    assert (
        sign_in(connect(url), provider, {"sub": "bo-3", "groups": ["x", "arena-admins"]}).url.path == "/admin"
    )
    for outsider in (VERA, {"sub": "ADA-1", "email": "ada@example.com", "groups": "not-arena-admins"}):
        client = connect(url)
        assert (sign_in(client, provider, outsider).status_code, is_admin(client)) == (403, False)
    assert [admin for admin, _, _ in logged_actions(arena)] == ["ada@example.com (ada-1)", "subject (bo-3)"]
    assert accounts.first_link(arena) is None


def test_a_group_may_come_as_its_path_but_not_from_further_down(provider, url, connect):
    for group, admitted in (("/arena-admins", True), ("/guests/arena-admins", False)):
        sign_in(client := connect(url), provider, {"sub": "bo-3", "groups": [group]})
        assert is_admin(client) == admitted


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"groups": ["/staff/admins"]}, "gave the groups ['/staff/admins']"),
        ({}, "sent no claim 'groups'"),
        ({"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {}}}, "is in too many"),
    ],
)
def test_the_log_says_why_a_sign_in_got_no_rights(provider, client, caplog, claims, cause):
    refusal = sign_in(client, provider, {"sub": "bo-3"} | claims)
    assert (refusal.status_code, "arena-admins" in refusal.text) == (403, False)
    assert cause in caplog.text and "admin_groups is ['arena-admins']" in caplog.text


def test_googles_hosted_domain_can_stand_for_a_group(arena_with, provider, serve, connect):
    url = serve(arena_with(required_of_voters=True, groups_claim="hd", voter_groups=["example.com"]))
    assert sign_in(connect(url), provider, {"sub": "1", "hd": "example.com"}).status_code == 200
    assert sign_in(connect(url), provider, {"sub": "2", "email": "eve@example.com"}).status_code == 403


def test_a_right_that_leaves_the_config_is_gone_at_once(arena_with, provider, client, serve, connect):
    sign_in(client, provider, ADA)
    restarted = serve(arena_with(admin_subjects=["somebody-else"]))
    assert (is_admin(client), is_admin(connect(restarted, cookies=client.cookies))) == (True, False)


def test_groups_may_be_nested_or_come_from_userinfo_and_the_secret_may_be_posted(
    arena_with, provider, serve, connect
):
    client = connect(serve(arena_with(admin_groups=["ops"], groups_claim="realm_access.roles")))
    provider.userinfo = {"realm_access": {"roles": ["ops"]}}
    provider.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert sign_in(client, provider, {"sub": "bo-3"}).url.path == "/admin"


def test_a_reply_that_fails_any_check_signs_nobody_in(provider, client, caplog):
    faults = {
        "nonce": {"person": ADA | {"nonce": "of another sign-in"}},
        "aud": {"person": ADA | {"aud": "another-client"}},
        "iss": {"person": ADA | {"iss": "https://elsewhere.example"}},
        "expired": {"person": ADA | {"exp": int(time.time()) - 1000}},
        "signature": {"signing_key": new_key()},
        "no ID token": {"reply": {"id_token": None}},
        "issuer": {"metadata": {"issuer": "https://elsewhere.example"}},
        "jwks_uri": {"metadata": {"jwks_uri": None}},
    }
    for cause, changes in faults.items():
        provider.reset(), caplog.clear()
        vars(provider).update({"person": ADA} | changes)
        assert sign_in(client, provider, provider.person).status_code == 503, cause
        assert cause in caplog.text
    assert not is_admin(client)


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(provider, client, connect, url):
    provider.person = ADA
    other = connect(url)
    outward, another = (browser.get("/sign-in/oidc").headers["location"] for browser in (client, other))
    asked, asked_again = (parse_qs(urlsplit(address).query) for address in (outward, another))
    assert all(asked[name] != asked_again[name] for name in ("state", "nonce", "code_challenge"))
    back = client.get(outward).headers["location"]
    assert [browser.get(back).status_code for browser in (connect(url), other)] == [403, 403]
    # With its own state, but a code that was issued for another's PKCE challenge.
    stolen = client.get(outward).headers["location"].replace(asked["state"][0], asked_again["state"][0])
    assert other.get(stolen).status_code == 503
    assert [client.get(back).status_code for _ in range(2)] == [303, 403]
    assert (is_admin(client), is_admin(other)) == (True, False)


def test_a_refusal_at_the_provider_and_a_missing_secret_are_explained(provider, client, monkeypatch, caplog):
    assert "did not sign you in: access_denied" in sign_in(client, provider, None).text
    monkeypatch.delenv("CLIENT_SECRET")
    assert sign_in(client, provider, ADA).status_code == 503
    assert "CLIENT_SECRET is not set" in caplog.text


def test_passwords_can_be_switched_off(arena, admin, arena_with, serve, connect):
    without = arena_with(passwords=False, admin_subjects=["ada-1"])
    assert not is_admin(connect(serve(without), cookies=admin.cookies))
    with pytest.raises(Forbidden, match="takes no passwords"):
        accounts.sign_in(without, "ada", "any password at all", "")


class TestRequiredOfVoters:
    @pytest.fixture
    def arena(self, arena_with):
        return arena_with(required_of_voters=True, voter_groups=["staff"], admin_subjects=["ada-1"])

    def test_pages_lead_to_the_sign_in_and_the_api_says_401(self, provider, client):
        for path in ("/", "/me", "/leaderboard"):
            assert client.get(path, headers=BROWSER).headers["location"].startswith("/sign-in?next=")
        for refused in (
            client.post(API, json={"prompt": "Hi"}),
            client.get("/api/v1/leaderboard", headers=BROWSER),
        ):
            assert (refused.status_code, refused.json()["code"]) == (401, "sign_in_required")
        assert client.get("/sign-in").status_code == client.get("/", headers=AS_ADMIN).status_code == 200
        assert sign_in(client, provider, {"sub": "guest-4", "groups": ["guests"]}).status_code == 403

    def test_a_person_is_one_voter_in_every_browser_and_no_admin(self, arena, provider, client, connect, url):
        phone, colleague = connect(url), connect(url)
        assert sign_in(client, provider, VERA).url.path == "/"
        sign_in(phone, provider, VERA), sign_in(colleague, provider, ADA)
        battle, _ = play(client)
        assert [c.get(f"{API}/{battle}").status_code for c in (phone, colleague)] == [200, 403]
        assert not is_admin(client)
        submit(phone, "/sign-out")
        assert [c.get(f"{API}/{battle}").status_code for c in (phone, client)] == [401, 200]
        with arena.db.read() as session:
            assert "vera" not in str(
                [session.execute(select(table)).all() for table in metadata.sorted_tables]
            )

    def test_erasure_unlinks_the_sign_in_from_its_votes(self, provider, client):
        sign_in(client, provider, VERA)
        battle, _ = play(client)
        assert client.delete("/api/v1/me").is_success
        sign_in(client, provider, VERA)
        assert client.get(f"{API}/{battle}").status_code == 403
        play(client)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"oidc": {"issuer": "http://login.example.com", "client_id": "a", "admin_groups": ["g"]}}, "https"),
        ({"oidc": {"issuer": "https://login.example.com", "client_id": "a"}}, "nobody could sign in"),
        (
            {"oidc": {"issuer": "https://login.example.com", "client_id": "a", "admin_group": []}},
            "admin_groups",
        ),
        ({"passwords": False}, "needs admin_subjects"),
    ],
)
def test_a_config_that_is_unsafe_or_lets_nobody_in_is_refused(section, cause):
    with pytest.raises(UserError, match=cause):
        parse_config({"sign_in": section})


@pytest.fixture
def invitation(arena, provider, client):
    """A link made by someone who is an admin through a group."""
    sign_in(client, provider, {"sub": "bo-3", "groups": ["arena-admins"]})
    made = submit(client, "/admin/admins", "/admin/admins/link", name="eve")
    link = re.search(r"/sign-in/link/[\w-]+", made.text)[0]
    assert client.get(link).status_code == 200
    return link


def test_a_link_ends_when_its_makers_group_leaves_the_config(invitation, arena_with, serve, connect):
    assert connect(serve(arena_with(admin_subjects=["ada-1"]))).get(invitation).status_code == 404


def test_a_link_ends_when_its_maker_signs_in_without_the_group(invitation, provider, client, url, connect):
    sign_in(connect(url), provider, VERA)
    assert client.get(invitation).status_code == 200
    sign_in(connect(url), provider, {"sub": "bo-3"})
    assert (client.get(invitation).status_code, is_admin(client)) == (404, False)


def test_a_link_lasts_no_longer_than_the_provider_has_vouched_for_its_maker(
    arena, invitation, client, command
):
    with arena.db.read() as session:
        lasts = session.scalar(select(PasswordLink.expires_at)) - session.scalar(select(SignIn.created_at))
    assert lasts == timedelta(hours=arena.config.sign_in.admin_hours)
    command("admin", "sign-out")
    assert client.get(invitation).status_code == 404


def test_groups_give_roles_and_a_new_sign_in_changes_the_role_in_every_browser(
    arena_with, provider, serve, connect
):
    arena = arena_with(admin_groups=["ops"], analyst_groups=["data"], viewer_subjects=["bo-3"])
    url = serve(arena)

    def role_of(client):
        return re.search(r"signed in as .*, an? (\w+)\.", client.get("/admin/account").text)[1]

    sign_in(first := connect(url), provider, {"sub": "bo-3", "groups": ["data", "ops"]})
    assert role_of(first) == "admin"
    link = re.search(
        r"/sign-in/link/[\w-]+", submit(first, "/admin/admins", "/admin/admins/link", name="eve").text
    )[0]
    for groups, role in ((["data"], "analyst"), ([], "viewer")):
        assert (
            sign_in(second := connect(url), provider, {"sub": "bo-3", "groups": groups}).url.path == "/admin"
        )
        assert (role_of(first), role_of(second), is_admin(first)) == (role, role, False)
        assert logged_actions(arena)[-1][1:] == ("Signed in", f"through OpenID Connect, as {role}")
    assert connect(url).get(link).status_code == 404
