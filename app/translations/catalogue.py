"""Reads a `.po` file, and refuses a translation that could not be filled in."""

import gettext
import io
import logging
import re
from collections import Counter
from collections.abc import Container
from pathlib import Path
from string import Formatter

from babel.core import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, denormalize, read_po

from app.errors import UserError
from app.languages import PLURAL_SAMPLES, TAG, Translation
from app.text import match_encoding

log = logging.getLogger(__name__)
MODEL_TRANSLATED = "# Some or all of it is model-translated."
_MAX_BYTES = 5_000_000
_MOST_FAULTS = 20
_LINE = re.compile(r'|#.*|(msg[a-z_]+(\[\d+\])?\s*)?"([^"\\]|\\.)*"')
_ID = re.compile(r'^msgid\s+((?:".*"\s*)+)', re.MULTILINE)


def check_known(code: str) -> None:
    try:
        Locale.parse(code, sep="-")
    except (UnknownLocaleError, ValueError):
        raise UserError(f"Babel knows no language {code}, so it has no numbers or dates for it.") from None


def read_catalogue(path: Path, code: str) -> Catalog:
    check_known(code)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path} is larger than {_MAX_BYTES // 10**6} MB, the most for a .po file.")
        match = match_encoding(path.read_bytes())
        if match is None:
            raise UserError(f"{path} is not UTF-8. Save it with that encoding.")
        if match.encoding == "cp1252":
            log.warning("%s is not Unicode, and was read as Windows-1252.", path)
        lines = list(io.StringIO(str(match), newline=None))
        _check_lines(lines)
        return read_po(lines, code.replace("-", "_"), abort_invalid=True)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except (PoFileError, ValueError, LookupError, UnknownLocaleError) as error:
        raise UserError(f"{path} is not a valid .po file: {error}.") from None


def _check_lines(lines: list[str]) -> None:
    """Babel would cut the ends off a text that lacks a quotation mark, and keep the first of two entries."""
    for number, line in enumerate(lines, 1):
        if not _LINE.fullmatch(line.strip()):
            advice = 'Text stands in straight quotation marks, and one inside it is written \\"'
            raise ValueError(f"line {number} cannot be read. {advice}")
    ids = Counter(denormalize(quoted.strip()) for quoted in _ID.findall("".join(lines)))
    if twice := next((english for english, count in ids.items() if count > 1), None):
        raise ValueError(f"it has {twice[:60]!r} twice")


def translations_in(catalogue: Catalog, path: Path) -> dict[str, Translation]:
    """Empty translations are left out, and so are fuzzy ones, as gettext does."""
    found, faults = {}, []
    try:
        form_for = gettext.c2py(catalogue.plural_expr)
        # Zero is not counted, since French has one form for 0 and 1.
        numbers = Counter(form_for(n) for n in PLURAL_SAMPLES if n)
        if max(form_for(0), *numbers) >= catalogue.num_plurals:
            raise ValueError("it picks a form beyond nplurals")
    except (ValueError, ZeroDivisionError) as error:
        raise UserError(f"{path}: its Plural-Forms cannot be used: {error}.") from None
    for_several = {form for form, count in numbers.items() if count > 1}
    for message in catalogue:
        english, forms = forms_of(message.id), forms_of(message.string)
        if not english[0] or not any(forms):
            continue
        where = f"{path}, line {message.lineno}: the translation of {english[0][:60]!r}"
        if message.fuzzy:
            log.warning("%s is marked fuzzy, so it is not used.", where)
        elif fault := _fault_in(message, for_several):
            faults.append(f"{where} {fault}.")
        else:
            found[english[0]] = Translation(forms, form_for if message.pluralizable else _first)
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"And {len(faults) - _MOST_FAULTS:,} more."]
    if faults:
        raise UserError("\n".join(faults))
    return found


def forms_of(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text or ())


def _first(_n: int) -> int:
    return 0


def _fault_in(message: Message, for_several: Container[int] = ()) -> str | None:
    """`for_several` has the plural forms that stand for more than one number."""
    wanted = {mark for form in forms_of(message.id) for mark in _placeholders(form)}
    # A form for one number alone may spell it out, as Arabic's dual does.
    spare = {mark for mark in wanted if message.pluralizable and mark.startswith(("{n}", "{n:"))}
    for index, form in enumerate(forms_of(message.string)):
        if not form:
            return "lacks one of its plural forms"
        try:
            given = _placeholders(form)
        except ValueError:
            return "has a brace with no partner"
        if unknown := given - wanted:
            return f"has {', '.join(sorted(unknown))}, which the English does not"
        if missing := wanted - given - (set() if index in for_several else spare):
            return f"lacks {', '.join(sorted(missing))}"
        if not _nests(form):
            return "has a tag that is not closed in order"
    return None


def _placeholders(text: str) -> set[str]:
    fields = {
        f"{{{name}{f'!{conversion}' if conversion else ''}{f':{spec}' if spec else ''}}}"
        for _, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }
    return fields | {tag[0] for tag in TAG.finditer(text)}


def _nests(text: str) -> bool:
    still_open = []
    for closes, name in TAG.findall(text):
        if not closes:
            still_open.append(name)
        elif not still_open or still_open.pop() != name:
            return False
    return not still_open
