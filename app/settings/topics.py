"""`[topics]`: the operator's own topics, and the model that assigns them to votes."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from app.settings.section import Name, Section

NO_TOPIC = "none"
_LONGEST_NAME = 40
# They part the names in a model's reply and in exports.
TOPIC_SEPARATORS = ",;:|،、，"

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class TopicsConfig(Section):
    model: Name
    names: dict[Name, Sentence] = Field(min_length=1, max_length=50)
    max_characters: int = Field(4000, ge=100, le=200_000)
    at_once: int = Field(4, ge=1, le=64)
    cap_share: float = Field(0.5, gt=0, le=1)

    @field_validator("names")
    @classmethod
    def _check_names(cls, names: dict[str, str]) -> dict[str, str]:
        seen = set()
        for name in names:
            if len(name) > _LONGEST_NAME or not name[0].isalnum() or set(name) & set(TOPIC_SEPARATORS):
                raise ValueError(
                    f"the topic {name!r} needs another name: up to {_LONGEST_NAME} characters, a letter or "
                    "digit first, and no comma, colon, semicolon or bar"
                )
            if name.casefold() == NO_TOPIC:
                raise ValueError(f"{name!r} is what the model says where no topic fits; use another name")
            if name.casefold() in seen:
                raise ValueError(f"two topics are named {name!r}, but for their case")
            seen.add(name.casefold())
        return names
