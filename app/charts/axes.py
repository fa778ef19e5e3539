"""Scales with round ticks, and the frame of a plot."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from markupsafe import Markup

from app.charts.svg import group, line, text
from app.languages import current_language, local

_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
_TIME_STEPS = (
    *(1, 5, 15, 30),
    *(_MINUTE * n for n in (1, 2, 5, 15, 30)),
    *(_HOUR * n for n in (1, 3, 6, 12)),
    *(_DAY * n for n in (1, 2, 7, 14, 30, 61, 91, 183, 365, 3_650)),
)


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto 0 to 1."""

    low: float
    high: float
    ticks: list[tuple[float, str]]
    log: bool = False

    def share(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def percent(self, value: float) -> str:
        return f"{100 * self.share(value):.1f}%"


def _plain(tick: float) -> str:
    return local(tick, "g")


def linear(values: Iterable[float], most_ticks: int, label: Callable[[float], str] = _plain) -> Scale:
    low, high = _padded(values, 0.04, 1)
    rough = (high - low) / most_ticks
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return Scale(low, high, [(tick, label(tick)) for tick in _multiples(step, low, high)])


def amounts(values: Iterable[float], most_ticks: int, label: Callable[[float], str]) -> Scale:
    """For costs, times and lengths: logarithmic where they are positive and span a factor of ten."""
    values = list(values)
    least, most = min(values), max(values)
    if least <= 0 or most < 10 * least:
        spread = linear([least, most] if least < most else [0, 2 * most or 1], most_ticks, label)
        return Scale(spread.low, spread.high, [tick for tick in spread.ticks if tick[0] >= 0])
    low, high = (10**end for end in _padded(map(math.log10, values), 0.05, 1))
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in powers for n in factors if low <= (tick := n * 10.0**power) <= high]
        if len(ticks) <= most_ticks:
            break
    return Scale(
        low, high, [(tick, label(tick)) for tick in ticks[:: -(-len(ticks) // most_ticks)]], log=True
    )


def times(seconds: Iterable[float], most_ticks: int) -> Scale:
    low, high = _padded(seconds, 0.02, 2)
    step = next((step for step in _TIME_STEPS if step >= (high - low) / most_ticks), _TIME_STEPS[-1])

    def label(time: datetime) -> str:
        if step >= _DAY:
            return local(time, "month" if step > 30 * _DAY else "day")
        if step < _MINUTE:
            return f"{time:%H:%M:%S}"
        weekdays = current_language().locale.days["format"]["abbreviated"]
        return f"{time:%H:%M}" if high - low < _DAY else f"{weekdays[time.weekday()]} {time:%H:%M}"

    ticks = _multiples(step, low, high)
    return Scale(low, high, [(tick, label(datetime.fromtimestamp(tick, UTC))) for tick in ticks])


def _padded(values: Iterable[float], share: float, around_one_value: float) -> tuple[float, float]:
    ordered = sorted(values)
    margin = share * (ordered[-1] - ordered[0]) or around_one_value
    return ordered[0] - margin, ordered[-1] + margin


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


@dataclass(frozen=True)
class Plot:
    across: Scale
    up: Scale
    left: float
    right: float
    top: float
    bottom: float

    def x(self, value: float) -> float:
        return self.left + self.across.share(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.up.share(value) * (self.bottom - self.top)

    def frame(self, title: str) -> Markup:
        """Grid lines and labels, which take 40 pixels below the plot."""
        rules = [line([(self.left, self.y(at)), (self.right, self.y(at))]) for at, _ in self.up.ticks]
        rules += [line([(self.x(at), self.top), (self.x(at), self.bottom)]) for at, _ in self.across.ticks]
        rules.append(line([(self.left, self.bottom), (self.right, self.bottom)]))
        labels = [text(self.left - 6, self.y(at), label, "end") for at, label in self.up.ticks]
        labels += [text(self.x(at), self.bottom + 12, label, "middle") for at, label in self.across.ticks]
        labels.append(text((self.left + self.right) / 2, self.bottom + 31, title, "middle"))
        return group("rule", *rules) + group("soft", *labels)
