"""`[battles]`: how battles run."""

import re
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_validator

from app.settings.section import Section

CategoryName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,39}$")]


class BattlesConfig(Section):
    pairing: Literal["informative", "uniform"] = "informative"
    uniform_share: float = Field(0.2, ge=0, le=1)
    pacing: Literal["together", "when_complete"] = "together"
    named_mode: Literal["admins", "everyone"] = "admins"
    max_prompt_characters: int = Field(32_000, ge=1, le=200_000)
    max_answer_characters: int = Field(100_000, ge=1, le=1_000_000)
    max_turns: int = Field(20, ge=1, le=200)
    rest_after_failures: int = Field(3, ge=1)
    rest_seconds: float = Field(120, gt=0, le=86_400)
    categories: dict[CategoryName, list[str]] = {}

    @field_validator("categories")
    @classmethod
    def _check_patterns(cls, categories: dict[str, list[str]]) -> dict[str, list[str]]:
        for name, patterns in categories.items():
            for pattern in patterns:
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise ValueError(f"{pattern!r} of {name} is not a regular expression: {error}") from None
        return categories
