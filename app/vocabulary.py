"""The words that every part of the arena shares: outcomes, style terms, reasons and categories."""

from typing import Literal, get_args

from app.languages import N_, translated

Winner = Literal["model_a", "model_b", "tie", "both_bad"]
OUTCOMES: tuple[Winner, ...] = get_args(Winner)
"""The outcomes of a vote. An outcome's code, in arrays and in the database, is its position here."""

SCORE_OF_A = (1.0, 0.0, 0.5, 0.5)
"""What side A gets, by outcome code. A tie and a both-bad are half a win."""

STYLE_NAMES = {
    "length": N_("Length"),
    "headers": N_("Headers"),
    "lists": N_("List items"),
    "bold": N_("Bold spans"),
}
STYLE_TERMS = tuple(STYLE_NAMES)
"""The style terms, in the order of the columns of `Votes.style_a` and `Votes.style_b`."""
STYLE_COLUMNS = tuple(f"{term}_{side}" for term in STYLE_TERMS for side in "ab")

EXCLUDED_RATER = "excluded_rater"
REASONS = {
    "not_blind": N_("The models' names were known before the vote"),
    "named_itself": N_("An answer gave away its model or maker"),
    "repeat": N_("The same voter had already judged this pair on this prompt"),
    "overused_prompt": N_("The prompt was repeated far too often"),
    "flagged_voter": N_("The voter is flagged, and waits for an admin's decision"),
    "admin": N_("An admin left it out"),
    "cohort": N_("An admin left out a cohort of small accounts"),
    EXCLUDED_RATER: N_("An admin left out this rater's votes in a study"),
    "same_model": N_("Both sides are rated as one model"),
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

# The arena's own names as they stand in a sentence. Any other name is a user's text, and is not translated.
_PLAIN_NAMES = {
    # Translators: code, maths, writing, image, document and the like are categories of prompts.
    "category": (
        *(N_("code"), N_("maths"), N_("writing"), N_("image"), N_("document")),
        *(N_("about images"), N_("long prompt"), N_("multi turn")),
    ),
    # Translators: length, headers, lists and bold are features of an answer's style.
    "term": (N_("length"), N_("headers"), N_("lists"), N_("bold")),
    "reason": (
        # Translators: this and the next few are short reasons for leaving a vote out, as in "not blind: 12".
        *(N_("not blind"), N_("named itself"), N_("repeat"), N_("overused prompt"), N_("flagged voter")),
        *(N_("admin"), N_("cohort"), N_("excluded rater"), N_("same model"), N_("no style counts")),
    ),
}


def plain_name(kind: str, name: str) -> str:
    """A category, a style term or a reason, in the reader's language if it is one of the arena's own."""
    spaced = name.replace("_", " ")
    return translated(spaced) if spaced in _PLAIN_NAMES[kind] else name


def describe_reason(reason: str) -> str:
    return translated(REASONS[reason]) if reason in REASONS else reason.replace("_", " ").capitalize()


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
