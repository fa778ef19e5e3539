"""What the probes found, in words."""

import re
from collections.abc import Sequence

from app.languages import N_, _, ngettext
from app.notices import as_phrase, listed, with_commas, with_semicolons
from app.scoring import ProbeResult

NAMES = {
    # Translators: this and the next five name probes, which ask a model the same questions in another way.
    "shuffle": N_("Shuffle"),
    "position": N_("Position"),
    "choices-only": N_("Choices-only"),
    "format": N_("Format"),
    "paraphrase": N_("Paraphrase"),
    # Translators: the date at which a model's training data ends.
    "cutoff": N_("Cutoff"),
}
ASKS = {
    "shuffle": "The options in other orders",
    "position": "The key at each letter in turn",
    "choices-only": "The options without the question",
    "format": "Other templates, labels and numbers of shots",
    "paraphrase": "The question in other words",
    "cutoff": "Prompts from after the training cutoff, against those from before",
}
METHOD = (
    "A change is against the plain run on the same prompts; for choices-only, against the best constant "
    "guess; and for cutoff, against the older prompts. Position and format show their clearest form. "
    "Intervals hold 95% of the time. A finding takes more: it allows for the number of models and probes."
)
# As a label, and said of a model.
_FOUND = {
    "shuffle": ("Moves with the order", N_("{model} moves with the order, {figures}")),
    "position": ("Depends on the letter", N_("{model} depends on the letter, {figures}")),
    "choices-only": ("Beats guessing", N_("{model} beats guessing, {figures}")),
    "format": ("Moves with the format", N_("{model} moves with the format, {figures}")),
    "paraphrase": ("Falls when reworded", N_("{model} falls when reworded, {figures}")),
    "cutoff": ("Falls after its cutoff", N_("{model} falls after its cutoff, {figures}")),
}
# Translators: these name the templates in which a question can be asked.
_TEMPLATES = (N_("question and answer"), N_("instruction first"), N_("numbered options"))
_NAMED = 3


def finding(result: ProbeResult) -> str:
    return _FOUND[result.probe][0] if result.found else "Nothing found"


def form_name(probe: str, form: str) -> str:
    if probe == "position":
        # Translators: the right answer was put at this letter.
        return _("key at {letter}", letter=form)
    if shots := re.fullmatch(r"(\d+) shots?", form):
        # Translators: solved examples that come before a question.
        return ngettext("{n:,} shot", "{n:,} shots", int(shots[1]))
    return _(form) if form in _TEMPLATES else form


def detail(result: ProbeResult) -> str:
    """What else it takes to read the result's figures."""
    parts = [
        result.form and form_name(result.probe, result.form),
        result.model_labelled and _("model-labelled"),
        result.difficulty is not None
        and _("{points:+.1f} in models with later cutoffs", points=100 * result.difficulty),
    ]
    said = [part for part in parts if part and isinstance(part, str)]
    return with_commas(said) if said else ""


def change(result: ProbeResult, more: str = "") -> str:
    value, lower, upper = (100 * (each or 0) for each in (result.change, result.lower, result.upper))
    # Translators: percentage points of accuracy.
    plain = N_("{value:+.1f} points ({lower:+.1f} to {upper:+.1f})")
    detailed = N_("{value:+.1f} points ({lower:+.1f} to {upper:+.1f}; {more})")
    return _(detailed if more else plain, value=value, lower=lower, upper=upper, more=more)


def summary(results: Sequence[ProbeResult], models: Sequence[str]) -> str:
    """Of one probe. With nothing found it still gives a size, since a small set can hide a large fault.

    A public card is of one model, so what is said only of several is not translated.
    """
    if not results:
        return _("not measured.")
    probe, ranked = results[0].probe, sorted(results, key=_size, reverse=True)
    if found := [each for each in ranked if each.found]:
        clauses = [_(_FOUND[probe][1], model=each.model, figures=_figures(each)) for each in found[:_NAMED]]
        clauses += [f"and so for {len(found) - _NAMED} more"] * (len(found) > _NAMED)
        # Translators: ends a phrase as a sentence is ended.
        said = [as_phrase(_("{phrase}.", phrase=with_semicolons(clauses)))]
        if probe == "position" and any((each.lower or 0) <= 0 <= (each.upper or 0) for each in found):
            said.append(
                _("Letters are tested against each other, while the points are against the plain run.")
            )
    elif len(results) > 1:
        said = [f"nothing found, at {_figures(ranked[0])} for {ranked[0].model}, which comes closest."]
    else:
        said = [_("nothing found, at {figures}.", figures=_figures(ranked[0]))]
    measured = {each.model for each in results}
    if others := [model for model in models if model not in measured]:
        said.append(f"It is not measured for {listed(others)}.")
    return " ".join(said) + (_ranking(results) if probe == "format" and len(results) > 1 else "")


def _size(result: ProbeResult) -> float:
    value = result.change or 0
    return {"choices-only": value, "paraphrase": -value, "cutoff": -value}.get(result.probe, abs(value))


def _figures(result: ProbeResult) -> str:
    figures = change(result, detail(result))
    if result.probe == "choices-only":
        return _("{accuracy:.1%}, or {points}", accuracy=result.accuracy, points=figures)
    return figures


def _ranking(results: Sequence[ProbeResult]) -> str:
    passes = [(result.model, each) for result in results for each in result.overtakes]
    if not passes:
        return " The ranking does not change."
    model, first = max(passes, key=lambda each: each[1].beyond_noise)
    noise = "beyond noise" if first.beyond_noise else "though only within noise"
    return f" The ranking changes, {noise}: {model} passes {first.model} with “{first.form}”."
