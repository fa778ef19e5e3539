"""Reads the stored votes into columns for the rating engine, and picks out the votes of one board."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.catalog import PublicModel, public_models
from app.counting import Labels, is_about_images, is_apart, reasons_left_out
from app.db import read_columns, unix_seconds
from app.rating import Floats, Ints, Mask, Resample, Votes, resample_for
from app.vocabulary import IMAGE_CATEGORY, STYLE_COLUMNS, STYLE_TERMS, board_categories, board_category
from app.votes.ledger import select_votes
from app.votes.source_names import SourceNames
from app.votes.tables import Source, Vote
from app.votes.topics import with_topics


class Slice(NamedTuple):
    """Which votes a board is about. An empty text is no filter, so `Slice()` is the overall board."""

    category: str = ""
    language: str = ""
    source: str = ""

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name, value in self._asdict().items() if value}


OVERALL = Slice()
IMAGES = Slice(category=IMAGE_CATEGORY)


@dataclass(frozen=True)
class NamedSource:
    """The active sources that share a name."""

    ids: tuple[int, ...]
    # Those whose votes are on the overall board: cast by people, and not in a study.
    overall_ids: tuple[int, ...]
    model_labelled: bool

    @property
    def apart(self) -> bool:
        return self.ids != self.overall_ids


@dataclass(frozen=True)
class BoardVotes:
    """The votes of one board: `rate(s.votes, excluded=s.excluded, resample=s.resample)`."""

    votes: Votes
    excluded: Mapping[str, int]
    resample: Resample
    # Where each of `votes` is in the columns of `StoredVotes`.
    rows: Ints


@dataclass(frozen=True)
class StoredVotes:
    """Every vote of every active source, counted or not, in the order of their ids."""

    # Models have their public names, with aliases resolved. A voter is a `Voter.id`.
    votes: Votes
    # By model code, as `votes.models` is.
    models: tuple[PublicModel, ...]
    ids: Ints
    source_ids: Ints
    tossed: Mask
    # Why a vote is left out, "same_model" included; -1 where it counts.
    reason: Labels
    # With the topics, which may change, unlike the vote's own categories.
    category: Labels
    language: Labels
    # Each `Vote.prompt_id`, by its code in `votes.prompt`.
    prompt_ids: tuple[str, ...]
    sources: Mapping[str, NamedSource]

    def mask(self, of: Slice = OVERALL) -> Mask:
        """The votes that a board reads. Studies and verdicts of models are read by their source alone."""
        if of.source:
            wanted = self.sources[of.source].ids if of.source in self.sources else ()
        else:
            wanted = tuple(id_ for source in self.sources.values() for id_ in source.overall_ids)
        mask = np.isin(self.source_ids, wanted)
        if not self.reads_images(of):
            mask &= ~self.category.where(is_about_images)
        if of.category:
            mask &= self.category.where(
                lambda joined: board_category(of.category) in board_categories(joined)
            )
        if of.language:
            mask &= self.language.where(lambda language: language == of.language)
        return mask

    def reads_images(self, of: Slice) -> bool:
        return of.category == IMAGE_CATEGORY or (of.source in self.sources and self.sources[of.source].apart)

    def select(self, of: Slice = OVERALL, within: Mask | None = None) -> BoardVotes:
        read = self.mask(of) if within is None else self.mask(of) & within
        rows = np.flatnonzero(read & (self.reason.codes < 0))
        apart = of.source in self.sources and self.sources[of.source].apart
        votes = self.votes if len(rows) == len(self.votes) else self.votes.subset(rows)
        return BoardVotes(
            votes=votes,
            excluded=dict(self.reason.tally(read)),
            resample=resample_for(votes, fixed_prompts=apart),
            rows=rows,
        )


_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "source_id": pa.int32(),
        "version_a_id": pa.int32(),
        "version_b_id": pa.int32(),
        "outcome": pa.int8(),
        "voter_id": pa.int64(),
        "tossed": pa.bool_(),
        "prompt_id": pa.large_string(),
        "category": pa.large_string(),
        "language": pa.large_string(),
        **dict.fromkeys(STYLE_COLUMNS, pa.int32()),
        "time": pa.float64(),
        "reason": pa.large_string(),
    }
)


def load_votes(session: Session, only: ColumnElement[bool] | None = None) -> StoredVotes:
    """All but private studies' votes, or any that meet a condition. Use a session of `read_consistently`."""
    chosen = only is not None
    stored = [getattr(Vote, name) for name in _SCHEMA.names[:-2]]
    query, reason = select_votes(*stored, unix_seconds(session, Vote.created_at), private=chosen)
    if only is not None:
        query = query.where(only)
    table = read_columns(session, query.add_columns(reason), _SCHEMA)
    ids = table["id"].to_numpy()
    if (ids[1:] < ids[:-1]).any():
        table = table.take(np.argsort(ids))

    models, code_of_version = _model_codes(session)
    model_a, model_b = (code_of_version[table[f"version_{side}_id"].to_numpy()] for side in "ab")
    prompts = Labels.of(table["prompt_id"])
    has_style = table["length_a"].null_count < len(table)
    return StoredVotes(
        votes=Votes(
            models=[model.name for model in models],
            model_a=model_a,
            model_b=model_b,
            outcome=table["outcome"].to_numpy(),
            voter=table["voter_id"].fill_null(-1).to_numpy(),
            prompt=prompts.codes,
            time=table["time"].to_numpy(),
            style_a=_style(table, "a") if has_style else None,
            style_b=_style(table, "b") if has_style else None,
        ),
        models=models,
        ids=table["id"].to_numpy(),
        source_ids=table["source_id"].to_numpy(),
        tossed=table["tossed"].to_numpy(),
        reason=reasons_left_out(Labels.of(table["reason"]), model_a == model_b),
        category=with_topics(session, table["id"].to_numpy(), Labels.of(table["category"])),
        language=Labels.of(table["language"]),
        prompt_ids=prompts.names,
        sources=named_sources(session, private=chosen),
    )


