"""`[sign_in]`: how admins, and optionally voters, say who they are."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from app.settings.section import Name, Section, VariableName

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_protected(address: str) -> bool:
    """Whether nobody on the network can read or change what is sent to an address."""
    parts = urlsplit(address)
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    )


class OidcConfig(Section):
    issuer: str
    client_id: Name
    client_secret_env: VariableName | None = None
    label: Name = "your organization's account"
    scopes: list[Name] = ["openid", "profile", "email"]
    groups_claim: Name = "groups"
    admin_subjects: list[Name] = []
    admin_groups: list[Name] = []
    analyst_subjects: list[Name] = []
    analyst_groups: list[Name] = []
    viewer_subjects: list[Name] = []
    viewer_groups: list[Name] = []
    required_of_voters: bool = False
    voter_groups: list[Name] = []

    @field_validator("issuer")
    @classmethod
    def _check_issuer(cls, issuer: str) -> str:
        if not is_protected(issuer):
            raise ValueError('must be an https address, such as "https://login.example.com/realms/staff"')
        return issuer

    @model_validator(mode="after")
    def _check_purpose(self) -> Self:
        if not (
            any(subjects or groups for subjects, groups in self.roles.values()) or self.required_of_voters
        ):
            raise ValueError("nobody could sign in; set admin_subjects, admin_groups or required_of_voters")
        if self.voter_groups and not self.required_of_voters:
            raise ValueError("voter_groups has no effect without required_of_voters = true")
        return self

    @property
    def roles(self) -> dict[str, tuple[list[str], list[str]]]:
        """The subjects and the groups that have each role."""
        return {
            "admin": (self.admin_subjects, self.admin_groups),
            "analyst": (self.analyst_subjects, self.analyst_groups),
            "viewer": (self.viewer_subjects, self.viewer_groups),
        }

    @property
    def names_admins(self) -> bool:
        return bool(self.admin_subjects or self.admin_groups)


class SignInConfig(Section):
    passwords: bool = True
    admin_hours: float = Field(12, gt=0, le=8760)
    voter_days: float = Field(30, gt=0, le=365)
    oidc: OidcConfig | None = None

    @model_validator(mode="after")
    def _check_way_in(self) -> Self:
        if not (self.passwords or (self.oidc and self.oidc.names_admins)):
            raise ValueError("passwords = false needs admin_subjects or admin_groups under [sign_in.oidc]")
        return self

    @property
    def required_of_voters(self) -> bool:
        return self.oidc is not None and self.oidc.required_of_voters
