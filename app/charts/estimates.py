"""Estimates with their uncertainty: ratings, style effects, and the gap between two models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from app.charts.axes import Plot, Scale, linear
from app.charts.labels import ModelRating, rating_with_interval, signed
from app.charts.svg import HIGH, LOW, Drawing, captions, element, group, line, short_labels, text, text_width
from app.languages import _, isolated, local, ngettext
from app.notices import labelled, with_range
from app.rating import Comparison, Floats, StyleEffect
from app.vocabulary import STYLE_NAMES

_NO_AXIS = Scale(0, 1, [])
_BINS = 40


def rating_intervals(models: Sequence[ModelRating], width: float) -> Drawing:
    labels = short_labels([model.model for model in models], width * 0.38)
    left = max(map(text_width, labels)) + 10
    row = min(max(280 / len(models), 20), 48)
    scale = linear((end for model in models for end in (model.lower, model.upper)), int((width - left) / 60))
    plot = Plot(scale, _NO_AXIS, left, width - 42, 0, row * len(models))
    marks = [plot.frame(_("Rating"))]
    for place, (model, label) in enumerate(zip(models, labels, strict=True)):
        x, y = plot.x(model.rating), row * (place + 0.5)
        bar = line([(plot.x(model.lower), y), (plot.x(model.upper), y)], 8, opacity=0.45)
        words = group(
            "ink", text(left - 8, y, label, "end"), text(width, y, local(model.rating, ".0f"), "end")
        )
        tip = "\n".join([isolated(model.model), labelled(_("Rating"), rating_with_interval(model))])
        marks.append(group(HIGH, bar, _tick(x, y), words, tip=tip))
    return Drawing(width, plot.bottom + 40, Markup().join(marks))


def style_effects(effects: Mapping[str, StyleEffect], width: float) -> Drawing:
    # A term that never varies stays at zero. Its interval is only the prior's, and would dwarf the rest.
    known = [each for each in effects.values() if each.effect]
    ends = [0, *(end for each in known for end in (each.lower, each.upper))]
    row = 58
    bottom = row * len(effects) + 8
    plot = Plot(linear(ends, int(width / 70), signed), _NO_AXIS, 14, width - 18, bottom - 6, bottom)
    marks = [plot.frame(_("Rating points")), _zero(plot)]
    for place, (term, each) in enumerate(effects.items()):
        y, name = row * place + 42, _(STYLE_NAMES[term]) if term in STYLE_NAMES else term
        if not each.effect:
            label = _("{feature}: no evidence either way", feature=name)
            marks.append(captions(text(width / 2, y - 9, label, "middle")))
            continue
        # The upright lines stand behind each bar, and leave its label clear.
        band = replace(plot, top=y - 13, bottom=y + 13)
        rules = (
            line([(band.x(at), band.top), (band.x(at), band.bottom)]) for at, _label in band.across.ticks
        )
        marks += [group("rule", *rules), _zero(band)]
        words = with_range(signed(each.effect), signed(each.lower), signed(each.upper))
        colour = HIGH if each.lower > 0 else LOW if each.upper < 0 else "faint"
        bar = line([(plot.x(each.lower), y), (plot.x(each.upper), y)], 8, opacity=0.4)
        marks.append(group(colour, bar, _tick(plot.x(each.effect), y), tip=f"{name}\n{words}"))
        label = labelled(name, words)
        half = text_width(label) / 2
        marks.append(
            captions(text(min(max(plot.x(each.effect), half), width - half), y - 23, label, "middle"))
        )
    return Drawing(width, plot.bottom + 40, Markup().join(marks))


def gap_histogram(pair: Comparison, by_round: Floats, width: float) -> Drawing:
    """How far A is above B in each bootstrap round."""
    reach = max(float(np.abs(by_round).max()), 1)
    across = linear(
        [min(by_round.min(), -reach / 8), max(by_round.max(), reach / 8)], int(width / 70), signed
    )
    # An edge falls on zero, so that no bar holds rounds of both signs.
    step = max(float(np.ptp(by_round)) / _BINS, (across.high - across.low) / (4 * _BINS))
    bins, counts = np.unique(np.floor(by_round / step), return_counts=True)
    plot = Plot(across, Scale(0, counts.max() * 1.05, []), 16, width - 16, 24, 270)

    marks = [plot.frame(_("Difference in rating points"))]
    for start, count in zip((bins * step).tolist(), counts.tolist(), strict=True):
        x, y = plot.x(start), plot.y(count)
        bar = element("rect", x=x, y=y, width=plot.x(start + step) - x - 0.7, height=plot.bottom - y)
        inside = pair.difference_lower <= start + step / 2 <= pair.difference_upper
        rounds = ngettext("{some:,} of {n:,} round", "{some:,} of {n:,} rounds", len(by_round), some=count)
        tip = rounds + "\n" + _("{lower:+.1f} to {upper:+.1f} points", lower=start, upper=start + step)
        marks.append(group(HIGH if start >= 0 else LOW, bar, opacity=0.85 if inside else 0.35, tip=tip))
    room = width / 2 - 12 - text_width(_("{model} ahead", model=""))
    a, b = (
        isolated(_("{model} ahead", model=name))
        for name in short_labels([pair.model_a, pair.model_b], max(room, 40))
    )
    sides = (text(0, 8, f"← {b}"), text(width, 8, f"{a} →", "end"))
    return Drawing(width, plot.bottom + 40, Markup().join([*marks, _zero(plot), group("soft", *sides)]))


def _tick(x: float, y: float) -> Markup:
    return line([(x, y - 7), (x, y + 7)], 2)


def _zero(plot: Plot) -> Markup:
    return group("faint", line([(plot.x(0), plot.top), (plot.x(0), plot.bottom)], 1.5))
