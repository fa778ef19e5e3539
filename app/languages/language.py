"""A language, and which one is being spoken."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_CODE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.ASCII | re.IGNORECASE)


def language_code(text: str) -> str:
    """`pt_br` as `pt-BR`."""
    if not (parts := _CODE.fullmatch(text.strip())):
        raise ValueError(f"{text[:40]!r} is not a language's code, such as fr or pt-BR")
    language, script, region = parts.groups("")
    return "-".join(filter(None, [language.lower(), script.title(), region.upper()]))


# Every plural form of every language is taken by one of these.
PLURAL_SAMPLES = (*range(200), 10**6)


@dataclass(frozen=True)
class Translation:
    forms: tuple[str, ...]
    # Each catalogue numbers its plural forms in its own way.
    form_for: Callable[[int], int]


class Language:
    """Its catalogues are read when it is first spoken."""

    def __init__(self, code: str, read: Callable[[], Mapping[str, Translation]] = dict) -> None:
        self.code, self._read = code, read

    @cached_property
    def translations(self) -> Mapping[str, Translation]:
        return self._read()

    @cached_property
    def locale(self) -> "Locale":
        from babel import Locale  # commands start without it

        return Locale.parse(self.code, sep="-")

    @cached_property
    def name(self) -> str:
        """As its own speakers write it."""
        name = self.locale.display_name or self.code
        return name[0].upper() + name[1:]

    @cached_property
    def direction(self) -> str:
        return "ltr" if self.code == "en" else self.locale.text_direction

    def message(self, english: str, plural: str | None = None, n: int = 1) -> str:
        if found := self.translations.get(english):
            return found.forms[0 if plural is None else found.form_for(n)]
        return english if plural is None or n == 1 else plural


ENGLISH = Language("en")
_spoken = ContextVar("language", default=ENGLISH)
current_language = _spoken.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Tasks and threads that start in this block keep its language."""
    before = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(before)
