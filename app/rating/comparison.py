"""Two models head to head, judged by their difference in the joint rounds."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from app.languages import N_
from app.rating.arrays import NORMAL_QUANTILE, POINTS, TAIL, Floats
from app.rating.confirmation import crosses_boundary, votes_to_boundary

_MOST_VOTES_WORTH_NAMING = 10_000_000

Lead = Literal["too_close", "ahead", "confirmed"]
LEAD_NAMES: dict[Lead, str] = {
    "too_close": N_("Too close to call"),
    "ahead": "Ahead for now",
    "confirmed": "Confirmed",
}


@dataclass(frozen=True)
class Comparison:
    """Model A against model B. Win rates count a tie as half a win; differences are in rating points."""

    model_a: str
    model_b: str
    win_rate: float
    win_rate_lower: float
    win_rate_upper: float
    difference: float
    difference_lower: float
    difference_upper: float
    share_above: float
    """The share of the rounds in which A is above B."""
    settled: bool
    """Whether the interval of the difference leaves out 0. This holds for one look, planned beforehand."""
    votes_to_settle: int | None
    """About how many more votes between the two would settle it, if the difference stayed as it is.

    0 once it is settled. None where no feasible number would do, and for Elo, which forgets old votes.
    """
    confirmed: bool = False
    """Whether the lead holds however often one has looked. It is then settled too. Never true for Elo."""
    votes_to_confirm: int | None = None
    """As `votes_to_settle`, until it is confirmed."""

    @property
    def lead(self) -> Lead:
        """How sure it is that the higher of the two is the better, in three steps."""
        return lead_of(self.settled, self.confirmed)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def lead_of(settled: bool, confirmed: bool) -> Lead:
    return "confirmed" if confirmed else "ahead" if settled else "too_close"


def tail_rounds(rounds: int) -> int:
    """How many rounds lie beyond each end of an interval."""
    return max(math.floor(round(TAIL * (rounds + 1), 9)) - 1, 0)


def interval(estimate: Floats, by_round: Floats) -> tuple[Floats, Floats]:
    """The percentile interval along the last axis, stretched where needed to hold the estimate."""
    ordered = np.sort(by_round, axis=-1)
    beyond = tail_rounds(by_round.shape[-1])
    # A thousandth of a point is what a board shows, so no interval is rounded down to a point.
    lower = np.minimum(ordered[..., beyond], estimate - 0.001)
    upper = np.maximum(ordered[..., -1 - beyond], estimate + 0.001)
    return lower, upper


def compare(model_a: str, model_b: str, difference: float, by_round: Floats, *, narrows: bool) -> Comparison:
    lower, upper = map(float, interval(np.array(difference), by_round))
    settled = lower > 0 or upper < 0
    margin = difference - lower if difference > 0 else upper - difference
    variance = float(by_round.var(ddof=1)) if len(by_round) > 1 else 0.0
    confirmed = narrows and settled and bool(crosses_boundary(np.array(difference), np.array(variance)))
    to_settle = 0 if settled else _votes_to_settle(difference, margin) if narrows else None
    to_confirm = 0 if confirmed else None
    if narrows and not confirmed and to_settle is not None:
        to_confirm = _two_digits(max(votes_to_boundary(difference, variance), to_settle))
    return Comparison(
        model_a=model_a,
        model_b=model_b,
        win_rate=win_rate(difference),
        win_rate_lower=win_rate(lower),
        win_rate_upper=win_rate(upper),
        difference=round(difference, 3),
        difference_lower=round(lower, 3),
        difference_upper=round(upper, 3),
        share_above=float(np.mean(by_round > 0) + np.mean(by_round == 0) / 2),
        settled=settled,
        votes_to_settle=to_settle,
        confirmed=confirmed,
        votes_to_confirm=to_confirm,
    )


def win_rate(difference: float) -> float:
    return 0.5 + 0.5 * math.tanh(difference / POINTS / 2)


def _votes_to_settle(difference: float, margin: float) -> int | None:
    """Each vote adds p(1 - p) to the gap's precision, until the margin is down to the gap itself."""
    if abs(difference) < 0.001:
        return None
    lacking = (NORMAL_QUANTILE * POINTS) ** 2 * (1 / difference**2 - 1 / margin**2)
    chance = win_rate(difference)
    # A huge gap that is still unsettled rests on too few votes to be believed.
    return _two_digits(lacking / max(chance * (1 - chance), 0.05))


def _two_digits(estimate: float) -> int | None:
    votes = max(math.ceil(estimate), 1)
    if votes > _MOST_VOTES_WORTH_NAMING:
        return None
    unit = int(10 ** max(len(str(votes)) - 2, 0))  # Two digits are all that this estimate can claim.
    return -(-votes // unit) * unit
