"""A board as its page and its JSON show it."""

from datetime import datetime
from statistics import fmean
from typing import Any

from pydantic import BaseModel, Field

from app.languages import N_
from app.leaderboard import UNDONE_IMPORT, Figures, Fitted, SideBias, Suspicion, slice_title
from app.leaderboard.fitting import rate_options
from app.leaderboard_pages.views.reader import Reader
from app.notices import Notice, Wording
from app.rating import Board, Method, Ranks, Resample, Settings, Standing, StyleEffect, Tally, describe_method
from app.releases import ReleaseLink
from app.settings import Anchor
from app.studies.reports import source_is_checked
from app.vocabulary import topic_named
from app.votes import OVERALL

_WHY_EMPTY = Wording(
    {
        "fit_failed": N_("This board has no snapshot yet: its fit failed."),
        "no_refit": N_("There has been no refit yet. Votes appear here after the next one."),
        "no_match": N_("At the last refit, no votes matched {filters}."),
    }
)


class StyleMove(BaseModel):
    """From the `bt` board to the `style` board, among the models that both can compare."""

    points: float
    places: int = Field(description="Positive where the model rises under style control.")


class ModelLine(BaseModel):
    model: str
    rating: float
    lower: float
    upper: float
    rank: int
    rank_best: int
    rank_worst: int
    votes: int
    provisional: bool
    group: int
    organization: str | None
    license: str | None
    retired: bool
    on_trial: bool
    style_move: StyleMove | None
    figures: Figures
    suspect: Suspicion | None


class VoteTally(BaseModel):
    read: int
    counted: int
    excluded: dict[str, int]


class FitSettings(BaseModel):
    rounds: int
    seed: int
    resample: Resample
    confidence: float
    prior: float | None
    k: float | None
    anchor: Anchor | None
    voters: int
    effective_voters: float
    prompts: int
    effective_prompts: float
    ranks: Ranks


class SnapshotInfo(BaseModel):
    id: int
    created_at: datetime
    url: str
    software: str
    undone_import: bool = Field(description=UNDONE_IMPORT)
    releases: list[ReleaseLink] = Field(description="The releases that hold exactly its votes.")
    release_filters: dict[str, str | bool] | None = Field(
        description="Null where a refit made it. Otherwise a release did, with these further filters."
    )


class Topic(BaseModel):
    name: str
    description: str | None = Field(description="As the config has it now, or else null.")
    model_labelled: bool = Field(description="Always true. A model chose its votes, and people cast them.")


class Provenance(BaseModel):
    """How a board's numbers were made. It goes with every view of them."""

    method: Method
    description: str
    filters: dict[str, str | None]
    snapshot: SnapshotInfo | None = Field(description="Null where this board was never fitted.")
    votes: VoteTally
    settings: FitSettings
    warnings: list[str]
    notices: list[Notice] = Field(description="The warnings as codes with values, in the same order.")
    model_labelled: bool = Field(description="The votes are a model's verdicts, not people's.")
    topic: Topic | None = Field(description="Null unless the board is that of one of the operator's topics.")
    judge_checked: bool | None = Field(
        description="Whether this arena holds enough people's votes to measure the judge. Null for people."
    )
    side_bias: SideBias | None
    fragility: dict[str, Any] | None
    trials: int = Field(description="How many models this arena has ever had on private trial.")
    waits_until: datetime | None = Field(
        description="Set while the board lacks a few new votes: the latest time for its next fit."
    )
    stale: bool = Field(description="The latest refit of this board failed.")
    error: str | None = Field(description="Why it failed. Only for admins.")


class BoardView(Provenance):
    models: list[ModelLine]
    style: dict[str, StyleEffect]
    controls: dict[str, StyleEffect] = Field({}, description="Empty: only a vote file can have controls.")
    available: dict[str, list[str]] = Field(description="The values that each filter takes.")


