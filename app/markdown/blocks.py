"""An answer as a tree with one node for each element of its HTML, down to paragraphs and code."""

import hashlib
import sys
import threading
from dataclasses import dataclass, field
from html import escape
from typing import Literal

from cachetools import TTLCache, cached
from markdown_it.token import Token
from markupsafe import Markup

from app.languages import Language, _, current_language
from app.markdown.highlight import highlight
from app.markdown.inline import PARSER, render_inline
from app.markdown.maths import render_formula
from app.markdown.sanitize import normalize, sanitize

_MAX_LANGUAGE_LENGTH = 24
_KEPT_BYTES, _KEPT_SECONDS = 32_000_000, 600
_ENTRY_BYTES = 500  # what the cache itself takes for each answer


@dataclass(slots=True)
class Leaf:
    """Source text that is rendered as a unit. While an answer streams, each leaf is a ``span``."""

    kind: Literal["text", "cell", "fence", "indented", "formula", "html"]
    text: str
    info: str = ""
    """The language of a fence, or the source of a formula."""
    line: int = field(default=0, compare=False)
    preamble: str = field(default="", compare=False)

    def html(self, *, streaming: bool = False) -> str:
        match self.kind:
            case "text" | "cell":
                html = render_inline(self.text, in_cell=self.kind == "cell")
            case "fence" | "indented":
                html = highlight(self.text, self.info, self.preamble).html
            case "formula":
                html = render_formula(self.text, self.info, display=True)
            case "html":
                html = self.text
        return f"<span>{html}</span>" if streaming else html


@dataclass(slots=True)
class Block:
    tag: str
    attributes: str = ""
    children: list["Block | Leaf"] = field(default_factory=list)
    line: int = field(default=0, compare=False)
    trimmed: bool = field(default=False, compare=False)
    """Whether the page holds earlier children that a stream has since forgotten."""

    def html(self, *, streaming: bool = False) -> str:
        if self.tag == "hr":
            return "<hr>"
        content = "".join([child.html(streaming=streaming) for child in self.children])
        return f"<{self.tag}{self.attributes}>{content}</{self.tag}>"


def _key(text: str) -> tuple[bytes, Language]:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest(), current_language()


# A battle is drawn again after every turn, after the vote, and for each reader. Those who ask at once wait
# for the first. Only the text itself finds its HTML, so nothing erased, masked or hidden can come from here.
@cached(
    TTLCache(_KEPT_BYTES, _KEPT_SECONDS, getsizeof=lambda html: sys.getsizeof(html) + _ENTRY_BYTES),
    key=_key,
    condition=threading.Condition(),
)
def render_answer(text: str) -> Markup:
    """A model's whole answer as safe HTML, to go inside an element of the class ``answer``."""
    return Markup(sanitize("".join(block.html() for block in parse_blocks(normalize(text)).children)))


def parse_blocks(source: str) -> Block:
    """Find the blocks, and leave the far dearer work on their text until a leaf's HTML is wanted."""
    tokens: list[Token] = []
    PARSER.block.parse(source, PARSER, {}, tokens)
    stack = [Block("div")]
    for token in tokens:
        parent = stack[-1]
        line = token.map[0] if token.map else 0
        if token.nesting < 0:
            stack.pop()
        elif token.nesting > 0:
            block = _container(token, line)
            stack.append(block)
            if token.tag == "table":
                block = Block("div", ' class="answer-table" tabindex="0"', [block], line)
            if token.level == 0:
                block.attributes += ' dir="auto"'
            parent.children.append(block)
        elif token.type == "inline":
            in_cell = parent.tag in ("td", "th")
            if in_cell and not token.content:
                parent.tag = "td"  # An empty corner heads nothing.
            parent.children.append(Leaf("cell" if in_cell else "text", token.content, line=line))
        else:
            parent.children.append(_whole_block(token, line))
    return stack[0]


def _container(token: Token, line: int) -> Block:
    """Items always hold paragraphs, so a blank line late in a list changes nothing already shown."""
    if token.type == "heading_open":
        # Whatever levels a model picks, they all come under the page's own headings.
        return Block("h3", f' class="level-{token.tag[1]}"', line=line)
    if "start" in token.attrs:
        return Block(token.tag, f' start="{token.attrs["start"]}"', line=line)
    if "style" in token.attrs:
        side = str(token.attrs["style"]).removeprefix("text-align:")
        return Block(token.tag, f' class="align-{side}"', line=line)
    return Block(token.tag, line=line)


def _whole_block(token: Token, line: int) -> Block:
    if token.type == "hr":
        return Block("hr", line=line)
    if token.type == "math_block":
        return Block("p", "", [Leaf("formula", token.content, token.info)], line)

    language = next(iter(token.info.split()), "")[:_MAX_LANGUAGE_LENGTH]
    text = token.content.removesuffix("\n")
    code = Leaf("fence", text, language, line + 1) if token.type == "fence" else Leaf("indented", text)
    label = Leaf("html", f"<span>{escape(language)}</span>")
    copy = _("Copy")
    button = Leaf("html", f'<button type="button" data-copy="code">{escape(copy)}</button>')
    parts: list[Block | Leaf] = [
        Block("div", ' class="answer-code-bar"', [label, button]),
        Block("pre", ' tabindex="0"', [Block("code", "", [code])]),
    ]
    return Block("div", ' class="answer-code" dir="ltr"', parts, line)
