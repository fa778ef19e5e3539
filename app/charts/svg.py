"""SVG elements.

Marks carry the light theme's colours as attributes, so that a saved file needs no style sheet, and
classes by which a page gives them its own.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape

from app.languages import current_language, isolated

FONT_SIZE = 12
_FONT = "system-ui, -apple-system, Segoe UI, Roboto, Noto Sans, Helvetica Neue, Arial, sans-serif"
_SERIES = ("#14877d", "#c2701a", "#4a68c4", "#c04a76", "#6d8a1c", "#8a55b8", "#2b86b3", "#86705c")
SERIES = tuple(f"series-{number}" for number in range(1, len(_SERIES) + 1))
_COLOURS = {"ink": "#1d2422", "soft": "#5a625e", "faint": "#8c897f", "rule": "#e2ddd2", "paper": "#ffffff"}
_COLOURS |= dict(zip(SERIES, _SERIES, strict=True))
HIGH, LOW = SERIES[:2]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# What a line may not break within: a wide character with its punctuation, or a word of bearable length.
_WIDE = "\u2e80-\u9fff\uff00-\uffef"
_UNBROKEN = re.compile(f"(?:[{_WIDE}]|[^ {_WIDE}]{{1,36}})[、。，：；）」ー]* *")


def element(name: str, *children: str, tip: str | None = None, **attributes: Any) -> Markup:
    """Children that are not `Markup` are text. An underscore in an attribute's name stands for a hyphen."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = [element("title", tip)] if tip else []
    inside += [child if isinstance(child, Markup) else Markup(_value(child)) for child in children]
    return Markup(f"<{name}{written}>{''.join(inside)}</{name}>" if inside else f"<{name}{written}/>")


def _value(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return escape(_NOT_XML.sub("\ufffd", str(value)))


def group(colour: str, *children: Markup, tip: str | None = None, **attributes: Any) -> Markup:
    """Its children are filled with this colour, and may use it for strokes as "currentColor"."""
    painted = {"class_": colour, "color": _COLOURS[colour], "fill": "currentColor"}
    return element("g", *children, tip=tip, **painted, **attributes)


def text(x: float, y: float, words: str, anchor: str | None = None, **attributes: Any) -> Markup:
    """Centred on `y`. A chart is laid out from left to right, and each text runs its own way within it."""
    return element("text", isolated(words), x=x, y=y + 0.35 * FONT_SIZE, text_anchor=anchor, **attributes)


def _prose(x: float, y: float, words: str, **attributes: Any) -> Markup:
    """A line of a paragraph, which starts at `x` and runs in the language's direction."""
    direction = current_language().direction
    return element("text", words, x=x, y=y + 0.35 * FONT_SIZE, direction=direction, **attributes)


def captions(*texts: Markup, size: int = FONT_SIZE) -> Markup:
    """Texts inside a plot, with a halo that keeps lines from running through them."""
    halo = {
        "stroke": _COLOURS["paper"],
        "stroke_width": 3,
        "stroke_linejoin": "round",
        "paint_order": "stroke",
    }
    return group("ink", *texts, tip=None, font_size=size, pointer_events="none", **halo)


def line(points: Iterable[tuple[float, float]], width: float = 1, **attributes: Any) -> Markup:
    stroke = {"fill": "none", "stroke": "currentColor", "stroke_width": width, "stroke_linejoin": "round"}
    return element("polyline", points=coordinates(points), tip=None, **stroke, **attributes)


def dot(x: float, y: float, radius: float = 4, **attributes: Any) -> Markup:
    return element("circle", cx=x, cy=y, r=radius, tip=None, **attributes)


def coordinates(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def text_width(words: str) -> float:
    """A guess on the wide side, since the reader's font is unknown."""
    return FONT_SIZE * sum(map(_ems, words))


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@…":
        return 1.0
    return 0.36 if character in "fijlrtI .,:-()" else 0.7 if character.isupper() else 0.64


def shorten(words: str, width: float) -> str:
    """Cuts from the middle: models of one family differ at the end of their names."""
    if text_width(words) <= width:
        return words
    keep = min(len(words), int(width / 4))
    while keep > 2 and text_width(short := f"{words[: keep - keep // 2]}…{words[-(keep // 2) :]}") > width:
        keep -= 1
    return short if keep > 2 else "…"


def wrap(words: str, width: float) -> list[str]:
    lines = [""]
    for piece in _UNBROKEN.findall(words):
        if text_width(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [each.rstrip() for each in lines if each]


def short_labels(names: Sequence[str], width: float) -> list[str]:
    """A label for each name. No two are alike, and where it can, each keeps what sets its name apart."""
    labels = [
        next((cut for cut in _cuts(name, width) if _means_only(cut, name, names)), shorten(name, width))
        for name in names
    ]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 else f"{shorten(name, width - text_width(f' #{place}'))} #{place}"
        for place, (name, label) in enumerate(zip(names, labels, strict=True), 1)
    ]


def _cuts(name: str, width: float) -> Iterator[str]:
    """The usual cut, then the name's start with each of its later words."""
    yield shorten(name, width)
    head = int(width / 25)
    for word in re.finditer(r"(?<=[-_ /:(])\w", name):
        if word.start() > head:
            cut = f"{name[:head]}…{name[word.start() :][: int(width / 4)]}"
            while text_width(cut) > width and len(cut) > head + 3:
                cut = cut.removesuffix("…")[:-1] + "…"
            yield cut


def _means_only(label: str, name: str, names: Sequence[str]) -> bool:
    fits = re.compile(".*".join(map(re.escape, label.split("…", 2))))
    return not any(other != name and fits.fullmatch(other) for other in names)


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    body: Markup

    def inline(self, label: str | None, kind: str) -> Markup:
        """With no label, it is a part of another drawing, which speaks for it."""
        role = {"aria_hidden": "true"} if label is None else {"role": "img", "aria_label": label}
        return self._svg(self.body, self.width, self.height, class_=kind, **role)

    def as_file(self, title: str, notes: Iterable[str]) -> str:
        """With its title above and its method below, since a saved chart travels alone."""
        margin, leading = 20, 17
        width = max(self.width, 480)
        lines = [part for note in notes for part in wrap(note, width)]
        language = current_language()
        start = margin + width * (language.direction == "rtl")
        top = 2 * margin + leading
        bottom = top + self.height + margin
        size = width + 2 * margin, bottom + leading * len(lines) + margin / 2
        heading = _prose(start, margin + 6, shorten(title, width * 0.7), font_size=16, font_weight=600)
        body = Markup().join(
            [
                group("paper", element("rect", width=size[0], height=size[1])),
                group("ink", heading),
                element("g", self.body, transform=f"translate({margin} {top})"),
                group("soft", *(_prose(start, bottom + leading * at, part) for at, part in enumerate(lines))),
            ]
        )
        return self._svg(
            body, *size, xmlns="http://www.w3.org/2000/svg", font_family=_FONT, lang=language.code
        )

    @staticmethod
    def _svg(body: Markup, width: float, height: float, **attributes: Any) -> Markup:
        frame = {"width": round(width), "height": round(height), "font_size": FONT_SIZE}
        return element("svg", body, viewBox=f"0 0 {width:.0f} {height:.0f}", tip=None, **frame, **attributes)
