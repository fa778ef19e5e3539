"""One model on a board: its history, its results against each opponent, and its other standings."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import select

from app.catalog import ModelVersion
from app.leaderboard import Fitted
from app.leaderboard.fitting import METHODS
from app.leaderboard_pages.views.board import BoardView, ModelLine, Provenance
from app.leaderboard_pages.views.rating_history import DatedPoint, Point, dated_history, rating_history
from app.leaderboard_pages.views.reader import Reader
from app.leaderboard_pages.views.scores import StudyScore, study_scores
from app.rating import Board, Method, Standing, win_rate
from app.studies.scores import PublishedCards
from app.votes import Slice


class Record(BaseModel):
    """The votes between two models, from the side of `model`."""

    model: str
    opponent: str
    votes: int
    wins: int
    losses: int
    ties: int
    both_bad: int
    win_rate: float | None = Field(description="In these votes, with a tie or a both-bad as half a win.")
    predicted_win_rate: float | None = Field(description="From the two ratings.")
    settled: bool = Field(description="Whether the board tells the two apart.")
    confirmed: bool = Field(description="Whether that holds however often one has looked.")


class Elsewhere(BaseModel):
    """Another board."""

    method: Method
    filters: dict[str, str]
    snapshot: int
    fitted_at: datetime

    @property
    def of(self) -> Slice:
        return Slice(**self.filters)


class RankedElsewhere(Elsewhere):
    models: int = Field(description="How many models it is ranked among there.")
    standing: Standing


class VersionLine(BaseModel):
    model: str
    created_at: datetime
    retired: bool
    standing: Standing | None


class ModelView(BaseModel):
    board: Provenance
    model: ModelLine
    history: list[Point]
    by_date: list[DatedPoint]
    opponents: list[Record]
    by_method: list[RankedElsewhere]
    by_slice: list[RankedElsewhere]
    versions: list[VersionLine]
    scores: list[StudyScore] = Field(description="Against the keys of each published study that it is in.")


def model_view(reader: Reader, board: BoardView, name: str, cards: PublishedCards) -> ModelView:
    place, fitted = reader.place_of(name), reader.fitted
    assert fitted is not None
    line, address = board.models[place], reader.address
    return ModelView(
        board=board,
        model=line,
        history=rating_history(reader, [line.model])[line.model],
        by_date=dated_history(reader, [line.model])[line.model],
        opponents=[each for each in records_of(fitted, place) if each.votes],
        by_method=_elsewhere(reader, line.model, [(method, address.of) for method in METHODS]),
        by_slice=_elsewhere(reader, line.model, [(address.method, of) for of in reader.parts()]),
        versions=_versions(reader, fitted, line.model),
        scores=study_scores(reader, cards, line.model),
    )


def records_of(fitted: Fitted, place: int) -> list[Record]:
    """Against every other model, in the board's order. Empty for a snapshot that has lost its details."""
    pairs, lines = fitted.pairs, fitted.board.models
    if pairs is None:
        return []
    own, records = lines[place], []
    columns = (pairs.wins[place], pairs.wins[:, place], pairs.ties[place], pairs.both_bad[place])
    counts = zip(*(column.tolist() for column in columns), strict=True)
    for at, (other, (wins, losses, ties, both_bad)) in enumerate(zip(lines, counts, strict=True)):
        votes, connected = wins + losses + ties + both_bad, other.group == own.group
        if other is not own:
            lead = fitted.leads.between(place, at) if connected else "too_close"
            record = Record(
                model=own.model,
                opponent=other.model,
                votes=votes,
                wins=wins,
                losses=losses,
                ties=ties,
                both_bad=both_bad,
                win_rate=round((wins + (ties + both_bad) / 2) / votes, 4) if votes else None,
                predicted_win_rate=round(win_rate(own.rating - other.rating), 4) if connected else None,
                settled=lead != "too_close",
                confirmed=lead == "confirmed",
            )
            records.append(record)
    return records


def other_boards(
    reader: Reader, boards: list[tuple[Method, Slice]], details: bool = False
) -> Iterator[tuple[Elsewhere, Board]]:
    for method, of in boards:
        if fitted := reader.other(method, of, details):
            where = Elsewhere(
                method=method, filters=of.filters, snapshot=fitted.id, fitted_at=fitted.created_at
            )
            yield where, fitted.board


def _elsewhere(reader: Reader, name: str, boards: list[tuple[Method, Slice]]) -> list[RankedElsewhere]:
    found = []
    for where, board in other_boards(reader, boards):
        if name in board:
            standing = board[name]
            rivals = sum(line.group == standing.group for line in board.models)
            found.append(RankedElsewhere(**dict(where), models=rivals, standing=standing))
    return found


def _versions(reader: Reader, fitted: Fitted, name: str) -> list[VersionLine]:
    """Never what a version is made of: providers, upstream ids and system prompts are the admin's."""
    version = reader.session.get(ModelVersion, fitted.versions[name])
    if version is None:
        return []
    siblings = select(ModelVersion).filter_by(model_id=version.model_id, rated_as_id=None)
    # Another variant may be in a private study only.
    siblings = siblings.where(ModelVersion.variant.is_(None) | (ModelVersion.id == version.id))
    lines = []
    for each in reader.session.scalars(siblings.order_by(ModelVersion.number.desc())):
        public = reader.names.models[each.id]
        standing = next((line for line in fitted.board.models if line.model == public.name), None)
        lines.append(
            VersionLine(
                model=public.name, created_at=each.created_at, retired=public.retired, standing=standing
            )
        )
    return lines
