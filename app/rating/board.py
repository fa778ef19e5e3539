"""A board: ratings with their intervals, the method behind them, and the rounds to compare models by."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from app.notices import Notice
from app.rating.arrays import CONFIDENCE, Floats
from app.rating.comparison import Comparison, compare
from app.rating.threads import one_thread

Method = Literal["bt", "style", "elo"]
Resample = Literal["auto", "vote", "voter", "prompt", "both"]
Ranks = Literal["each", "all"]

_PACKED = np.dtype("<f2")


class FrozenDict(dict[str, Any]):
    """A mapping that refuses changes and, unlike MappingProxyType, can be pickled and copied."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError("A board cannot be changed.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Anchor(NamedTuple):
    model: str
    rating: float


@dataclass(frozen=True)
class Standing:
    """One model's line on a board. Ranks hold within its `group`."""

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


@dataclass(frozen=True)
class StyleEffect:
    """The rating points that an answer gains by having all of a feature while the other has none."""

    effect: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Tally:
    """Votes read = votes counted + votes excluded, by reason."""

    read: int
    counted: int
    excluded: Mapping[str, int]


@dataclass(frozen=True)
class Settings:
    """What it takes to make the board again, and to judge it."""

    rounds: int
    seed: int
    resample: Resample
    """What was resampled in the end; never "auto"."""
    confidence: float = CONFIDENCE
    prior: float | None = None
    k: float | None = None
    anchor: Anchor | None = None
    """None where no anchor was asked for, or where that model is not on the board."""
    voters: int = 0
    effective_voters: float = 0.0
    prompts: int = 0
    effective_prompts: float = 0.0
    ranks: Ranks = "each"
    """Whether a rank range holds for each model by itself, or for all at once."""


@dataclass(frozen=True)
class Board:
    """The result of `rate`. Models are in order of group, then rank."""

    method: Method
    models: tuple[Standing, ...]
    style: Mapping[str, StyleEffect]
    votes: Tally
    settings: Settings
    warnings: tuple[str, ...]
    _packed: bytes | None = field(default=None, repr=False)
    notices: tuple[Notice, ...] = ()
    """The warnings as codes with values, in the same order."""
    controls: Mapping[str, StyleEffect] = field(default_factory=FrozenDict)

    def __getitem__(self, model: str) -> Standing:
        for standing in self.models:
            if standing.model == model:
                return standing
        error = KeyError(model)
        error.add_note(self._not_here(model))
        raise error

    def _not_here(self, model: object) -> str:
        names = {standing.model.casefold(): standing.model for standing in self.models}
        nearest = difflib.get_close_matches(str(model).casefold(), names, 1)
        hint = f" The nearest name is {names[nearest[0]]!r}." if nearest else ""
        return f"{model!r} is not on this board.{hint}"

    def __contains__(self, model: object) -> bool:
        return any(standing.model == model for standing in self.models)

    __iter__ = None  # Or Python would try to iterate by calling __getitem__ with 0, 1, 2...

    @property
    def rounds(self) -> Floats:
        """Every model's rating in every round, with shape (rounds, models)."""
        ratings: Floats = np.array([standing.rating for standing in self.models])
        return self._moves().astype(np.float64) + ratings

    def covariance(self) -> Floats:
        """The ratings' covariance about their group's mean, in squared points, in the order of `models`."""
        moves = self._moves().astype(np.float64)
        moves -= moves.mean(axis=0)
        with one_thread():
            return moves.T @ moves / max(len(moves) - 1, 1)

    def gap_variances(self) -> Floats:
        """The variance of the difference between each two models, in the order of `models`."""
        covariance = self.covariance()
        variances: Floats = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
        return variances

    def compare(self, model_a: str, model_b: str) -> Comparison:
        """How A stands against B. Raises ValueError unless they are two models that votes connect."""
        names = [standing.model for standing in self.models]
        for name in (model_a, model_b):
            if name not in names:
                raise ValueError(self._not_here(name))
        if model_a == model_b:
            raise ValueError("Choose two different models to compare.")
        a, b = names.index(model_a), names.index(model_b)
        if self.models[a].group != self.models[b].group:
            raise ValueError(f"No votes connect {model_a!r} and {model_b!r}, so they cannot be compared.")
        difference = self.models[a].rating - self.models[b].rating
        moves = self._moves()[:, [a, b]].astype(np.float64)
        by_round = (moves[:, 0] + self.models[a].rating) - (moves[:, 1] + self.models[b].rating)
        return compare(model_a, model_b, difference, by_round, narrows=self.method != "elo")

    def to_dict(self) -> dict[str, Any]:
        """The board as plain data for JSON, without its rounds."""
        anchor = self.settings.anchor
        return {
            "method": self.method,
            "models": [asdict(standing) for standing in self.models],
            "style": {term: asdict(effect) for term, effect in self.style.items()},
            "controls": {name: asdict(effect) for name, effect in self.controls.items()},
            "votes": vars(self.votes) | {"excluded": dict(self.votes.excluded)},
            "settings": vars(self.settings) | {"anchor": anchor._asdict() if anchor else None},
            "warnings": list(self.warnings),
            "notices": [notice.to_dict() for notice in self.notices],
        }

    def pack_rounds(self) -> bytes:
        """The rounds for storage: round by round, each model's move as a little-endian 16-bit float."""
        if self._packed is None:
            raise ValueError("This board was rebuilt without its rounds. Give them to Board.from_dict.")
        return self._packed

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], packed_rounds: bytes | None = None) -> Self:
        """Rebuild a board from `to_dict` and `pack_rounds`. Without rounds it cannot compare models."""
        try:
            settings = _known(Settings, data["settings"])
            if settings.get("anchor"):
                settings["anchor"] = Anchor(**settings["anchor"])
            board = cls(
                method=data["method"],
                models=tuple(Standing(**_known(Standing, line)) for line in data["models"]),
                style=_effects(data["style"]),
                controls=_effects(data.get("controls", {})),
                votes=Tally(
                    data["votes"]["read"], data["votes"]["counted"], FrozenDict(data["votes"]["excluded"])
                ),
                settings=Settings(**settings),
                warnings=tuple(data["warnings"]),
                notices=tuple(map(Notice.from_stored, data.get("notices", data["warnings"]))),
                _packed=None if packed_rounds is None else bytes(packed_rounds),
            )
            size = board.settings.rounds * len(board.models) * _PACKED.itemsize
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"This is not a board as Board.to_dict writes it ({error!r}).") from None
        if board._packed is not None and len(board._packed) != size:
            raise ValueError(f"This board's rounds take {size:,} bytes, not {len(board._packed):,}.")
        return board

    def _moves(self) -> Floats:
        return np.frombuffer(self.pack_rounds(), _PACKED).reshape(self.settings.rounds, len(self.models))


def with_notices(board: Board, notices: Sequence[Notice], say: Callable[[Notice], str]) -> Board:
    """The board with more warnings, which come before its own."""
    return replace(board, warnings=(*map(say, notices), *board.warnings), notices=(*notices, *board.notices))


def pack(moves: Floats) -> bytes:
    """Pack moves of shape (rounds, models). Sixteen bits keep each to a two-thousandth of itself."""
    largest = float(np.finfo(np.float16).max)
    return np.clip(moves, -largest, largest).astype(_PACKED).tobytes()


def _effects(data: Mapping[str, Any]) -> Mapping[str, StyleEffect]:
    return FrozenDict({term: StyleEffect(**_known(StyleEffect, effect)) for term, effect in data.items()})


def _known(kind: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the keys that a page or a later version has added."""
    return {item.name: data[item.name] for item in fields(kind) if item.name in data}
