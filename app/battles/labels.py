"""A battle's language and categories, from its prompts alone, so that they cannot depend on the models."""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from app.battles.category_rules import PATTERNS, folded
from app.vocabulary import CATEGORY_SEPARATOR, IMAGE_CATEGORY, AttachmentKind, board_category

LONG_PROMPT_CHARACTERS = 2000
LANGUAGE_CONFIDENCE = 0.5
# The detector knows many more, but takes short prompts in common languages for their rare neighbours.
LANGUAGES = (
    "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl no pl pt ro ru sk sl sr sv "
    "sw ta te th tr uk ur vi zh"
)
_LANGUAGE_SAMPLE = 2000
_CODE_BLOCK = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_loading = threading.Lock()


def categories(
    prompts: Sequence[str], extra: Mapping[str, Sequence[str]], attached: Iterable[AttachmentKind] = ()
) -> str | None:
    """Every category that applies. `extra` adds patterns to a built-in category, or makes a new one."""
    text = "\n".join(prompts)
    found = {
        board_category(name)
        for rules, searched in ((PATTERNS, folded(text)), (extra, text))
        for name, patterns in rules.items()
        if any(re.search(pattern, searched, re.IGNORECASE | re.MULTILINE) for pattern in patterns)
    }
    if IMAGE_CATEGORY in found:  # by an admin's pattern, which must take no text off the overall board
        found = found - {IMAGE_CATEGORY} | {"about_images"}
    found.update(attached)
    if max(map(len, prompts)) >= LONG_PROMPT_CHARACTERS:
        found.add("long_prompt")
    if len(prompts) > 1:
        found.add("multi_turn")
    return CATEGORY_SEPARATOR.join(sorted(found)) or None


def language(prompts: Sequence[str]) -> str | None:
    """An ISO 639 code, or None where the prompts are too short or mixed to tell."""
    prose = _CODE_BLOCK.sub(" ", "\n".join(prompts))[:_LANGUAGE_SAMPLE]
    if sum(map(str.isalpha, prose)) < 4:
        return None
    with _loading:  # or a burst of first battles would each load a copy
        identifier = _identifier()
    code, confidence = identifier.classify(prose)
    return str(code) if confidence >= LANGUAGE_CONFIDENCE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(LANGUAGES.split())
    return identifier
