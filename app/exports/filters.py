"""Which votes an export holds."""

import difflib
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from app.catalog import search_models
from app.errors import UserError
from app.languages import N_, _, ngettext
from app.notices import with_commas
from app.text import storable

_UNKNOWN = {
    "source": N_("No vote has the source {name}."),
    "model": N_("No vote has the model {name}."),
    "language": N_("No vote has the language {name}."),
    "category": N_("No vote has the category {name}."),
}


@dataclass(frozen=True)
class Filters:
    """As the user wrote them. A date means the whole of that day, in UTC."""

    since: str | None = None
    until: str | None = None
    model: str | None = None
    category: str | None = None
    language: str | None = None
    source: str | None = None
    # Only the votes that no rule or admin has left out.
    counted_only: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, str):  # a form sends the fields that were left empty too
                object.__setattr__(self, name, storable(value).strip() or None)
        start, end = self.period
        if start and end and start >= end:
            raise UserError(
                _(
                    "No time is both since {since} and until {until}. Swap the two.",
                    since=self.since,
                    until=self.until,
                )
            )

    @property
    def period(self) -> tuple[datetime | None, datetime | None]:
        """From the first moment, up to but not including the second."""
        start = _moment("since", self.since, days=0) if self.since else None
        return start, _moment("until", self.until, days=1) if self.until else None

    def to_dict(self) -> dict[str, str | bool]:
        return {name: value for name, value in asdict(self).items() if value}


def undated_note(votes: int) -> str:
    return ngettext(
        "{n:,} vote has no date, so a date filter leaves it out.",
        "{n:,} votes have no date, so a date filter leaves them out.",
        votes,
    )


def _moment(name: str, text: str, days: int) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        if not re.search(r"\d[Tt ]\d", text):
            moment += timedelta(days=days)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UserError(
            _(
                "`{name}` is {text}, which is not a date. Write it as {day} or {moment}.",
                name=name,
                text=repr(text[:60]),
                day="2026-03-31",
                moment="2026-03-31T18:00:00Z",
            )
        ) from None


def matching(kind: str, wanted: str, known: Collection[str]) -> set[str]:
    """The known names that the user means: the exact one, or else any that differ in case alone."""
    if wanted in known:
        return {wanted}
    if found := {name for name in known if name.casefold() == wanted.casefold()}:
        return found
    searched = search_models(wanted, dict.fromkeys(sorted(known), "")) if kind == "model" else []
    nearest = searched[:5] or difflib.get_close_matches(wanted[:300], known, 5, cutoff=0)
    hint = _("The nearest are: {names}.", names=with_commas(nearest)) if nearest else _("None has any.")
    raise UserError(f"{_(_UNKNOWN[kind], name=repr(wanted[:100]))} {hint}", code="unknown_filter")
