"""The leaderboard's pages, and its charts as files."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response

from app.charts import FEW_MODELS, MOST_WITH_NUMBERS
from app.charts.axes import linear
from app.errors import NotFound, UserError
from app.languages import _
from app.leaderboard import PAGES, RECENT_ANSWERS, words
from app.leaderboard.fitting import thinning_rule
from app.leaderboard_pages.charts.gallery import (
    FULL,
    Chart,
    board_charts,
    gap_chart,
    history_chart,
    leaders,
    refits_chart,
)
from app.leaderboard_pages.views.address import LARGEST_ID, Address, AdminAsks, Before, RanksQuery, Text
from app.leaderboard_pages.views.board import BoardView, Provenance, board_view
from app.leaderboard_pages.views.comparison import compare_view, share_with_interval
from app.leaderboard_pages.views.model import model_view
from app.leaderboard_pages.views.rating_history import PAGE_SIZE, snapshot_lines
from app.leaderboard_pages.views.reader import Reader, ReaderDep
from app.leaderboard_pages.views.scores import CardsDep, study_scores
from app.leaderboard_pages.views.table import ORDERS, places_found, table_groups
from app.notices import labelled
from app.rating import LEAD_NAMES
from app.score_files.words import INTERVALS
from app.text import storable
from app.vocabulary import describe_reason
from app.votes import OVERALL, Slice, public_sources
from app.web import ArenaDep, render

router = APIRouter(prefix=PAGES, include_in_schema=False)
MOST_IN_MATRIX = 300
Top = Annotated[int, Query(ge=2, le=MOST_IN_MATRIX)]
_SHARED = {
    "words": words,
    "lead_names": LEAD_NAMES,
    "describe_reason": describe_reason,
    "share_with_interval": share_with_interval,
    "linear": linear,
    "recent_answers": RECENT_ANSWERS,
    "thinning_rule": thinning_rule,
    "overall": OVERALL,
    "full_width": FULL,
    "score_intervals": INTERVALS,
}


@router.get("")
def table_page(request: Request, reader: ReaderDep, sort: Text = "rank", q: Text = "") -> Response:
    sort = sort if sort.removeprefix("-") in ORDERS else "rank"
    search = storable(q)
    with reader:
        board = board_view(reader)
        groups = table_groups(board.models, reader.fitted.leads, sort, search) if reader.fitted else []
        kept = {"sort": None if sort == "rank" else sort, "q": search}
        return _page(request, reader, board, "", kept, groups=groups, sort=sort, search=search)


@router.get("/search")
def search_table(reader: ReaderDep, q: Text = "") -> list[int]:
    """The places on the board that match, for the table's search as you type."""
    with reader:
        return places_found(board_view(reader).models, storable(q))


@router.get("/charts")
def charts_page(request: Request, reader: ReaderDep, top: Top = FEW_MODELS) -> Response:
    with reader:
        board = board_view(reader)
        most = min(len(board.models), MOST_IN_MATRIX)
        sizes = [*(size for size in (FEW_MODELS, MOST_WITH_NUMBERS, 50) if size < most), most]
        charts = board_charts(reader, board, top) if board.models else []
        kept = {"top": None if top == FEW_MODELS else top}
        return _page(request, reader, board, "/charts", kept, charts=charts, sizes=sizes, top=min(top, most))


@router.get("/charts/{chart}.svg")
def chart_file(
    reader: ReaderDep, chart: str, top: Top = FEW_MODELS, name: Text = "", a: Text = "", b: Text = ""
) -> Response:
    with reader:
        board = board_view(reader)
        subject = ""
        charts: list[Chart]
        if chart == "difference":
            charts = [gap_chart(reader, compare_view(reader, board, a, b))]
        elif chart == "refits":
            charts = [refits_chart(reader, leaders(board))]
        elif chart == "history" and name:
            name = board.models[reader.place_of(name)].model
            charts = [history_chart(reader, [name], name=name)]
            subject = name
        else:
            charts = board_charts(reader, board, top)
    found = next((each for each in charts if each.name == chart), None)
    if found is None or found.draw is None:
        raise NotFound(found.missing if found else _("There is no such chart."))
    origin = found.board or board
    title = labelled(found.title, subject) if subject else found.title
    notes = [found.hint, _method_note(origin, reader.address.of)]
    drawing = found.draw(max(found.width, 720)).as_file(title, notes)
    disposition = f'attachment; filename="{found.name}-{origin.method}.svg"'
    return Response(drawing, media_type="image/svg+xml", headers={"content-disposition": disposition})


