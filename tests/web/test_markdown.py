import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.languages import Language, Translation, speaking
from app.markdown import blocks, stream
from app.markdown.blocks import render_answer
from app.markdown.stream import AnswerStream
from app.rating import count_style
from benchmarks.rendering import SHAPES, make_answer

LINES = (Path(__file__).parent.parent / "data" / "answers.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["case"]: case["text"] for case in map(json.loads, LINES) if "renders_as" in case}


class Page(HTMLParser):
    """An answer's element, changed by patches as a browser would change it."""

    def __init__(self, html=""):
        super().__init__()
        self.root = Element("div")
        self.append(self.root, html)

    def apply(self, patches):
        for depth, remove, html in patches:
            target = self.root
            for _ in range(depth):
                target = target[-1]
            assert remove <= len(target)
            del target[len(target) - remove :]
            self.append(target, html)

    def append(self, target, html):
        self.stack = [target]
        self.feed(html)
        self.close()
        assert self.stack == [target]

    def handle_starttag(self, tag, attrs):
        element = SubElement(self.stack[-1], tag, dict(attrs))
        if tag not in ("br", "hr"):
            self.stack.append(element)

    def handle_endtag(self, tag):
        assert self.stack.pop().tag == tag

    def handle_data(self, data):
        parent = self.stack[-1]
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + data
        else:
            parent.text = (parent.text or "") + data

    def find(self, path):
        return self.root.findall(f".//{path}")

    def text(self):
        return "".join(self.root.itertext())

    def outline(self, element=None):
        """The markup without its spans, which only group and colour text."""
        element = self.root if element is None else element
        inner = (element.text or "") + "".join(self.outline(child) + (child.tail or "") for child in element)
        return inner if element.tag == "span" else f"<{element.tag} {element.attrib}>{inner}</{element.tag}>"


def streamed(text, size):
    page, answer = Page(), AnswerStream()
    for start in range(0, len(text), size):
        page.apply(answer.feed(text[start : start + size]))
    page.apply(answer.feed("\n"))
    return page


def whole(text):
    return Page(str(render_answer(text)))


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("case", CASES)
def test_each_sample_answer_streams_to_what_it_renders_as(case, size):
    assert streamed(CASES[case], size).outline() == whole(CASES[case]).outline()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[1]: https://example.com/source", "[1]: https://example.com/source"),
        ("[here](/admin) [there](data:image/png;base64,AA)", "here there"),
        ("$$\n\\frac{1}{", "$$\\frac{1}{"),
        ("\\(x^\\)", "\\(x^\\)"),
        ("\\(\\def\\a{\\a\\a}\\a\\)", "\\(\\def\\a{\\a\\a}\\a\\)"),
        ("&lt;b&gt; <br>", "<b> <br>"),
    ],
)
def test_what_cannot_be_rendered_safely_is_shown_as_text(text, shown):
    page = whole(text)
    assert page.text() == shown
    assert not page.find("a") + page.find("math") + page.find("b")


@pytest.mark.parametrize(
    ("text", "tag", "spans"),
    [
        (CASES["bold beside CJK punctuation"], "strong", ["「重要」", "注意："]),
        ("这是**“重点”**内容，增长**46%**以上", "strong", ["“重点”", "46%"]),
        ("**스크립트(script)**는 **`len()`**을 씁니다", "strong", ["스크립트(script)", "len()"]),
        ("**注意：**Python", "strong", ["注意："]),
        ("葛\U000e0100**(a)**と塚\ufe00**(b)**と", "strong", ["(a)", "(b)"]),
        (
            "# 第**（一）**章\n\n> **注：**引用\n\n| **「表」**の |\n|---|",
            "strong",
            ["（一）", "注：", "「表」"],
        ),
        ("これは*「斜体」*です", "em", ["「斜体」"]),
        ("価格は~~（旧）~~です", "s", ["（旧）"]),
        ("これは** 「空白」 **です", "strong", []),
        ("変数__「名」__です", "strong", []),
        ('a**"b"**c', "strong", []),
        ("a**😀**c", "strong", []),
    ],
)
def test_emphasis_beside_cjk_text_is_shown_streamed_and_counted_alike(text, tag, spans):
    page = whole(text)
    assert ["".join(span.itertext()) for span in page.find(tag)] == spans
    assert streamed(text, 1).outline() == page.outline()
    assert count_style(text).bold == len(page.find("strong"))


def test_a_formula_cannot_link_style_or_move_anything():
    html = render_answer(r"\(\href{https://example.com}{a}\style{top:0}{b}\class{dock}{c}\hspace{-90em}\)")
    assert "<math" in html
    assert not re.search("href|style|dock|90em", html)


def test_aligned_equations_become_rows():
    page = whole("$$\n\\begin{aligned}\na &= b \\\\\n&= c\n\\end{aligned}\n$$")
    assert len(page.find("mtr")) == 2
    assert "&" not in page.text()


def test_a_cell_can_hold_two_lines_and_be_aligned():
    [cell] = whole("| a |\n|--:|\n| one<br>two |").find("td")
    assert cell.get("class") == "align-right"
    assert [child.tag for child in cell] == ["br"]


