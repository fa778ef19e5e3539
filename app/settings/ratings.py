"""`[ratings]`: the periodic refit and the leaderboard."""

from typing import Literal

from pydantic import Field

from app.settings.section import Name, Section


class Anchor(Section):
    # A model's real name, also while it is on trial under a code name.
    model: Name
    rating: float = Field(ge=-1_000_000, le=1_000_000)


class RatingsConfig(Section):
    refit_seconds: float = Field(60, gt=0, le=31_536_000)
    # By what share a board's votes must grow before it is fitted again. The overall boards never wait.
    refit_growth: float = Field(0.05, ge=0, le=1)
    anchor: Anchor | None = None
    # False keeps the leaderboard for admins, and ratings out of the reveal after a vote.
    public: bool = True
    default_method: Literal["bt", "style", "elo"] = "bt"
    rounds: int = Field(1000, ge=100, le=10_000)
    seed: int = Field(0, ge=0, lt=2**53)
    # Boards besides the overall one: categories, languages, sources and their combinations.
    max_slices: int = Field(50, ge=0, le=1000)