def _method_note(board: Provenance, of: Slice) -> str:
    snapshot = board.snapshot
    assert snapshot is not None
    which = {"board": words.board_title(board.method, of), "number": snapshot.id, "at": snapshot.created_at}
    if snapshot.release_filters:
        some = words.filters_title(snapshot.release_filters)
        fitted = _(
            "{board}; snapshot {number} of {at:datetime}; some votes only: {some}.", some=some, **which
        )
    else:
        fitted = _("{board}; snapshot {number} of {at:datetime}.", **which)
    sentences = [
        fitted,
        _("Counts votes of an import that was later undone.") if snapshot.undone_import else "",
        _("The votes are model-labelled.") if board.model_labelled else "",
        board.description,
    ]
    return " ".join(filter(None, sentences))


@router.get("/model")
def model_page(request: Request, reader: ReaderDep, cards: CardsDep, name: Text) -> Response:
    with reader:
        board = board_view(reader)
        try:
            view = model_view(reader, board, name, cards)
        except NotFound as error:
            # An entrant of a study with no votes has scores, and no rating.
            kept, scores = {"name": storable(name)}, study_scores(reader, cards, storable(name))
            problem = None if scores else error
            return _page(request, reader, board, "/model", kept, view=None, problem=problem, scores=scores)
        name = view.model.model
        chart = history_chart(reader, [name], name=name)
        return _page(
            request, reader, board, "/model", {"name": name}, view=view, chart=chart, scores=view.scores
        )


@router.get("/compare")
def compare_page(request: Request, reader: ReaderDep, a: Text = "", b: Text = "") -> Response:
    """A model that is not named is the best of the others."""
    with reader:
        board = board_view(reader)
        names = [line.model for line in board.models]
        a = storable(a) or next((name for name in names if name.casefold() != b.casefold()), "")
        b = storable(b) or next((name for name in names if name.casefold() != a.casefold()), "")
        try:
            view = compare_view(reader, board, a, b)
        except UserError as error:
            problem = error if a or b else None
            return _page(request, reader, board, "/compare", {"a": a, "b": b}, view=None, problem=problem)
        kept = {"a": view.a.model, "b": view.b.model}
        return _page(request, reader, board, "/compare", kept, view=view, chart=gap_chart(reader, view))


@router.get("/snapshots")
def snapshots_page(request: Request, reader: ReaderDep, before: Before = None) -> Response:
    with reader:
        lines = snapshot_lines(reader, before)
        older = lines[-1].id if len(lines) == PAGE_SIZE else None
        board = board_view(reader)
        chart = replace(refits_chart(reader, leaders(board)), width=FULL)
        return _page(
            request, reader, board, "/snapshots", {}, lines=lines, before=before, older=older, chart=chart
        )


@router.get("/snapshots/{snapshot_id}")
def snapshot_page(
    request: Request,
    arena: ArenaDep,
    is_admin: AdminAsks,
    snapshot_id: Annotated[int, Path(ge=1, le=LARGEST_ID)],
    sort: Text = "rank",
    q: Text = "",
    ranks: RanksQuery = "",
) -> Response:
    address = Address("bt", OVERALL, snapshot_id, ranks or "each")
    return table_page(request, Reader(arena, address, is_admin), sort, q)


@router.get("/news")
def news(
    request: Request, reader: ReaderDep, shown: Annotated[int, Query(ge=0)], empty: bool = False
) -> Response:
    """An open page asks now and then. An empty one reloads; a reader of a full one is not interrupted."""
    with reader:
        if (reader.latest_id or 0) == shown:
            return Response(status_code=204)
    if empty:
        return Response(headers={"hx-refresh": "true"})
    return render(request, "leaderboard/news.html")


def _page(
    request: Request, reader: Reader, board: BoardView, path: str, kept: dict[str, Any], **context: Any
) -> Response:
    """`kept` are the view's own parameters, which stay when the reader switches to another board."""
    problem = context.setdefault("problem", None)
    # A snapshot that has lost its pairs says so on its pages. The address itself is sound.
    status = problem.status if problem and problem.code != "thinned" else 200
    shared = {
        "board": board,
        "has_pairs": bool(reader.fitted and reader.fitted.pairs),
        "knows_leads": bool(reader.fitted and reader.fitted.leads.confirmed is not None),
        "address": reader.address,
        "view_path": path,
        "kept": kept,
        "latest_id": reader.latest_id,
        "is_admin": reader.is_admin,
        "refit_seconds": reader.config.refit_seconds,
        "apart": [
            name
            for name, source in public_sources(reader.session).items()
            if source.apart and name in reader.offered["source"]
        ],
    }
    template = f"leaderboard{path or '/table'}.html"
    return render(request, template, _SHARED | shared | context, status=status)