@pytest.mark.parametrize("language", ["python", "console", "php", "html", "yaml", "no-such-language", "<b>"])
def test_highlighting_keeps_every_character_of_the_code(language):
    code = '$ ls\n\n\tx = "<a>" & 1  \n# done'
    [element] = whole(f"```{language}\n{code}\n```").find("code")
    assert "".join(element.itertext()) == code


def test_a_string_of_several_lines_keeps_its_colour_while_streaming():
    page = streamed('```python\nx = """\nif\nelse\n"""\nreturn x\nmore', 3)
    assert [span.text for span in page.find("span[@class='k']")] == ["return"]


WORDS = st.lists(
    st.sampled_from(
        [
            *[
                "plain",
                "words go on for a while",
                "这是中文的句子。",
                "これは**「重要」**な点です。",
                "snake_case",
                "2 * 3",
                "a < b;",
                "(aside)",
                "R&D",
            ],
            *["**bold words**", "*slanted text*", "`some code`", "~~gone~~", "&amp;", "\\*", "costs $5,"],
            *["[a link](https://example.com/a)", "<https://example.com>", "\\(a + b\\)", "$x_i + y$"],
        ]
    ),
    min_size=1,
    max_size=12,
).map(" ".join)


def indent(text, first, rest):
    return first + text.replace("\n", "\n" + rest)


def lists_of(blocks):
    def join(marker, items, gap):
        markers = [marker.format(number) for number in range(1, len(items) + 1)]
        return gap.join(indent(item, m, " " * len(m)) for m, item in zip(markers, items, strict=True))

    gaps = st.sampled_from(["\n", "\n\n"])
    item = st.builds(lambda lead, rest: "\n\n".join([lead, *rest]), WORDS, st.lists(blocks, max_size=2))
    return st.builds(join, st.sampled_from(["- ", "{}. "]), st.lists(item, min_size=1, max_size=3), gaps)


SOME_LINES = st.lists(WORDS, min_size=1, max_size=3)
BLOCKS = st.recursive(
    st.one_of(
        SOME_LINES.map("\n".join),
        WORDS.map("## {}".format),
        SOME_LINES.map(lambda lines: "```python\n" + "\n\n    ".join(lines) + "\n```"),
        SOME_LINES.map(lambda rows: "| a | b |\n|---|--:|" + "".join(f"\n| {row} | 1 |" for row in rows)),
        st.sampled_from(["***", "Title\n=====", "$$\na\n- b\n$$", "\\[ x^2 \\]"]),
    ),
    lambda blocks: lists_of(blocks) | blocks.map(lambda block: indent(block, "> ", "> ")),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(BLOCKS, min_size=1, max_size=4).map("\n\n".join), st.integers(1, 60), st.booleans())
def test_any_well_formed_answer_streams_to_what_it_renders_as(text, size, windows_newlines):
    text = text.replace("\n", "\r\n") if windows_newlines else text
    assert streamed(text, size).outline() == whole(text).outline()


JUNK = [
    *"#*_-+=>`$|\n\r\t 1.)[]<&\0",
    "\n\n",
    "```",
    "\\[",
    "\\]",
    "- ",
    "  ",
    "|-|",
    "<script>",
    "word " * 15,
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(JUNK), max_size=40).map("".join), st.integers(1, 30))
def test_any_text_streams_as_patches_that_fit_the_page(text, size):
    assert not streamed(text, size).find("script")


@pytest.mark.parametrize("shape", SHAPES)
def test_ten_times_the_text_is_about_ten_times_the_parsing(shape, monkeypatch):
    parsed = []
    parse = stream.parse_blocks
    monkeypatch.setattr(stream, "parse_blocks", lambda source: parsed.append(len(source)) or parse(source))
    text = make_answer(shape, 20_000)
    page = streamed(text, 25)
    assert sum(parsed) < 12 * len(text)
    assert len(page.text()) > 0.8 * len(whole(text).text())


def test_thirty_readers_at_once_have_an_answer_rendered_once_for_each_language(monkeypatch):
    german = Language("de", lambda: {"Copy": Translation(("Kopieren",), lambda n: 0)})
    parsed, parse = [], blocks.parse_blocks

    def parse_slowly(source):
        parsed.append(source)
        time.sleep(0.05)
        return parse(source)

    def read(language):
        with speaking(language):
            return render_answer("```\nread by thirty\n```")

    monkeypatch.setattr(blocks, "parse_blocks", parse_slowly)
    with ThreadPoolExecutor(30) as readers:
        shown = list(readers.map(read, [german, Language("en")] * 15))
    assert ["Kopieren" in html for html in shown] == [True, False] * 15
    assert len(parsed) == 2


def test_rendered_answers_are_kept_within_a_size_and_an_age():
    kept = render_answer.cache
    for number in range(12):
        render_answer(f"{number} 😀 {'x' * 1_000_000}")
    assert 0 < sum(4 * len(html) for html in kept.values()) <= 32_000_000
    kept.expire(time.monotonic() + 601)
    assert not kept
