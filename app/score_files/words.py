"""A score card in words, which the terminal and the pages share."""

import json
from dataclasses import asdict

from app.languages import N_, _, local, translated
from app.notices import Notice, Wording, counted, labelled, listed, with_commas, with_range, with_semicolons
from app.score_files.comparison import ComparedPart, ScoreComparison
from app.score_files.probe_words import NAMES, summary
from app.score_files.wording import SCORE_WORDING
from app.scoring import PROBES_BY_QUESTION, RubricJudge, ScoreCard, SuspectKey

INTERVALS = N_(
    "Accuracy is the mean over prompts of the share of right samples, and its 95% interval resamples "
    "prompts. An answer that cannot be read is wrong. A failed call is not counted."
)
QUESTIONS = {
    "seen_in_training": N_("Were the questions seen in training?"),
    "moves_with_format": N_("How far does the format move it?"),
    "options_alone": N_("What would the options alone score?"),
}
RESULTS = {"worse": "Worse", "not_shown_worse": "Not shown to be worse", "too_few_prompts": "Too few prompts"}
_CHOSEN_BY = Wording(
    {
        # Translators: {check} is the name of a way to mark answers, such as "choice".
        "check_column": N_("{check} on {prompts:count prompt}, chosen by the check column"),
        "option": N_("{check} on {prompts:count prompt}, chosen on request"),
        "columns": N_("{check} on {prompts:count prompt}, chosen by the prompts' columns"),
    }
)
_AGREEMENT = Wording(
    {
        "plain": N_(
            "On a sample of {answers:count answer}, it agrees with admins' grades on {share} of the criteria."
        ),
        "kappa": N_(
            "On a sample of {answers:count answer}, it agrees with admins' grades on {share} of the "
            "criteria, with a kappa of {kappa:.2f}."
        ),
    }
)
# Stands for a parameter that the public may not see.
NOT_SHOWN = N_("not shown")
_READ = {"reply": N_("from the reply"), "likelihood": N_("the likeliest option")}


def percent(value: float | None, lower: float | None = None, upper: float | None = None) -> str:
    if value is None:
        return "no answers"
    if lower is None or upper is None:
        return local(value, ".1%")
    return with_range(*(local(each, ".1%") for each in (value, lower, upper)))


def points(value: float, lower: float, upper: float) -> str:
    return f"{100 * value:+.1f} points ({100 * lower:+.1f} to {100 * upper:+.1f})"


def place(rank: int | None, accuracy: float | None) -> str:
    return percent(accuracy) if rank is None else f"{percent(accuracy)}, rank {rank}"


def description(card: ScoreCard) -> str:
    return f"{how_checked(card)} {INTERVALS}"


def how_checked(card: ScoreCard) -> str:
    if not card.checks:
        by = card.method.scored_by
        return (
            _("Scored elsewhere, by {scorers}.", scorers=listed(by))
            if by
            else _("No prompt is left with a key.")
        )
    checks = with_semicolons(_CHOSEN_BY.say(Notice(each.chosen_by, asdict(each))) for each in card.checks)
    said = _("Checks: {checks}.", checks=checks)
    return f"{said} {who_graded(card.method.judge)}" if card.model_labelled else said


def who_graded(judge: RubricJudge | None) -> str:
    if judge is None:
        return _("Scores by rubric are model-labelled, and no judge has graded them yet.")
    said = [_("Scores by rubric are model-labelled, by {model}.", model=judge.model)]
    if (found := judge.agreement) is None:
        return " ".join([*said, _("That judge is unchecked: no admin has graded a sample.")])
    values = asdict(found) | {"share": percent(found.agreement, found.lower, found.upper)}
    said.append(_AGREEMENT.say(Notice("plain" if found.kappa is None else "kappa", values)))
    if found.revised:
        said.append(_("Grades that were changed afterwards: {grades:,}.", grades=found.revised))
    if not found.enough:
        said.append(_("That sample is too small, so the judge is unchecked."))
    return " ".join(said)


def four_questions(card: ScoreCard) -> list[tuple[str, str]]:
    """The questions are keys in the API, so they stay English until a page shows them."""
    models = [score.model for score in card.scores]
    found = {each.probe for each in card.probes if each.found}
    answers = {
        question: " ".join(
            labelled(_(NAMES[probe]), summary([each for each in card.probes if each.probe == probe], models))
            for probe in sorted(probes, key=lambda probe: probe not in found)
        )
        if any(each.probe in probes for each in card.probes)
        else _("Not measured.")
        for question, probes in PROBES_BY_QUESTION.items()
    }
    if card.best_guess is not None:
        guess = _("Always giving the commonest right letter scores {share:.1%}.", share=card.best_guess)
        answers["options_alone"] += f" {guess}"
    return [
        (N_("How was it measured?"), how_checked(card)),
        *((QUESTIONS[at], said) for at, said in answers.items()),
    ]


def method_facts(card: ScoreCard) -> list[tuple[str, str]]:
    method = card.method
    sampling = {
        model: with_commas(f"{name} {_parameter(value)}" for name, value in parameters.items())
        if parameters
        else _("the defaults")
        for model, parameters in method.sampling.items()
    }
    alike = len(set(sampling.values())) == 1 and len(sampling) == len(card.scores)
    facts = {
        N_("Template"): method.template,
        # Translators: how many solved examples come before each question.
        N_("Shots"): None if method.shots is None else str(method.shots),
        # Translators: how the answer was read: "from the reply", or "the likeliest option".
        N_("Answer read"): translated(_READ.get(method.read or "", "")),
        N_("Sampling"): next(iter(sampling.values()))
        if alike
        else "; ".join(map(": ".join, sampling.items())),
        N_("Checksum of the set"): method.checksum,
    }
    return [(name, value or _("not known")) for name, value in facts.items()]


def _parameter(value: object) -> str:
    return f'"{_(NOT_SHOWN)}"' if value == NOT_SHOWN else json.dumps(value)


def suspicion(suspect: SuspectKey) -> str:
    return SCORE_WORDING.say(Notice(suspect.reason, asdict(suspect)))


def difference(part: ComparedPart) -> str:
    return points(part.difference, part.lower, part.upper)


def conclusion(comparison: ScoreComparison) -> str:
    overall, new, old = comparison.overall, comparison.candidate, comparison.baseline
    if overall.result == "worse":
        finding = f"{new} scores worse than {old}"
    elif comparison.worse_in:
        finding = (
            f"{new} scores worse than {old} in {listed(part.category or '' for part in comparison.worse_in)}"
        )
    elif overall.result == "too_few_prompts":
        finding = f"There are too few prompts to tell whether {new} scores worse than {old}"
    else:
        finding = f"{new} is not shown to score worse than {old}"
    return (
        f"{finding}. On {counted(overall.prompts, 'shared prompt')}, the difference is {difference(overall)}."
    )
