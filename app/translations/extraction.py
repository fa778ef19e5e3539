"""Finds the messages in the arena's own code, templates and scripts, and writes a `.po` file of them."""

import gettext
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

from app.languages import PLURAL_SAMPLES, Language
from app.resources import PACKAGE, STATIC, TEMPLATES
from app.translations.catalogue import forms_of

_KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}
# A comment that starts so is shown to translators.
_NOTE = "Translators:"
_COUNTED = re.compile(r":count ([^}]+)}")

Found = tuple[tuple[str, ...], str, list[str]]
"""A message's English forms, its file, and the notes for translators."""


def _found_in(folder: Path, pattern: str, method: str) -> Iterator[Found]:
    options = {"silent": "false", "template_string": "true"}
    for path in sorted(folder.rglob(pattern)):
        if method == "python" and b"from app.languages import" not in path.read_bytes():
            continue
        place = path.relative_to(folder.parent).as_posix()
        for _line, message, notes, _context in extract_from_file(
            method, path, _KEYWORDS, [_NOTE], options, True
        ):
            yield forms_of(message), place, notes
            for noun in _COUNTED.findall(forms_of(message)[0]):
                yield (f"{{n:,}} {noun}", f"{{n:,}} {noun}s"), place, []


@cache
def script_messages() -> list[Found]:
    return list(_found_in(STATIC / "js", "*.js", "javascript"))


@cache
def all_messages() -> list[Found]:
    templates = _found_in(TEMPLATES, "*.html", "jinja2.ext:babel_extract")
    return [*templates, *script_messages(), *_found_in(PACKAGE, "*.py", "python")]


@dataclass(frozen=True)
class Coverage:
    translated: set[str]
    total: int
    unused: set[str]


def coverage_of(language: Language) -> Coverage:
    said = {english[0] for english, _place, _notes in all_messages()}
    return Coverage(said & language.translations.keys(), len(said), language.translations.keys() - said)


def write_catalogue(file: IO[bytes], language: Language, heading: str) -> None:
    """Every message, with the translation that it has so far."""
    catalogue = Catalog(language.locale, fuzzy=False)
    # A number for each of the new file's plural forms, which the old files may have numbered otherwise.
    form_for = gettext.c2py(catalogue.plural_expr)
    samples = {form_for(n): n for n in reversed(PLURAL_SAMPLES)}
    for english, place, notes in all_messages():
        found = language.translations.get(english[0])
        if len(english) == 1:
            message = catalogue.add(english[0], found.forms[0] if found else "", [(place, 0)], (), notes)
        else:
            picks = (samples.get(form, 0) for form in range(catalogue.num_plurals))
            forms = tuple(found.forms[found.form_for(n)] if found else "" for n in picks)
            message = catalogue.add(english, forms, [(place, 0)], (), notes)
        # Babel takes a percent sign for the start of a C format, which editors would then check.
        message.flags.discard("python-format")
    headers = {"Language": language.code.replace("-", "_"), "Plural-Forms": catalogue.plural_forms}
    headers["Content-Type"] = "text/plain; charset=utf-8"
    lines = "".join(f'"{name}: {value}\\n"\n' for name, value in headers.items())
    file.write(f'{heading}\nmsgid ""\nmsgstr ""\n{lines}\n'.encode())
    write_po(file, catalogue, width=0, omit_header=True, include_lineno=False)
