"""Win rates and numbers of votes between each two models."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from app.charts.svg import HIGH, LOW, SERIES, Drawing, element, group, short_labels, text, text_width
from app.languages import _, local
from app.rating import Pairs

# So many fit in half a page, and nearly on a phone.
FEW_MODELS = 10
# With more models a cell has no room for its number, and cells of one shade are drawn as one path.
MOST_WITH_NUMBERS = 25
_SHADES = 8
_DARKEST_UNDER_TEXT = 0.6
# Of the darkest. Any paler, and a cell would pass for a blank one on a dark page.
_PALEST = 0.25
# Of the names beside a matrix that scrolls on a phone, in pixels.
_NARROW_NAMES = 112
_KEY_STEP, _KEY_HEIGHT = 58, 50
Shade = tuple[str, int]
# A shade with its label, and what gives that for a row and column.
Mark = tuple[Shade, str]
Cell = Callable[[tuple[int, int]], Mark]


@dataclass(frozen=True)
class Matrix(Drawing):
    """Also in parts, so that a page can scroll the cells under names that stay in place."""

    names: Sequence[str]
    side: int
    cells: Drawing
    key: Drawing

    def headings(self, narrow: bool) -> tuple[Drawing, Drawing]:
        return _headings(self.names, short_labels(self.names, _NARROW_NAMES if narrow else 190), self.side)


def win_rate_matrix(names: Sequence[str], pairs: Pairs, width: float) -> Matrix:
    rates = pairs.win_rate[: len(names), : len(names)]
    # The best models are close, so the shades stretch to the leads that there are.
    leads = np.abs(rates[~np.isnan(rates)] - 0.5)
    usual = np.quantile(leads, 0.9) if len(leads) else 0.5
    reach = next((reach for reach in (0.1, 0.2, 0.3, 0.4) if reach >= usual), 0.5)

    def shade(rate: float) -> Shade:
        depth = round(_SHADES * min(abs(rate - 0.5) / reach, 1))
        return (HIGH if rate > 0.5 else LOW, depth) if depth else ("faint", 4)

    key = [(shade(rate), local(rate, ".0%")) for rate in np.linspace(0.5 - reach, 0.5 + reach, 5)]
    return _matrix(names, pairs, width, key, lambda at: (shade(rates[at]), f"{100 * rates[at]:.0f}"))


def count_matrix(names: Sequence[str], pairs: Pairs, width: float) -> Matrix:
    votes = pairs.votes[: len(names), : len(names)]
    most = max(int(votes.max()), 1)

    def mark(count: int) -> Mark:
        return (SERIES[2], max(round(_SHADES * math.sqrt(count / most)), 1)), _compact(count)

    counts = sorted({math.ceil(most * share) for share in (0.02, 0.25, 0.55, 1)})
    return _matrix(names, pairs, width, list(map(mark, counts)), lambda at: mark(votes[at]))


def _compact(count: int) -> str:
    if count < 1_000:
        return str(count)
    if count < 999_500:
        # Translators: thousands, in a cell with room for four characters. Keep "k" if no letter will do.
        return _("{number}k", number=local(count / 1e3, ".1f" if count < 9_950 else ".0f"))
    # Translators: millions, in a cell with room for four characters. Keep "M" if no letter will do.
    return _("{number}M", number=local(count / 1e6, ".1f"))


def _matrix(names: Sequence[str], pairs: Pairs, width: float, key: Sequence[Mark], cell: Cell) -> Matrix:
    size = len(names)
    numbered = size <= MOST_WITH_NUMBERS
    labels = short_labels(names, min(width * 0.3, 190))
    longest = max(map(text_width, labels))
    # The slanted labels of the last columns reach past the cells.
    least = 15 if not numbered else 21 if size <= FEW_MODELS else 30
    side = int(min(max((width - 8 - 1.5 * longest) / (size - 0.5), least), 64))
    darkest = _DARKEST_UNDER_TEXT if numbered else 1

    rows, columns = _headings(names, labels, side)
    cells, legend = _grid(names, pairs, cell, side, darkest), _key(key, darkest)
    left, top = rows.width, columns.height
    parts = ((cells, left, top), (rows, 0, top), (columns, left, 0), (legend, 0, top + cells.height))
    body = Markup().join(element("g", part.body, transform=f"translate({x} {y})") for part, x, y in parts)
    drawn = max(left + columns.width, legend.width), top + cells.height + legend.height
    return Matrix(*drawn, body, names, side, cells, legend)


def _grid(names: Sequence[str], pairs: Pairs, cell: Cell, side: int, darkest: float) -> Drawing:
    size = len(names)
    votes, rates = pairs.votes[:size, :size], pairs.win_rate[:size, :size]
    paths: dict[Shade, list[str]] = defaultdict(list)
    numbers, never_met = [], []
    for (row, column), count in np.ndenumerate(votes):
        x, y = column * side, (row + 0.5) * side
        if count:
            shade, number = cell((row, column))
            paths[shade].append(f"M{x} {y:g}h{side - 1}")
            if size <= MOST_WITH_NUMBERS:
                numbers.append(text(x + side / 2, y, number, "middle"))
        elif row != column:
            never_met.append((x + side / 2, y))

    marks = [_cells(shade, "".join(path), side, darkest) for shade, path in paths.items()]
    marks.append(_dots(never_met))
    marks.append(group("ink", *numbers, font_size=9 if side < 28 else 11 if side < 40 else 13))
    # One mark takes the pointer for all cells; the page's script works out which is meant.
    table = {
        "data_names": "\n".join(name.replace("\n", " ") for name in names),
        "data_votes": ",".join(map(str, votes.ravel().tolist())),
        "data_rates": ",".join("" if math.isnan(rate) else f"{100 * rate:.0f}" for rate in rates.flat),
    }
    area = {"width": size * side, "height": size * side}
    marks.append(
        group("rule", element("rect", fill_opacity=0, stroke="currentColor", tip=None, **area, **table))
    )
    return Drawing(size * side, size * side, Markup().join(marks))


def _cells(shade: Shade, path: str, side: int, darkest: float) -> Markup:
    colour, depth = shade
    opacity = darkest * (_PALEST + (1 - _PALEST) * depth / _SHADES)
    return group(
        colour, element("path", d=path, stroke="currentColor", stroke_width=side - 1, opacity=opacity)
    )


def _dots(centres: Sequence[tuple[float, float]]) -> Markup:
    path = "".join(f"M{x:g} {y:g}h0" for x, y in centres)
    stroke = {"stroke": "currentColor", "stroke_width": 3, "stroke_linecap": "round"}
    return group("faint", element("path", d=path, class_="never-met", tip=None, **stroke))


def _headings(names: Sequence[str], labels: Sequence[str], side: int) -> tuple[Drawing, Drawing]:
    """The names beside the rows, and above the columns."""
    longest, length = max(map(text_width, labels)), len(names) * side
    left, top = round(longest + 8), round(longest * 0.87 + 14)
    rows, columns, right = [], [], length + 1.0
    for place, (label, name) in enumerate(zip(labels, names, strict=True)):
        middle, tip = (place + 0.5) * side, None if label == name else name
        rows.append(text(left - 6, middle, label, "end", tip=tip))
        columns.append(text(0, 0, label, transform=f"translate({middle:g} {top - 7}) rotate(-60)", tip=tip))
        right = max(right, middle + text_width(label) / 2 + 4)
    return Drawing(left, length, group("soft", *rows)), Drawing(right, top, group("soft", *columns))


def _key(key: Sequence[Mark], darkest: float) -> Drawing:
    marks = [
        _cells(shade, f"M{_KEY_STEP * place} 20h14", 15, darkest)
        + group("soft", text(_KEY_STEP * place + 19, 20, label))
        for place, (shade, label) in enumerate(key)
    ]
    # Translators: of two models that have had no battle with each other.
    never = _("Never met")
    marks += [_dots([(7, 40)]), group("soft", text(19, 40, never))]
    return Drawing(max(_KEY_STEP * len(key), 90, 19 + text_width(never)), _KEY_HEIGHT, Markup().join(marks))
