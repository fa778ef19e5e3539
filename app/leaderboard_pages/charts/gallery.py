"""The charts that a board, a model or a comparison has, each with its words and its data's address."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup

from app.charts import (
    CAPTIONS,
    FEW_MODELS,
    Drawing,
    Spot,
    count_matrix,
    gap_histogram,
    rating_intervals,
    scatter,
    style_effects,
    win_rate_matrix,
)
from app.languages import N_, _, ngettext
from app.leaderboard import cost_of_1000, seconds, whole
from app.leaderboard_pages.charts.timeline import MOST_LINES, timeline
from app.leaderboard_pages.views.address import Address
from app.leaderboard_pages.views.board import BoardView, Provenance, provenance
from app.leaderboard_pages.views.comparison import CompareView
from app.leaderboard_pages.views.rating_history import DatedPoint, dated_history, rating_history
from app.leaderboard_pages.views.reader import Reader

# In pixels: half of a page, a phone's width, and a whole page.
HALF, NARROW, FULL = 530, 305, 1120


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    hint: str
    # Takes the width. None where there is nothing to draw, and `missing` says why.
    draw: Callable[[float], Drawing] | None
    missing: str
    file_url: str
    csv_url: str
    # A large matrix keeps its size and scrolls; other charts are drawn again for smaller screens.
    scrolls: bool = False
    width: int = HALF
    # Where the chart's numbers are another board's than the page's.
    board: Provenance | None = None

    @property
    def label(self) -> str:
        # Translators: a chart's title, and the sentence that explains it.
        return _("{title}. {hint}", title=self.title, hint=self.hint)

    def inline(self) -> Markup:
        assert self.draw is not None
        sizes = {"narrow": NARROW, "half": HALF} | ({"full": FULL} if self.width == FULL else {})
        return Markup().join(self.draw(width).inline(self.label, kind) for kind, width in sizes.items())


def board_charts(reader: Reader, board: BoardView, top: int) -> list[Chart]:
    """`top` is how many models the matrices and the chart of ratings show."""
    address = reader.address
    charts = [
        *_matrices(reader, board, top),
        _ratings_chart(address, board, top),
        history_chart(reader, leaders(board)),
        _style_chart(reader),
        *(_scatter(address, board, name) for name in _SCATTERS),
    ]
    halves = [place for place, chart in enumerate(charts) if chart.draw and chart.width == HALF]
    if len(halves) % 2:
        charts[halves[-1]] = replace(charts[halves[-1]], width=FULL)
    return charts


def history_chart(reader: Reader, models: Sequence[str], **which: str) -> Chart:
    """By the votes' own dates. Where those give no line, by the refits."""
    history = {name: _firm(points) for name, points in dated_history(reader, models).items()}
    if not any(len(points) > 1 for points in history.values()):
        return replace(refits_chart(reader, models, "history", **which), title=_("Rating over time"))
    return Chart(
        name="history",
        title=_("Rating over time"),
        hint=_history_hint(
            _("With its 95% interval, on the votes cast until each date.")
            if which
            else _("The leading models, on the votes cast until each date.")
        ),
        draw=partial(timeline, history, _("Date of the votes, UTC")),
        missing="",
        file_url=reader.address.page("/charts/history.svg", **which),
        csv_url=reader.address.api("/history", format="csv", by="date", **which),
    )


def refits_chart(reader: Reader, models: Sequence[str], chart: str = "refits", /, **which: str) -> Chart:
    history = rating_history(reader, models)
    drawable = any(len(points) > 1 for points in history.values())
    return Chart(
        name=chart,
        title=_("Ratings as they were shown"),
        hint=_history_hint(
            _("With its 95% interval, at each refit.") if which else _("The leading models, at each refit.")
        ),
        draw=partial(timeline, history, _("Time of the refit, UTC")) if drawable else None,
        missing=_("There is one snapshot so far. The lines begin with the next refit that finds new votes."),
        file_url=reader.address.page(f"/charts/{chart}.svg", **which),
        csv_url=reader.address.api("/history", format="csv", **which),
    )


def leaders(board: BoardView) -> list[str]:
    return [line.model for line in board.models if line.group == 0][:MOST_LINES]


def _captions(name: str) -> tuple[str, str]:
    title, hint = CAPTIONS[name]
    return _(title), _(hint)


def _history_hint(shown: str) -> str:
    return shown + " " + _("Without an anchor, all ratings shift as models join.")


def _firm(points: list[DatedPoint]) -> list[DatedPoint]:
    """A model's first few votes give wild ratings, which would flatten every other line."""
    firm = [point for point in points if not point.provisional]
    return firm if len(firm) > 1 else points


