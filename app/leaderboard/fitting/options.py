"""From the `[ratings]` settings to the arguments of `app.rating.rate`."""

from typing import TypedDict, get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.catalog import Model, ModelVersion, public_models
from app.rating import Method
from app.settings import RatingsConfig

JOB_NAME = "refit"
METHODS: tuple[Method, ...] = get_args(Method)
_FEWEST_ELO_ROUNDS = 200


class RateOptions(TypedDict):
    rounds: int
    seed: int
    anchor: tuple[str, float] | None


def rate_options(session: Session, config: RatingsConfig, method: Method) -> RateOptions:
    """The anchor comes under its public name, as the votes do. What to resample depends on the votes."""
    anchor = None
    if config.anchor is not None:
        name = config.anchor.model
        if version_id := session.scalar(select(ModelVersion.id).where(ModelVersion.label == name)):
            name = public_models(session, [version_id])[version_id].name
        anchor = name, config.anchor.rating
    # Elo's rounds each replay the votes, and cost far more.
    rounds = max(config.rounds // 5, _FEWEST_ELO_ROUNDS) if method == "elo" else config.rounds
    return RateOptions(rounds=rounds, seed=config.seed, anchor=anchor)


def count_trials(session: Session) -> int:
    """How many models have ever been on private trial."""
    return session.scalars(select(func.count(Model.first_trial_at))).one()
