"""The text inside one paragraph, header or table cell."""

import re
from html import escape

from markdown_it.token import Token

from app.languages import _
from app.markdown.maths import render_formula
from app.markdown.sanitize import LINK_SCHEMES
from app.rating.style import make_parser

PARSER = make_parser()

_MAYBE_MARKUP = re.compile(r"[\n*_`~\\$&<\[]")
_LINK_PREFIXES = tuple(f"{scheme}:" for scheme in LINK_SCHEMES)
_BREAK_TAG = re.compile(r"&lt;br ?/?&gt;")


def render_inline(text: str, *, in_cell: bool = False) -> str:
    if not _MAYBE_MARKUP.search(text):
        return escape(text, quote=False)
    parts = []
    link_end = ""
    for token in PARSER.inline.parse(text, PARSER, {}, []):
        match token.type:
            case "text" | "text_special":
                html = escape(token.content, quote=False)
                # A cell has no other way to hold two lines, so models rely on this one tag.
                parts.append(_BREAK_TAG.sub("<br>", html) if in_cell else html)
            case "softbreak" | "hardbreak":
                parts.append("<br>")
            case "code_inline":
                parts.append(f'<code dir="ltr">{escape(token.content, quote=False)}</code>')
            case "math_inline" | "math_display":
                parts.append(render_formula(token.content, token.info, display=token.type == "math_display"))
            case "link_open":
                link_start, link_end = _link_tags(token, "href")
                parts.append(link_start)
            case "link_close":
                parts.append(link_end)
                link_end = ""
            case "image":
                # Fetching it would tell a stranger's server who is reading, and what the prompt was.
                start, end = ("", "") if link_end else _link_tags(token, "src")
                label = _("Image: {title}", title=token.content) if token.content else _("Image: untitled")
                parts.append(f"{start}{escape(label, quote=False)}{end}")
            case _:
                parts.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
    return "".join(parts)


def _link_tags(token: Token, attribute: str) -> tuple[str, str]:
    address = str(token.attrs[attribute])
    if not address.lower().startswith(_LINK_PREFIXES):
        return "", ""
    return f'<a href="{escape(address)}" title="{escape(address)}">', "</a>"
