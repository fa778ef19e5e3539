"""`[site]`: the arena's name, its languages, and what it says to a newcomer."""

from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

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


class SiteConfig(Section):
    name: Name = "Preference Arena"
    logo: Path | None = None
    language: LanguageCode = "en"
    languages: list[LanguageCode] = []
    translations: Path | None = None
    welcome: PerLanguage[str] = WELCOME
    example_prompts: PerLanguage[list[str]] = EXAMPLE_PROMPTS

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
