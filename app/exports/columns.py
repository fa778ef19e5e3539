"""The columns of an export. They are a promise: later versions add to them, and change none."""

import pyarrow as pa

from app.formats import CONVERSATION, TIME
from app.formats.writing import json_field
from app.vocabulary import STYLE_COLUMNS

TAGS = pa.list_(pa.string())
WITHOUT_TEXTS = pa.schema(
    [
        ("id", pa.string()),
        ("model_a", pa.string()),
        ("model_b", pa.string()),
        ("winner", pa.string()),
        ("voter", pa.string()),
        ("created_at", TIME),
        ("prompt_id", pa.string()),
        ("turn", pa.int32()),
        ("category", pa.string()),
        ("language", pa.string()),
        ("blind", pa.bool_()),
        ("excluded_reason", pa.string()),
        ("source", pa.string()),
        ("model_verdict", pa.bool_()),
        ("study", pa.bool_()),
        ("tossed", pa.bool_()),
        ("pairing_probability", pa.float64()),
        *((name, pa.int32()) for name in STYLE_COLUMNS),
        ("tags", TAGS),
        json_field("version_a"),
        json_field("version_b"),
    ]
)
TEXTS = pa.schema(
    [("conversation_a", CONVERSATION), ("conversation_b", CONVERSATION), ("comment", pa.string())]
)
WITH_TEXTS = pa.schema([*WITHOUT_TEXTS, *TEXTS])
ATTACHMENTS = json_field("attachments")
WITH_ATTACHMENTS = WITH_TEXTS.append(ATTACHMENTS)
# After all others, and only where the arena has topics.
TOPICS = pa.schema([("topics", pa.string()), ("topics_by", pa.string())])
# What goes when a voter withdraws their texts.
PERSONAL = (*TEXTS.names, ATTACHMENTS.name)

# For the dataset card.
MEANINGS = {
    "id": "The vote's id, the same in every export",
    "model_a, model_b": "The two models, under the names that the boards use",
    "winner": "`model_a`, `model_b`, `tie` or `both_bad`",
    "voter": "A stable pseudonym",
    "created_at": "When the vote was cast, in UTC",
    "prompt_id": "Names the prompt, where votes share a fixed set of them",
    "turn": "How many turns the voter had seen",
    "category, language": "Of the prompt. Several categories are joined by a vertical bar",
    "blind": "Whether the models' names were hidden until the vote",
    "excluded_reason": "Why the boards leave the vote out; empty where it counts",
    "source": "Where the vote came from",
    "model_verdict": "Whether a model judged, and not a person",
    "study": "Whether it belongs to a study, which has a board of its own",
    "tossed": "Whether a coin put the models on their sides",
    "pairing_probability": "The chance that this pair had of being drawn",
    "length_a, headers_a, lists_a, bold_a": "The answers' style counts, and likewise for side b",
    "tags": "The reasons that the voter picked",
    "version_a, version_b": "JSON: name, organization, provider, upstream id, system prompt and parameters",
}
TOPIC_MEANINGS = {
    "topics": "The arena's own topics, joined by a vertical bar. They are model-labelled",
    "topics_by": "Who set them: `model:` and its name, `admin` for a correction, or `import`",
}
TEXT_MEANINGS = {
    "conversation_a, conversation_b": "Each side's messages, with `role` and `content`",
    "comment": "The voter's own words on the vote",
}
ATTACHMENT_MEANINGS = {
    "attachments": "JSON: each file's `turn`, `name` and `media_type`, and its `text` or its `data:` `url`"
}