def gap_chart(reader: Reader, view: CompareView) -> Chart:
    draw, names = None, {"a": view.a.model, "b": view.b.model}
    if view.comparison and reader.fitted:
        rounds = reader.fitted.board.rounds
        by_round = rounds[:, reader.place_of(names["a"])] - rounds[:, reader.place_of(names["b"])]
        draw = partial(gap_histogram, view.comparison, by_round)
    return Chart(
        "difference",
        *_captions("difference"),
        draw=draw,
        missing=_("Neither has met a model that the other has met, however indirectly."),
        file_url=reader.address.page("/charts/difference.svg", **names),
        csv_url=reader.address.api("/compare", format="csv", **names),
    )


def _matrices(reader: Reader, board: BoardView, top: int) -> list[Chart]:
    names = [line.model for line in board.models[:top]]
    pairs = reader.fitted.pairs if reader.fitted else None
    return [
        Chart(
            name,
            *_captions(name),
            draw=partial(matrix, names, pairs) if pairs and names else None,
            missing=_("Only a board's latest snapshot, or a pinned one, keeps the results of each pair."),
            file_url=reader.address.page(f"/charts/{name}.svg", top=top),
            csv_url=reader.address.api("/pairs", format="csv"),
            scrolls=len(names) > FEW_MODELS,
            width=HALF if len(names) <= FEW_MODELS else FULL,
        )
        for name, matrix in (("win-rates", win_rate_matrix), ("votes", count_matrix))
    ]


def _ratings_chart(address: Address, board: BoardView, top: int) -> Chart:
    lines = [line for line in board.models[:top] if line.group == 0]
    return Chart(
        "ratings",
        *_captions("ratings"),
        draw=partial(rating_intervals, lines) if lines else None,
        missing=_("There are no ratings yet."),
        file_url=address.page("/charts/ratings.svg", top=top),
        csv_url=address.api(format="csv"),
        width=HALF if len(lines) <= FEW_MODELS else FULL,
    )


def _style_chart(reader: Reader) -> Chart:
    past = reader.address.snapshot is not None
    styled = reader if reader.address.method == "style" else reader.using("style") or reader
    effects = styled.fitted.board.style if styled.fitted else {}
    return Chart(
        "style",
        *_captions("style"),
        draw=partial(style_effects, effects) if effects else None,
        missing=_("This snapshot has no style effects.")
        if past
        else _("These votes come with no style counts."),
        file_url=styled.address.page("/charts/style.svg"),
        csv_url=styled.address.api("/style", format="csv"),
        board=provenance(styled),
    )


_FRONTIER = N_("The dashed line joins the models that no other beats on both.")
# The title, the figure, the axis's title, how to write an amount, the hint, and what to say without it.
_SCATTERS: dict[str, tuple[str, str, str, Callable[[float], str], str, str]] = {
    "cost": (
        N_("Rating against cost"),
        "cost",
        N_("Cost of 1,000 answers"),
        cost_of_1000,
        _FRONTIER,
        N_(
            "No model here has answered with prices set. Give models their prices to see what a rating costs."
        ),
    ),
    "latency": (
        N_("Rating against latency"),
        "first_text_seconds",
        N_("Median wait for the first text"),
        seconds,
        _FRONTIER,
        N_("No model here has answered in this arena. Imported votes carry no timings."),
    ),
    "length": (
        N_("Rating against length"),
        "length",
        N_("Mean answer, in characters"),
        whole,
        N_("Where ratings rise with length, look at the style-control board too."),
        N_("These votes come with no lengths."),
    ),
}


def _scatter(address: Address, board: BoardView, name: str) -> Chart:
    title, figure, axis, write, hint, missing = _SCATTERS[name]
    amounts = ((line, getattr(line.figures, figure)) for line in board.models if line.group == 0)
    known = [Spot(m.model, m.rating, m.lower, m.upper, amount) for m, amount in amounts if amount is not None]
    total = len(board.models)
    some = ngettext(
        "Shows {some:,} of {n:,} model.", "Shows {some:,} of {n:,} models.", total, some=len(known)
    )
    return Chart(
        name=name,
        title=_(title),
        hint=f"{_(hint)} {some}" if 0 < len(known) < total else _(hint),
        draw=partial(scatter, known, _(axis), write, less_is_better=name != "length") if known else None,
        missing=_(missing),
        file_url=address.page(f"/charts/{name}.svg"),
        csv_url=address.api(format="csv"),
    )
