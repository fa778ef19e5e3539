"""What charts are called, and how they and the pages around them write ratings."""

from typing import Protocol

from app.languages import N_, isolated, local
from app.notices import with_range

CAPTIONS = {
    "ratings": (
        N_("Ratings"),
        N_("With their 95% intervals. Two models whose intervals overlap may still be told apart."),
    ),
    "win-rates": (
        N_("Win rates"),
        N_("How often the row's model beat the column's, in percent; a tie is half."),
    ),
    "votes": (N_("Votes by pair"), N_("How many counted votes each pair has.")),
    "style": (
        N_("Style effects"),
        N_("What an answer gains when it has a feature and the other has none, from the style-control fit."),
    ),
    "controls": (
        "Controls",
        "What an answer gains when it has a feature and the other has none, or by being on side A.",
    ),
    "difference": (
        N_("The gap, round by round"),
        N_("Each bootstrap round gives one difference. The solid bars hold the middle 95%."),
    ),
}
"""The title and the hint of each chart that both the site and a notebook draw."""


class RatingEstimate(Protocol):
    @property
    def rating(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...


def rating_with_interval(estimate: RatingEstimate) -> str:
    return with_range(*(local(each, ".0f") for each in (estimate.rating, estimate.lower, estimate.upper)))


def signed(points: float) -> str:
    """With a true minus sign, and a decimal only where it is all there is."""
    rounded = round(points, 1) if abs(points) < 1 else round(points)
    return isolated(local(rounded, "+g").replace("-", "−")) if rounded else "0"


class ModelRating(RatingEstimate, Protocol):
    @property
    def model(self) -> str: ...
