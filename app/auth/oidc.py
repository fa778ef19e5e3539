"""The OpenID Connect code flow, with state, nonce and PKCE. Authlib speaks it and checks the ID token."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from app.auth.cookies import same
from app.errors import Forbidden, Unavailable
from app.languages import _
from app.settings import OidcConfig, is_protected
from app.text import storable

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    # Only those that the config file names.
    groups: list[str]
    # For the log: all that the provider said of their groups.
    sent_groups: list[Any] | None
    has_too_many_groups: bool


async def begin(config: OidcConfig, callback_url: str) -> tuple[str, dict[str, str]]:
    """Where to send the browser, and what it has to bring back."""
    with _provider_errors():
        started = await (await _client(config)).create_authorization_url(callback_url)
    kept = {key: started[key] for key in ("state", "nonce", "code_verifier")}
    return started["url"], kept | {"callback_url": callback_url}


async def finish(config: OidcConfig, kept: Mapping[str, str] | None, reply: Mapping[str, str]) -> Person:
    if kept is None or not same(reply.get("state", ""), kept["state"]):
        raise Forbidden(
            _("This sign-in took too long, or began in another browser or tab. Start again."),
            code="bad_state",
        )
    if "error" in reply or not reply.get("code"):
        message = _("The identity provider did not sign you in: it sent no code")
        if cause := reply.get("error_description") or reply.get("error"):
            message = _("The identity provider did not sign you in: {cause}", cause=cause[:200])
        raise Forbidden(message, code="not_signed_in")
    wanted = [*config.admin_groups, *config.analyst_groups, *config.viewer_groups, *config.voter_groups]
    with _provider_errors():
        client = await _client(config)
        token = await client.fetch_access_token(
            kept["callback_url"], code=reply["code"], code_verifier=kept["code_verifier"]
        )
        claims = token["userinfo"] = await client.parse_id_token(token, nonce=kept["nonce"])
        if claims is None or not (isinstance(claims["sub"], str) and claims["sub"]):
            raise ValueError("the reply holds no ID token with a subject")
        groups = _groups(claims, config.groups_claim)
        # Some providers keep the ID token small, and tell the groups only when asked.
        if groups is None and wanted and client.server_metadata.get("userinfo_endpoint"):
            groups = _groups(await client.userinfo(token=token), config.groups_claim)
    name = claims.get("email") or claims.get("preferred_username") or claims.get("name") or "subject"
    return Person(
        subject=claims["sub"],
        # People can often choose their own name or address there, so the log gets the subject too.
        name=storable(f"{str(name)[:100]} ({claims['sub'][:255]})"),
        # Keycloak sends a group's whole path. Only the leading slash may be left out: anyone who may make
        # a group further down could give it the same last name.
        groups=[group for group in wanted if group in (groups or ()) or f"/{group}" in (groups or ())],
        sent_groups=groups,
        # Above 200 groups, Entra ID sends a pointer to them in their place.
        has_too_many_groups="groups" in claims.get("_claim_names", ()) or bool(claims.get("hasgroups")),
    )


def log_no_rights(config: OidcConfig, person: Person) -> None:
    """The person sees none of this, for it names the groups that would have let them in."""
    if person.sent_groups is not None:
        cause = f"The provider gave the groups {str(person.sent_groups)[:2000]}."
    elif person.has_too_many_groups:
        cause = (
            "The provider left the groups out, as this person is in too many. Have it send only the groups "
            'that are assigned to the application, or use app roles with groups_claim = "roles".'
        )
    else:
        cause = f"The provider sent no claim {config.groups_claim!r}: check groups_claim and scopes."
    log.warning(
        "%r signed in without the rights they came for. Their subject is not in admin_subjects, "
        "admin_groups is %s and voter_groups is %s. Nor are they an analyst or a viewer: analyst_groups is "
        "%s and viewer_groups is %s. %s",
        person.name,
        config.admin_groups,
        config.voter_groups,
        config.analyst_groups,
        config.viewer_groups,
        cause,
    )


async def _client(config: OidcConfig) -> Any:
    """Made for each step. Sign-ins are rare, and so a change of the provider's keys is seen at once."""
    secret = None
    if config.client_secret_env and not (secret := os.environ.get(config.client_secret_env)):
        raise ValueError(f"the variable {config.client_secret_env} is not set")
    client: Any = OAuth().register(
        "provider",
        client_id=config.client_id,
        client_secret=secret,
        server_metadata_url=f"{config.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *config.scopes])),
            "code_challenge_method": "S256",
            "timeout": TIMEOUT_SECONDS,
        },
    )
    metadata = await client.load_server_metadata()
    for key in ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"):
        if (key in metadata or key != "userinfo_endpoint") and not is_protected(metadata.get(key) or ""):
            raise ValueError(f"its {key} is not an https address")
    methods = metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
    if secret and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


def _groups(claims: Mapping[str, Any], claim: str) -> list[Any] | None:
    """A claim is named whole, as Auth0's addresses are, or by a path, as Keycloak's `realm_access.roles`."""
    found: Any = claims
    for part in [claim] if claim in claims else claim.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return found if found is None or isinstance(found, list) else [found]


@contextmanager
def _provider_errors() -> Iterator[None]:
    try:
        yield
    # The last three are what a reply that is not the expected JSON turns into.
    except (AuthlibBaseError, httpx2.HTTPError, ValueError, LookupError, AttributeError) as error:
        log.error("Sign-in through OpenID Connect failed: %r", str(error)[:500] or type(error).__name__)
        raise Unavailable(
            _(
                "The sign-in could not be completed with the identity provider. Try again; if it goes on,"
                " the arena's log tells its admin why."
            ),
            code="provider_failed",
        ) from None
