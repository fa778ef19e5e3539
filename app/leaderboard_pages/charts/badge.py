"""A model's rank range as a small picture. It travels alone, so it carries its method, date and cautions."""

from app.charts import svg
from app.languages import _, current_language, isolated
from app.leaderboard import words
from app.leaderboard_pages.views.board import BoardView, ModelLine
from app.votes import Slice

_ROW, _NOTE_ROW, _PADDING, _NOTE_SIZE = 24, 16, 6, 10
_LONGEST_NAME = 260


def model_badge(site_name: str, board: BoardView, of: Slice, place: int) -> str:
    assert board.snapshot is not None
    line = board.models[place]
    rank = _rank(line, sum(other.group == line.group for other in board.models))
    origin = [svg.shorten(site_name, _LONGEST_NAME), words.day(board.snapshot.created_at)]
    method = [words.board_title(board.method, of), _("95% range")]
    notes = [" · ".join(map(isolated, parts)) for parts in (origin, method, _cautions(board, line)) if parts]
    name = svg.shorten(line.model, _LONGEST_NAME)
    rank_width = svg.text_width(rank) + 2 * _PADDING
    notes_width = max(map(svg.text_width, notes)) * _NOTE_SIZE / svg.FONT_SIZE
    width = round(max(svg.text_width(name) + rank_width, notes_width) + 2 * _PADDING)
    height, split = _ROW + _NOTE_ROW * len(notes) + 4, width - rank_width
    label = " · ".join([line.model, rank, *notes])
    below = (svg.text(width / 2, _ROW + 2 + _NOTE_ROW * (at + 0.45), note) for at, note in enumerate(notes))
    return _picture(
        width,
        height,
        label,
        svg.group("paper", svg.element("rect", width=width, height=height)),
        svg.group("ink", svg.element("rect", width=width, height=_ROW)),
        svg.group("soft", svg.element("rect", x=split, width=rank_width, height=_ROW)),
        svg.group(
            "paper", svg.text(split / 2, _ROW / 2, name), svg.text(width - rank_width / 2, _ROW / 2, rank)
        ),
        svg.group("soft", *below, font_size=_NOTE_SIZE),
        svg.group("ink", svg.line([(0, 0), (width, 0), (width, height), (0, height), (0, 0)], 2)),
    )


def notice_badge(text: str) -> str:
    width = round(svg.text_width(text) + 2 * _PADDING)
    ground = svg.group("soft", svg.element("rect", width=width, height=_ROW))
    return _picture(width, _ROW, text, ground, svg.group("paper", svg.text(width / 2, _ROW / 2, text)))


def _picture(width: int, height: int, label: str, *parts: str) -> str:
    return svg.element(
        "svg",
        *parts,
        tip=label,
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        role="img",
        direction=current_language().direction,
        font_family="system-ui, sans-serif",
        font_size=svg.FONT_SIZE,
        text_anchor="middle",
    )


def _rank(line: ModelLine, total: int) -> str:
    if line.rank_best == line.rank_worst:
        return _("Rank {rank} of {total:,}", rank=line.rank_best, total=total)
    return _("Rank {best}–{worst} of {total:,}", best=line.rank_best, worst=line.rank_worst, total=total)


def _cautions(board: BoardView, line: ModelLine) -> list[str]:
    assert board.snapshot is not None
    cautions = {
        _("Model-labelled"): board.model_labelled,
        _("Provisional"): line.provisional,
        _("Newcomers differ"): line.suspect is not None,
        _("Code name"): line.on_trial,
        _("Retired"): line.retired,
        _("Group {number}", number=line.group + 1): any(other.group for other in board.models),
        _("Some votes only"): bool(board.snapshot.release_filters),
        _(words.UNDONE_IMPORT): board.snapshot.undone_import,
    }
    return [caution for caution, applies in cautions.items() if applies]
