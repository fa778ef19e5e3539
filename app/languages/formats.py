"""Numbers, dates and lists as the reader's locale writes them."""

import math
import re
from collections.abc import Iterable
from copy import copy
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from string import Formatter
from typing import Any

from app.languages.language import current_language

_NUMBER = re.compile(r"\+?z?,?(\.\d+)?[dfg%]?")
# For each format of a time: English's, and the skeleton that gives the other languages'.
_TIMES = {"date": ("{day} %b %Y", "yMMMd"), "day": ("{day} %b", "MMMd"), "month": ("%b %Y", "yMMM")}


def local(value: Any, spec: str = "") -> str:
    """`format`, in the reader's locale. Times take `date`, `day`, `month`, `time` and `datetime`, in UTC."""
    language = current_language()
    if spec == "list":
        return joined(value)
    if isinstance(value, date) and spec in (*_TIMES, "time", "datetime"):
        return _time(value, spec)
    text = format(value, spec)
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if language.code == "en" or not is_number or not _NUMBER.fullmatch(spec) or "e" in text:
        return text
    # Python has done the rounding, so every language shows the same digits.
    digits = Decimal(text.replace(",", "").rstrip("%"))
    patterns = language.locale.percent_formats if "%" in spec else language.locale.decimal_formats
    pattern = copy(patterns[None])
    pattern.frac_prec = (len(text.rstrip("%").partition(".")[2]),) * 2
    shown: str = pattern.apply(digits.scaleb(-pattern.scale), language.locale, group_separator="," in spec)
    return "+" * text.startswith("+") + shown


def joined(items: Iterable[str]) -> str:
    """As in "P, Q and R"."""
    language, names = current_language(), [isolated(item) for item in items]
    if language.code == "en":
        return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    from babel.lists import format_list

    return format_list(names, locale=language.locale)


def isolated(text: str) -> str:
    """Keeps a name or a number in its own order inside a sentence that runs from right to left."""
    return f"\u2068{text}\u2069" if text and current_language().direction == "rtl" else text


def _time(time: date, spec: str) -> str:
    if isinstance(time, datetime) and time.tzinfo:
        time = time.astimezone(UTC)
    if spec == "time":
        return f"{time:%H:%M} UTC"
    language, (english, skeleton) = current_language(), _TIMES.get(spec, _TIMES["date"])
    if language.code == "en":
        day = time.strftime(english.format(day=time.day))
        return f"{day}, {_time(time, 'time')}" if spec == "datetime" else day
    from babel.dates import format_skeleton

    day = format_skeleton(
        skeleton, datetime(time.year, time.month, time.day, tzinfo=UTC), locale=language.locale
    )
    return f"{day} {isolated(_time(time, 'time'))}" if spec == "datetime" else day


class LocalFormatter(Formatter):
    """`{votes:,}`, `{share:.1%}`, `{at:date}` and `{names:list}` follow the locale, as in `local`."""

    def format_field(self, value: Any, format_spec: str) -> Any:
        text = local(value, format_spec)
        return text if format_spec == "list" else isolated(text)
