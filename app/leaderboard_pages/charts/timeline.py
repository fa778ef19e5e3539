"""Ratings over time."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby, pairwise

from markupsafe import Markup

from app.charts.axes import Plot, linear, times
from app.charts.svg import (
    FONT_SIZE,
    SERIES,
    Drawing,
    coordinates,
    dot,
    element,
    group,
    line,
    short_labels,
    text,
    wrap,
)
from app.languages import _, isolated
from app.leaderboard import UNDONE_IMPORT, moment, rating_with_interval
from app.leaderboard_pages.views.rating_history import DatedPoint, Point
from app.notices import labelled

MOST_LINES = len(SERIES)
_MOST_BANDS = 3
_LEADING = 18


def timeline(history: Mapping[str, Sequence[Point | DatedPoint]], axis: str, width: float) -> Drawing:
    """A line for each of up to `MOST_LINES` models, with its interval as a band where there are few."""
    banded = len(history) <= _MOST_BANDS
    points = [point for series in history.values() for point in series]
    across = times((_time(point).timestamp() for point in points), int(width / 90))
    ends = [(point.lower, point.upper) if banded else (point.rating,) for point in points]
    plot = Plot(across, linear((end for pair in ends for end in pair), 7), 40, width - 24, 8, 250)

    bands, lines = [], []
    for colour, (name, series) in zip(SERIES, history.items(), strict=False):
        placed = [(plot.x(_time(point).timestamp()), point) for point in series]
        if banded:
            edge = [(x, plot.y(point.upper)) for x, point in placed]
            edge += [(x, plot.y(point.lower)) for x, point in reversed(placed)]
            bands.append(group(colour, element("polygon", points=coordinates(edge), opacity=0.13)))
        marks = _stretches([(x, plot.y(point.rating)) for x, point in placed], series)
        for x, point in placed:
            rating = labelled(_("Rating"), rating_with_interval(point))
            tip = f"{isolated(name)}\n{rating}\n{moment(_time(point))}"
            shown = dot(x, plot.y(point.rating), 2.5 if len(series) < 25 else 1.5)
            if _undone(point):
                shown, tip = _ring(x, plot.y(point.rating)), f"{tip}\n{_(UNDONE_IMPORT)}"
            marks.append(element("g", shown, dot(x, plot.y(point.rating), 7, opacity=0), tip=tip))
        lines.append(group(colour, *marks))
    key, rows = _key(list(history), width, plot.bottom + 52) if len(history) > 1 else (Markup(), 0)
    if any(_undone(point) for point in points):
        y = plot.bottom + 52 + _LEADING * rows
        parts = wrap(_(UNDONE_IMPORT), (width - 14) * FONT_SIZE / 11)
        note = (text(14, y + _LEADING * at, part, font_size=11) for at, part in enumerate(parts))
        key += group("soft", _ring(5, y), *note)
        rows += len(parts)
    body = Markup().join([plot.frame(axis), *bands, *lines, key])
    return Drawing(width, plot.bottom + 44 + _LEADING * rows, body)


def _time(point: Point | DatedPoint) -> datetime:
    return point.created_at if isinstance(point, Point) else point.until


def _undone(point: Point | DatedPoint) -> bool:
    return isinstance(point, Point) and point.undone_import


def _stretches(places: Sequence[tuple[float, float]], series: Sequence[Point | DatedPoint]) -> list[Markup]:
    """Dashed on the way to and from a snapshot of an undone import."""
    doubtful = [_undone(first) or _undone(second) for first, second in pairwise(series)]
    stretches = []
    for dashed, run in groupby(range(len(doubtful)), doubtful.__getitem__):
        steps = list(run)
        corners = places[steps[0] : steps[-1] + 2]
        stretches.append(line(corners, 1.25, stroke_dasharray="3 4") if dashed else line(corners, 2))
    return stretches


def _ring(x: float, y: float) -> Markup:
    return dot(x, y, 4, fill="none", stroke="currentColor", stroke_width=1.5)


def _key(names: Sequence[str], width: float, top: float) -> tuple[Markup, int]:
    columns = max(int(width / 180), 2)
    marks, labels = [], short_labels(names, width / columns - 18)
    for place, (colour, name) in enumerate(zip(SERIES, names, strict=False)):
        x, y = place % columns * width / columns, top + place // columns * _LEADING
        marks.append(group(colour, dot(x + 5, y)))
        marks.append(group("ink", text(x + 14, y, labels[place]), tip=name))
    return Markup().join(marks), -(-len(names) // columns)
