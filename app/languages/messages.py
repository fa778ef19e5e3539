"""A message with its values, as text or as HTML."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from markupsafe import Markup, escape

from app.languages.formats import LocalFormatter
from app.languages.language import current_language

TAG = re.compile(r"<(/?)([a-z_]+)>")
_PLAIN_TAGS = {"strong", "em", "code", "kbd"}
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;"})
_FORMATTER = LocalFormatter()


def N_(message: str) -> str:
    return message


def translated(message: str) -> str:
    """With its braces left as they are, for a text that has no values or gets them later."""
    return current_language().message(message)


def _(message: str, /, **values: Any) -> str:
    return _FORMATTER.vformat(translated(message), (), values)


def ngettext(singular: str, plural: str, n: int, /, **values: Any) -> str:
    """The count is the value `n`."""
    return _FORMATTER.vformat(current_language().message(singular, plural, n), (), {"n": n, **values})


def gettext_html(message: str, /, **values: Any) -> Markup:
    return marked_up(translated(message), values)


def ngettext_html(singular: str, plural: str, n: int, /, **values: Any) -> Markup:
    return marked_up(current_language().message(singular, plural, n), {"n": n, **values})


def marked_up(message: str, values: Mapping[str, Any]) -> Markup:
    """A message may hold <strong>, <em>, <code> and <kbd>. Any other tag is a link to the value of its name:
    `_("Read <method>how we rate</method>.", method="/method")`. All else is escaped, but a `Markup` value.
    """
    html: list[str] = []
    for literal, name, spec, _conversion in _FORMATTER.parse(message):
        html += _with_tags(literal, values)
        if name is not None:
            value = _FORMATTER.get_field(name, (), values)[0]
            html.append(
                value if isinstance(value, Markup) else escape(_FORMATTER.format_field(value, spec or ""))
            )
    return Markup("".join(html))


def _with_tags(literal: str, values: Mapping[str, Any]) -> Iterator[str]:
    at = 0
    for tag in TAG.finditer(literal):
        yield literal[at : tag.start()].translate(_ESCAPES)
        closes, name, at = *tag.groups(), tag.end()
        if name in _PLAIN_TAGS:
            yield tag[0]
        else:
            yield "</a>" if closes else f'<a href="{escape(values[name])}">'
    yield literal[at:].translate(_ESCAPES)