def named_sources(session: Session, *, private: bool = False) -> dict[str, NamedSource]:
    """The active sources by the name that boards use. Verdicts never share a name with people's votes."""
    active = select(Source).where(Source.active).order_by(Source.id)
    sources = session.scalars(active if private else active.where(~Source.private)).all()
    of_people = {source.name for source in sources if not source.model_labelled}
    groups: dict[str, list[Source]] = {}
    for source in sources:
        name = source.name
        while source.model_labelled and name in of_people:
            name += " (model-labelled)"
        groups.setdefault(name, []).append(source)
    return {
        name: NamedSource(
            ids=tuple(source.id for source in group),
            overall_ids=tuple(s.id for s in group if not is_apart(s.kind == "study", s.model_labelled)),
            model_labelled=group[0].model_labelled,
        )
        for name, group in groups.items()
    }


def public_sources(session: Session) -> dict[str, NamedSource]:
    """`named_sources`, by the names that the public sees."""
    names = SourceNames(session)
    return {names.public(name): source for name, source in named_sources(session).items()}


def _model_codes(session: Session) -> tuple[tuple[PublicModel, ...], Ints]:
    by_version = public_models(session)
    by_name = {model.name: model for model in by_version.values()}
    codes = {name: code for code, name in enumerate(by_name)}
    code_of_version = np.zeros(max(by_version, default=0) + 1, np.int32)
    code_of_version[list(by_version)] = [codes[model.name] for model in by_version.values()]
    return tuple(by_name.values()), code_of_version


def _style(table: pa.Table, side: str) -> Floats:
    counts = np.empty((len(table), len(STYLE_TERMS)), np.float32)
    for position, term in enumerate(STYLE_TERMS):
        counts[:, position] = table[f"{term}_{side}"].to_numpy()  # NULL becomes NaN
    return counts
