"""A release's dataset card: Markdown under a YAML header, as the Hugging Face Hub reads it."""

import json
import re
from collections.abc import Mapping, Sequence

from app.exports import columns, undated_note
from app.releases.boards import IMAGES, Scope
from app.releases.manifest import BOARDS, MANIFEST, VOTES, Manifest

# Identifiers from the Hub's list, which refuses any other. "other" goes with a `license_name`.
HUB_LICENSES = (
    *("cc-by-4.0", "cc-by-sa-4.0", "cc-by-nc-4.0", "cc-by-nc-sa-4.0", "cc-by-nd-4.0", "cc-by-nc-nd-4.0"),
    *("cc0-1.0", "odc-by", "odbl", "pddl", "cdla-permissive-2.0", "cdla-sharing-1.0", "etalab-2.0"),
    *("apache-2.0", "mit", "unknown", "other"),
)
_NO_IMAGES = 'counted = counted[["image" not in str(each).split("|") for each in counted.category]]\n'
_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B")


def dataset_card(
    manifest: Manifest, sources: Mapping[str, int], methods: Sequence[str], description: str, has_topics: bool
) -> str:
    judged = {recipe.source for recipe in manifest.boards if recipe.model_verdict}
    filters = ", ".join(f"{name} = {value}" for name, value in manifest.filters.items())
    meanings = columns.MEANINGS | (columns.TEXT_MEANINGS if manifest.texts else {})
    meanings |= columns.ATTACHMENT_MEANINGS if manifest.attachments else {}
    meanings |= columns.TOPIC_MEANINGS if has_topics else {}
    no_images = _NO_IMAGES if IMAGES in map(Scope.of, manifest.boards) else ""
    parts = [
        _header(manifest),
        f"# {_plain(manifest.title)}",
        description,
        f"{manifest.votes:,} votes between pairs of language models, exported on {manifest.created_at[:10]} "
        f"by Preference Arena {manifest.software_version}. Filters: {_plain(filters) or 'none'}. "
        f"Licence: {_plain(manifest.license)}.",
        undated_note(manifest.undated_omitted) if manifest.undated_omitted else "",
        markdown_table(
            ("Source", "Votes", "Labelled by"),
            [
                (_plain(name), f"{count:,}", "a model" if name in judged else "people")
                for name, count in sources.items()
            ],
        ),
        "## Rebuild the boards",
        f"`{VOTES}` has the votes, `{BOARDS}` the boards, and `{MANIFEST}` each board's "
        "method and seed, and the checksums. This rates the votes again, and says what differs:",
        "```sh\narena verify RELEASE.zip\n```",
        "These are the votes of the overall board:",
        f'```python\nimport pandas as pd\n\nvotes = pd.read_parquet("{VOTES}")\n'
        "counted = votes[votes.excluded_reason.isna() & ~votes.model_verdict & ~votes.study]\n"
        f"{no_images}```",
        "## Method",
        *map(_plain, methods),
        *_topics(manifest),
        "## Columns",
        markdown_table(
            ("Column", "Meaning"),
            [(f"`{names}`".replace(", ", "`, `"), text) for names, text in meanings.items()],
        ),
        "## Privacy and limits",
        _privacy(manifest),
        "The ratings describe what these voters preferred on these prompts, and need not hold for other "
        "people or other tasks. Imported votes keep the licence and the credit of their source.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _header(manifest: Manifest) -> str:
    slug = re.sub(r"[^a-z0-9.]+", "-", manifest.license.lower()).strip("-")
    known = slug in HUB_LICENSES
    lines = [
        "---",
        f"pretty_name: {json.dumps(manifest.title, ensure_ascii=False)}",
        f"license: {slug if known else 'other'}",
        *([] if known else [f"license_name: {json.dumps(slug or 'custom')}"]),
        "tags:\n- preference-arena\n- pairwise-comparison\n- leaderboard",
        f"size_categories:\n- {_size_category(manifest.votes)}",
        f"configs:\n- config_name: default\n  data_files:\n  - split: train\n    path: {VOTES}",
        "---",
    ]
    return "\n".join(lines)


def _size_category(votes: int) -> str:
    digits = min(len(str(votes)), len(_SIZES) + 2)
    return "n<1K" if digits <= 3 else f"{_SIZES[digits - 4]}<n<{_SIZES[digits - 3]}"


def _topics(manifest: Manifest) -> list[str]:
    if not manifest.topics:
        return []
    return [
        "## Topics",
        "People cast the votes, but the topics are model-labelled, apart from admins' corrections. Prompts "
        "that voters keep private are not labelled. This rates the votes of one topic:",
        "```sh\narena rate votes.parquet --category topic:NAME\n```",
        markdown_table(
            ("Topic", "What the model is told"), [list(map(_plain, each)) for each in manifest.topics.items()]
        ),
    ]


def _privacy(manifest: Manifest) -> str:
    if not manifest.texts:
        return "Voters are pseudonyms. This release holds no prompts, answers or comments."
    masking = (
        "E-mail addresses, phone and card numbers and API keys were masked by their patterns, which miss "
        "names, street addresses and anything unusually written."
        if manifest.masked
        else "Nothing in the texts was masked."
    )
    if manifest.attachments:
        masking += " It holds the images and documents that were attached. Images are never masked."
    return f"Voters are pseudonyms. Texts of voters who opted out or erased theirs are absent. {masking}"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _plain(text: str) -> str:
    """Names come from imported files, and must stay text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|#&])", r"\\\1", " ".join(text.split()))
