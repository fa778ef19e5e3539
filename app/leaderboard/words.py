"""What pages, charts and messages call things."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache

import numpy as np

from app.charts import rating_with_interval as rating_with_interval
from app.charts import signed as signed
from app.languages import ENGLISH, N_, _, current_language, local, ngettext
from app.leaderboard.figures import Figures
from app.notices import with_commas
from app.rating import Method
from app.vocabulary import plain_name, topic_named
from app.votes import Slice

METHOD_NAMES: dict[Method, str] = {
    "bt": N_("Bradley-Terry"),
    "style": N_("Style control"),
    "elo": N_("Online Elo"),
}
UNDONE_IMPORT = N_("Counts votes of an import that was later undone")
_FILTERS = {
    "category": N_("category {value}"),
    "language": N_("language {value}"),
    "source": N_("source {value}"),
    "model": N_("model {value}"),
    "since": N_("since {value}"),
    "until": N_("until {value}"),
    # Translators: a filter that keeps only the votes that count.
    "counted_only": N_("counted only"),
}


def slice_title(of: Slice) -> str:
    # Translators: the board of all votes, as in "Bradley-Terry, overall".
    return filters_title(of.filters) or _("overall")


def board_title(method: Method, of: Slice) -> str:
    return with_commas([_(METHOD_NAMES[method]), slice_title(of)])


def filters_title(filters: Mapping[str, str | bool]) -> str:
    """English, which the API and the logs speak too, has the values as they are typed."""
    parts = [_filter_title(name, str(value)) for name, value in filters.items()]
    return with_commas(parts) if parts else ""


def _filter_title(name: str, value: str) -> str:
    if name == "category" and (topic := topic_named(value)):
        # Translators: a model, not a person, chose which votes belong to this topic.
        return _("topic {topic} (model-labelled)", topic=topic)
    return _(_FILTERS[name], value=value if current_language().code == "en" else filter_value(name, value))


def filter_value(name: str, value: str) -> str:
    """What a reader calls one of a filter's values."""
    if name == "language":
        return _language_name(value)
    if name == "category" and (topic := topic_named(value)):
        # Translators: a topic's name. A model, not a person, chose which votes belong to it.
        return _("{topic} (model-labelled)", topic=topic)
    return plain_name("category", value) if name == "category" else value


def _language_name(stored: str) -> str:
    """Battles store a code and imports often an English name. These are two boards, so a code stays shown."""
    names = current_language().locale.languages
    if stored in names:
        return f"{names[stored]} ({stored})"
    return str(names.get(_language_codes().get(stored), stored))


@cache
def _language_codes() -> dict[str, str]:
    return {name: code for code, name in ENGLISH.locale.languages.items()}


def whole(number: float) -> str:
    return local(number, ",.0f")


def seconds(duration: float) -> str:
    # Translators: "s" is for seconds.
    return _("{seconds:g} s", seconds=float(f"{duration:.2g}"))


def cost_of_1000(cost: float) -> str:
    """One answer's cost is too small a number to read."""
    digits = np.format_float_positional(1000 * cost, precision=3, fractional=False, trim="-")
    return local(float(digits), f".{len(digits.partition('.')[2])}f")


def day(time: datetime) -> str:
    return local(time, "date")


def moment(time: datetime) -> str:
    return local(time, "datetime")


def record(wins: int, losses: int, ties: int, both_bad: int) -> str:
    # Translators: this and the next three count one model's votes against another.
    parts = [ngettext("{n:,} won", "{n:,} won", wins), ngettext("{n:,} lost", "{n:,} lost", losses)]
    parts.append(ngettext("{n:,} tied", "{n:,} tied", ties))
    if both_bad:
        parts.append(ngettext("{n:,} both bad", "{n:,} both bad", both_bad))
    return with_commas(parts)


def _characters(length: float) -> str:
    return ngettext("{n:,} character", "{n:,} characters", round(length))


def figures(of: Figures) -> dict[str, str | None]:
    measures: dict[str, tuple[float | None, Callable[[float], str]]] = {
        _("Mean length"): (of.length, _characters),
        _("Wait for the first text"): (of.first_text_seconds, seconds),
        _("Time for an answer"): (of.seconds, seconds),
        _("Cost of 1,000 answers"): (of.cost, cost_of_1000),
        _("Failure rate"): (of.failure_rate, lambda share: local(share, ".1%")),
    }
    return {label: None if value is None else write(value) for label, (value, write) in measures.items()}