def provenance(reader: Reader) -> Provenance:
    reader.require_board()
    fitted, address = reader.fitted, reader.address
    board = fitted.board if fitted else _empty_board(reader)
    state = None if address.snapshot else reader.state
    error = state.error if state else None
    snapshot = None
    if fitted:
        snapshot = SnapshotInfo(
            id=fitted.id,
            created_at=fitted.created_at,
            url=address.at(fitted.id).ranked("each").page(),
            software=fitted.software,
            undone_import=fitted.undone_import,
            releases=reader.releases.get(fitted.id, []),
            release_filters=fitted.release_filters,
        )
    anchor = board.settings.anchor
    model_labelled = bool(fitted and fitted.model_labelled)
    topic = topic_named(address.of.category)
    checked = None
    if fitted and model_labelled:
        checked = source_is_checked(reader.session, fitted.of.source)
    return Provenance(
        method=board.method,
        description=describe_method(board),
        filters={name: value or None for name, value in address.of._asdict().items()},
        snapshot=snapshot,
        votes=VoteTally(**vars(board.votes)),
        settings=FitSettings(**vars(board.settings) | {"anchor": anchor and anchor._asdict()}),
        warnings=list(board.warnings),
        notices=list(board.notices),
        model_labelled=model_labelled,
        topic=Topic(name=topic, description=reader.topics.get(topic), model_labelled=True) if topic else None,
        judge_checked=checked,
        side_bias=fitted.side_bias if fitted else None,
        fragility=fitted.fragility if fitted else None,
        trials=fitted.trials if fitted else 0,
        waits_until=state.waits_until if state else None,
        stale=error is not None,
        error=error if reader.is_admin else None,
    )


def board_view(reader: Reader) -> BoardView:
    fitted = reader.fitted
    moves = _style_moves(reader, fitted) if fitted else {}
    standings = fitted.board.models if fitted else ()
    return BoardView(
        **dict(provenance(reader)),
        models=[_line(reader, fitted, each, moves.get(each.model)) for each in standings] if fitted else [],
        style=dict(fitted.board.style) if fitted else {},
        available=reader.offered,
    )


def _line(reader: Reader, fitted: Fitted, standing: Standing, move: StyleMove | None) -> ModelLine:
    public = reader.names.models.get(fitted.versions[standing.model])
    figures = fitted.figures[standing.model]
    on_trial = bool(public and public.on_trial)
    return ModelLine(
        **vars(standing),
        organization=public.organization if public else None,
        license=public.license if public else None,
        retired=bool(public and public.retired),
        on_trial=on_trial,
        style_move=move,
        suspect=fitted.suspects.get(standing.model),
        # A price list would tell who is behind a code name.
        figures=figures.model_copy(update={"cost": None}) if on_trial else figures,
    )


def _style_moves(reader: Reader, fitted: Fitted) -> dict[str, StyleMove]:
    method = fitted.board.method
    other = None if method == "elo" else reader.same_votes("style" if method == "bt" else "bt")
    if other is None:
        return {}
    plain, styled = (
        {line.model: line.rating for line in each.board.models if line.group == 0}
        for each in ((fitted, other) if method == "bt" else (other, fitted))
    )
    before, after = [name for name in plain if name in styled], [name for name in styled if name in plain]
    if len(before) < 2:
        return {}
    # Two boards of different models have different means, which is no doing of style.
    shift = 0.0 if plain.keys() == styled.keys() else fmean(styled[name] - plain[name] for name in before)
    places = {name: place for place, name in enumerate(after)}
    return {
        name: StyleMove(points=round(styled[name] - plain[name] - shift, 3), places=place - places[name])
        for place, name in enumerate(before)
    }


def _empty_board(reader: Reader) -> Board:
    if reader.state is not None:
        why = Notice("fit_failed")
    elif reader.address.of == OVERALL or reader.refit_state is None:
        why = Notice("no_refit")
    else:
        why = Notice("no_match", {"filters": slice_title(reader.address.of)})
    options = rate_options(reader.session, reader.config, reader.address.method)
    settings = Settings(
        rounds=options["rounds"], seed=options["seed"], resample="vote", ranks=reader.address.ranks
    )
    return Board(
        reader.address.method, (), {}, Tally(0, 0, {}), settings, (_WHY_EMPTY.say(why),), notices=(why,)
    )
