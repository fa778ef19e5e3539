"""`[site]`: the arena's name, look, languages and own pages, and the sites that may show its board."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from app.languages import N_, language_code
from app.settings.section import Name, Section

T = TypeVar("T")
LanguageCode = Annotated[str, AfterValidator(language_code)]
ONE, EACH = "(one)", "(each)"


def _one_or_each(value: Any) -> str:
    return EACH if isinstance(value, dict) else ONE


PerLanguage = Annotated[
    Annotated[T, Tag(ONE)] | Annotated[dict[LanguageCode, T], Field(min_length=1), Tag(EACH)],
    Discriminator(_one_or_each),
]
"""One value for everyone, or a table of them by language. `arena.languages.pick` takes the reader's."""

WELCOME = N_("Ask anything. Two anonymous models answer, and you say which did better.")
EXAMPLE_PROMPTS = [
    N_("Explain why the sky is blue to a ten-year-old."),
    N_("Write a four-line poem about the first day of spring."),
    N_("Write a Python function that checks whether a word is a palindrome."),
    N_("Give me three tips for sleeping better."),
]


def _origin(given: str) -> str:
    """As a browser sends it, and with nothing that means more in a content security policy."""
    text = given.strip().lower()
    if parts := re.fullmatch(r"(https?)://([\w.-]+)(?::([1-9][0-9]{0,4}))?/?", text):
        scheme, host, port = parts.groups()
        if re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", host) and int(port or 0) < 2**16:
            is_usual = port in (None, {"http": "80", "https": "443"}[scheme])
            return f"{scheme}://{host}" + ("" if is_usual else f":{port}")
    raise ValueError(
        f'{given!r} is not an origin such as "https://www.example.org": give the scheme, the host and any '
        "port, with no path or wildcard. Write a name with accents in its xn-- form"
    )


def _colour(given: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", given.strip()):
        raise ValueError(f'{given!r} is not a colour such as "#1d4ed8"')
    return given.strip()


def _slug(given: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", given):
        raise ValueError("a page's name has up to 60 lower-case letters a to z, digits and hyphens")
    return given


def _as_text(version: object) -> object:
    """TOML reads 2 as a number and 2026-03-01 as a date."""
    return str(version) if type(version) in (int, date) else version


class SiteConfig(Section):
    name: Name = "Preference Arena"
    logo: Path | None = None
    icon: Path | None = None
    accent: Annotated[str, AfterValidator(_colour)] | None = None
    language: LanguageCode = "en"
    languages: list[LanguageCode] = []
    translations: Path | None = None
    welcome: PerLanguage[str] = WELCOME
    example_prompts: PerLanguage[list[str]] = EXAMPLE_PROMPTS
    pages: dict[Annotated[str, AfterValidator(_slug)], PerLanguage[Path]] = {}
    terms_version: Annotated[Name, BeforeValidator(_as_text)] | None = None
    provider_names: dict[Name, Name] = {}
    embed_origins: list[Annotated[str, AfterValidator(_origin)]] = Field([], max_length=50)

    @model_validator(mode="before")
    @classmethod
    def _default_to_first_language(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(listed := data.get("languages"), list) and listed:
            return {"language": listed[0]} | data
        return data

    @model_validator(mode="after")
    def _check_language(self) -> Self:
        if self.languages and self.language not in self.languages:
            raise ValueError(f"language is {self.language}, which is not among languages")
        return self

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if self.terms_version and "terms" not in self.pages:
            raise ValueError('terms_version needs the terms: add terms = "terms.md" under [site.pages]')
        return self
