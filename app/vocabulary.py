"""The words that every part of the arena shares: outcomes, style terms, reasons and categories."""

from typing import Literal, get_args

Winner = Literal["model_a", "model_b", "tie", "both_bad"]
OUTCOMES: tuple[Winner, ...] = get_args(Winner)
"""The outcomes of a vote. An outcome's code, in arrays and in the database, is its position here."""

SCORE_OF_A = (1.0, 0.0, 0.5, 0.5)
"""What side A gets, by outcome code. A tie and a both-bad are half a win."""

STYLE_NAMES = {"length": "Length", "headers": "Headers", "lists": "List items", "bold": "Bold spans"}
STYLE_TERMS = tuple(STYLE_NAMES)
"""The style terms, in the order of the columns of `Votes.style_a` and `Votes.style_b`."""
STYLE_COLUMNS = tuple(f"{term}_{side}" for term in STYLE_TERMS for side in "ab")

EXCLUDED_RATER = "excluded_rater"
REASONS = {
    "not_blind": "The models' names were known before the vote",
    "named_itself": "An answer gave away its model or maker",
    "repeat": "The same voter had already judged this pair on this prompt",
    "overused_prompt": "The prompt was repeated far too often",
    "flagged_voter": "The voter is flagged, and waits for an admin's decision",
    "admin": "An admin left it out",
    "cohort": "An admin left out a cohort of small accounts",
    EXCLUDED_RATER: "An admin left out this rater's votes in a study",
    "same_model": "Both sides are rated as one model",
}
"""Why the arena leaves a vote out. An imported file may bring other reasons."""

AttachmentKind = Literal["image", "document"]
"""Also the category of a vote whose prompts had such an attachment."""

IMAGE_CATEGORY = "image"

CATEGORY_SEPARATOR = "|"
"""A vote in several categories has them sorted, and joined by this."""
TOPIC_PREFIX = "topic:"
"""Among categories, a topic has this before its name."""
_OTHER_SPELLINGS = {"math": "maths", "creative_writing": "writing"}


def describe_reason(reason: str) -> str:
    return REASONS.get(reason) or reason.replace("_", " ").capitalize()


def board_category(category: str) -> str:
    """The name of a category's board. LMArena's files spell two topics differently from live battles."""
    return _OTHER_SPELLINGS.get(category.strip().casefold(), category)


def categories_in(stored: str | None) -> list[str]:
    return stored.split(CATEGORY_SEPARATOR) if stored else []


def board_categories(stored: str) -> set[str]:
    """The boards that a vote is on, given the value that it has stored."""
    return {board_category(category) for category in stored.split(CATEGORY_SEPARATOR)}


def category_spellings(category: str) -> list[str]:
    """Every value under which a battle of this category may be stored."""
    name = board_category(category)
    return [name, *(other for other, ours in _OTHER_SPELLINGS.items() if ours == name)]


def topic_named(category: str) -> str | None:
    """The topic that a category stands for, if it does."""
    return category.removeprefix(TOPIC_PREFIX) or None if category.startswith(TOPIC_PREFIX) else None


def join_topics(categories: str | None, topics: str | None) -> str | None:
    """A vote's categories with its topics among them."""
    names = {*categories_in(categories), *(TOPIC_PREFIX + name for name in categories_in(topics))}
    return CATEGORY_SEPARATOR.join(sorted(names)) or None


def split_topics(joined: str) -> tuple[str | None, str | None]:
    """Undoes `join_topics`."""
    names = categories_in(joined)
    categories = CATEGORY_SEPARATOR.join(name for name in names if not topic_named(name))
    return categories or None, CATEGORY_SEPARATOR.join(filter(None, map(topic_named, names))) or None
