"""An operator's Markdown file as a page."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from app.errors import UserError
from app.languages import Language
from app.text import match_encoding

log = logging.getLogger(__name__)
MOST_BYTES = 1_000_000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Page:
    title: str
    body: Markup
    # Its first paragraph, for the preview of a link.
    summary: str
    language: Language


def read_page(path: Path, slug: str, language: Language) -> Page:
    """A heading that opens the file is its title. HTML in it stays text."""
    tokens = _PARSER.parse(_text_of(path, slug))
    title = ""
    if tokens[0].type == "heading_open":
        title, tokens = _plain(tokens[1]), tokens[3:]
    anchors = {"main"}
    for at, token in enumerate(tokens):
        if token.tag == "h1":
            token.tag = "h2"
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", _plain(tokens[at + 1]).lower()).replace(" ", "-")
            if anchor and anchor not in anchors:
                token.attrs["id"] = anchor
                anchors.add(anchor)
        if token.type == "table_open":
            token.attrs["tabindex"] = 0  # so that keys can scroll a wide one
        # The content security policy allows no inline style, and no image from another host.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        for part in token.children or ():
            if part.type == "image" and not re.match(r"/(?!/)|data:", source := str(part.attrs["src"])):
                raise UserError(
                    f"{path} shows the image {source[:100]}, but a page can show only an image of this site, "
                    "such as /logo, or a data: address. Link to it instead."
                )
    summary = next((_plain(tokens[at + 1]) for at, each in enumerate(tokens) if each.tag == "p"), "")
    body = Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
    return Page(title or slug.replace("-", " ").capitalize(), body, summary, language)


def _text_of(path: Path, slug: str) -> str:
    which = f"{path}, the file of the page {slug!r} under [site.pages],"
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UserError(f"{which} cannot be read: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise UserError(f"{which} is larger than the limit of {MOST_BYTES:,} bytes.")
    match = match_encoding(data)
    if match is None or _CONTROLS.search(text := str(match)):
        raise UserError(f"{which} is not text. Save it as Markdown, in UTF-8.")
    if not _PARSER.parse(text := text.removeprefix("\ufeff").rstrip("\x1a")):
        raise UserError(f"{which} is empty.")
    if match.encoding == "cp1252":
        log.warning("%s is not Unicode, and was read as Windows-1252.", path)
    return text


def _plain(inline: Token) -> str:
    return "".join(" " if part.type.endswith("break") else part.content for part in inline.children or ())
