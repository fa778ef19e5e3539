"""Fits one board, and gathers all that its pages will need."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import orjson
from sqlalchemy.orm import Session

from app import __version__
from app.catalog import public_models
from app.leaderboard.figures import Figures, call_figures, mean_lengths, side_bias
from app.leaderboard.fitting.options import METHODS, RateOptions, count_trials, rate_options
from app.leaderboard.history import PastBoard, fit_history, pack_history
from app.leaderboard.leads import Leads
from app.leaderboard.suspects import stored_suspects
from app.notices import Notice
from app.rating import Board, ConvergenceError, Ints, Mask, Method, Pairs, counted_rows, names_in_use, rate
from app.rating.audit import by_newcomers, fragility, suspect_models
from app.settings import RatingsConfig
from app.votes import OVERALL, BoardVotes, Slice, StoredVotes, load_votes

_HISTORY_ROUNDS = 200


@dataclass(frozen=True)
class RefitMaterial:
    """All that a refit reads, as of one moment."""

    stored: StoredVotes
    options: Mapping[Method, RateOptions]
    figures: Mapping[str, Figures]
    trials: int

    @classmethod
    def read(cls, session: Session, config: RatingsConfig) -> "RefitMaterial":
        return cls(
            stored=load_votes(session),
            options={method: rate_options(session, config, method) for method in METHODS},
            figures=call_figures(session, public_models(session)),
            trials=count_trials(session),
        )


@dataclass(frozen=True)
class PackedFit:
    # Compressed JSON. Its "versions" say which model each name meant, for names change and snapshots do not.
    document: bytes
    rounds: bytes
    pairs: bytes
    # The board on earlier dates, and then the end of that history.
    past: bytes | None
    history: bytes | None


class SliceFitter:
    def __init__(self, material: RefitMaterial, of: Slice, within: Mask | None = None) -> None:
        self.material = material
        self.of = of
        self._within = within

    @cached_property
    def selection(self) -> BoardVotes:
        return self.material.stored.select(self.of, self._within)

    def inputs(self, method: Method) -> str:
        """Equal for two fits that would give the same board."""
        return digest(self._votes_digest, self.material.options[method], self.material.trials, __version__)

    def fit(self, method: Method, earlier_history: Sequence[PastBoard] = ()) -> PackedFit:
        """`earlier_history` is any snapshot's. It only saves work."""
        stored, selection = self.material.stored, self.selection
        votes, options = selection.votes, self.material.options[method]
        board = rate(votes, method, resample=selection.resample, excluded=selection.excluded, **options)
        counted = counted_rows(votes, board)
        bias = side_bias(votes, stored.tossed[selection.rows] & counted)
        # Notices may name a model that is not on the board: the anchor, or one with no style counts.
        mentioned = {*self._names, *(options["anchor"] or ())[:1]}
        document = {
            "board": {key: value for key, value in board.to_dict().items() if key != "warnings"},
            "versions": {model.name: model.rated_id for model in stored.models if model.name in mentioned},
            "figures": {line.model: self._figures(line.model) for line in board.models},
            "side_bias": bias and bias.model_dump(),
            **Leads.of(board).to_document(),
            "fragility": self._fragility(method),
            "suspects": self._suspects_on(board),
            "model_labelled": bool(self.of.source) and stored.sources[self.of.source].model_labelled,
            "trials": self.material.trials,
            "software": __version__,
        }
        packed = zlib.compress(orjson.dumps(document))
        history = self._history(board, earlier_history)
        pairs = Pairs.count(votes, counted, board).pack()
        return PackedFit(
            packed, board.pack_rounds(), pairs, pack_history(history[:-1]), pack_history(history[-1:])
        )

    @cached_property
    def source_ids(self) -> list[int]:
        """Of the votes that count."""
        ids: list[int] = np.unique(self.material.stored.source_ids[self.selection.rows]).tolist()
        return ids

    def _fragility(self, method: Method) -> dict[str, Any] | None:
        if self.of != OVERALL or method == "elo":
            return None
        try:
            found = fragility(self.selection.votes, method=method)
        except ConvergenceError:  # of a trial fit with votes taken out; the board itself stands
            return None
        return found.summary() if found else None

    def _history(self, board: Board, earlier: Sequence[PastBoard]) -> list[PastBoard]:
        options, resample = self.material.options[board.method].copy(), self.selection.resample
        options["rounds"] = min(options["rounds"], _HISTORY_ROUNDS)
        fit = partial(rate, method=board.method, resample=resample, **options)
        recipe = digest(board.method, resample, options, __version__)
        return fit_history(self.selection.votes, self._vote_keys, board, fit, recipe, earlier)

    @cached_property
    def _vote_keys(self) -> Ints:
        """As `_votes_digest`, but for each vote, and the same when a model joins."""
        stored, rows, votes = self.material.stored, self.selection.rows, self.selection.votes
        name = np.array([int(digest(model)[:15], 16) for model in votes.models], np.int64)
        return np.column_stack(
            [stored.ids[rows], stored.source_ids[rows], name[votes.model_a], name[votes.model_b]]
        )

    def _suspects_on(self, board: Board) -> list[dict[str, Any]]:
        if not self._suspects:
            return []
        votes, options = self.selection.votes, self.material.options[board.method]
        regulars = rate(
            votes.subset(~by_newcomers(votes)), board.method, resample=self.selection.resample, **options
        )
        return stored_suspects(self._suspects, board, regulars)

    @cached_property
    def _suspects(self) -> list[Notice]:
        return [suspect.notice() for suspect in suspect_models(self.selection.votes)]

    def _figures(self, name: str) -> dict[str, float]:
        of_calls = self.material.figures.get(name, Figures()).model_dump(exclude_defaults=True)
        return of_calls | ({"length": self._lengths[name]} if name in self._lengths else {})

    @cached_property
    def _lengths(self) -> dict[str, float]:
        return mean_lengths(self.selection.votes)

    @cached_property
    def _names(self) -> list[str]:
        return sorted(names_in_use(self.selection.votes))

    @cached_property
    def _votes_digest(self) -> str:
        """A vote never changes, so its id stands for it; its source too, as SQLite uses freed ids again."""
        stored, selection = self.material.stored, self.selection
        places = {name: place for place, name in enumerate(self._names)}
        place_of = np.array([places.get(name, -1) for name in stored.votes.models], np.int32)
        columns = hashlib.sha256(stored.ids[selection.rows].data)
        columns.update(stored.source_ids[selection.rows].data)
        columns.update(place_of[selection.votes.model_a].data)
        columns.update(place_of[selection.votes.model_b].data)
        return digest(columns.hexdigest(), self._names, selection.excluded, selection.resample)


def digest(*values: object) -> str:
    return hashlib.sha256(orjson.dumps(values, option=orjson.OPT_SORT_KEYS)).hexdigest()
