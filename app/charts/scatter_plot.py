"""Rating against cost, wait or length."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from app.charts.axes import Plot, amounts, linear
from app.charts.labels import rating_with_interval
from app.charts.point_names import PointNames
from app.charts.svg import HIGH, Drawing, dot, group, line
from app.languages import N_, _, isolated, translated
from app.notices import labelled

# A plot to choose from names every point, up to this many.
MOST_NAMED = 12


class Spot(NamedTuple):
    name: str
    rating: float
    lower: float
    upper: float
    amount: float


class Emphasis(NamedTuple):
    """For a plot to choose from. Its amounts start at zero, so that a small gap looks small."""

    coloured: Sequence[str]
    # Ringed, and named first, in bold.
    chosen: Sequence[str]


def scatter(
    spots: Sequence[Spot],
    title: str,
    write: Callable[[float], str],
    width: float,
    *,
    less_is_better: bool,
    height: float | None = None,
    emphasis: Emphasis | None = None,
    measure: str = N_("Rating"),
) -> Drawing:
    """`spots` are in the board's order. With `less_is_better`, those that none beats on both are joined."""
    height = height or max(340, width * 0.4)
    across = amounts((spot.amount for spot in spots), int(width / 75), write)
    if emphasis and not across.log:
        across = amounts([0, *(spot.amount for spot in spots)], int(width / 75), write)
    up = linear((end for spot in spots for end in (spot.lower, spot.upper)), int(min(height / 40, 7)))
    plot = Plot(across, up, 40, width - 14, 8, height - 40)
    places = {spot.name: (plot.x(spot.amount), plot.y(spot.rating)) for spot in spots}
    best = _frontier(spots) if less_is_better else []
    coloured, chosen = ([name for name in names if name in places] for names in emphasis or (best, []))
    joined = [places[name] for name in best]

    marks = [plot.frame(_("{axis}, log scale", axis=title) if across.log else title)]
    if len(best) > 1:
        marks.append(group(HIGH, line(joined, 1.5, stroke_dasharray="4 3")))
    for spot in reversed(spots):
        x, y = places[spot.name]
        whisker = line([(x, plot.y(spot.lower)), (x, plot.y(spot.upper))], 2, opacity=0.35)
        rating = labelled(translated(measure), rating_with_interval(spot))
        tip = "\n".join([isolated(spot.name), rating, labelled(title, write(spot.amount))])
        colour = HIGH if spot.name in coloured or not less_is_better else "faint"
        ring = [dot(x, y, 6.5, fill="none", stroke="currentColor")] if spot.name in chosen else []
        marks.append(group(colour, whisker, *ring, dot(x, y), dot(x, y, 9, opacity=0), tip=tip))
    ends = [spots[-1].name, *(pick(spots, key=lambda spot: spot.amount).name for pick in (min, max))]
    crowded = emphasis is not None and len(spots) > MOST_NAMED
    names = [*chosen, *best] if crowded else [*chosen, *coloured, *best, spots[0].name, *ends, *places]
    labels = PointNames(places, plot, joined).draw(names, bold=chosen, all_of_them=emphasis is not None)
    return Drawing(width, height, Markup().join([*marks, labels]))


def _frontier(spots: Sequence[Spot]) -> list[str]:
    best, least = [], float("inf")
    for spot in spots:
        if spot.amount < least:
            best.append(spot.name)
            least = spot.amount
    return best
