"""The sentences for what scoring a study can report, with those of the checks."""

from app.formats import FileWording
from app.languages import N_
from app.score_files import SCORE_WORDING
from app.studies.wording import STUDY_WORDING

_OWN = {
    "never_scored": "{study} has not been scored yet. Score it with {control[score]}.",
    "unchecked": "Not checked yet, and so not in the scores: {answers:count answer}. Score the study again.",
    "unjudged": "Left out until a judge has checked them against their rubrics: {answers:count answer}. "
    "Choose one with {control[judge]}.",
    "findings_failed": "Left out, since the judge gave no finding on one of their criteria: "
    "{answers:count answer}. Ask again with {control[retry-failed]}, or choose a more capable judge.",
    "grades_itself": "The judge of the rubrics is also an entrant, and may favour its own answers.",
    "grader_without_images": "The prompt {prompt_id:quote} has an image, which {models[0]} cannot see. "
    "Choose a judge that takes images.",
    "no_rubrics": "No prompt of {study} is checked by a rubric, so a judge has nothing to grade. A prompt "
    "that has a key too needs {control[check]} set to rubric.",
    "too_many_criteria": "The rubric of the prompt {prompt_id:quote} has {criteria:,} lines, each of which "
    "is a criterion. A judge takes {limit}. Drop that prompt's key, or shorten its rubric in a new study.",
    "keys_changed": N_("Admins have changed keys of this set: {corrected:,} corrected, {dropped:,} dropped."),
    "k_left_out": "pass@{k} is left out, since an entrant has fewer samples than that.",
    "nothing_to_probe": "{study} has no answers yet, and probes are compared with those. Get them with "
    "{control[resume]}.",
    "probe_needs_models": "{probes:list} cannot be run: the study has only uploaded answers.",
    "probe_needs_prompts": "{probes:list} cannot be run: no prompt is a single question that a key checks.",
    "probe_needs_options": "{probes:list} cannot be run: no prompt has options that allow it.",
    "probe_needs_paraphrases": "paraphrase cannot be run: no prompt has one. Give the prompts a `paraphrase` "
    "column, or name a model to write them with {control[paraphraser]}.",
    "probe_needs_dates": "cutoff cannot be run: no prompt has a date in a `published` column.",
    "probe_needs_cutoffs": "cutoff cannot be run: no model has the setting `training_cutoff`.",
    "probe_needs_both_sides": "cutoff cannot be run: no model has prompts on both sides of its cutoff.",
    "cutoff_leaves_out": "cutoff leaves out {models:list}, for having no `training_cutoff` with prompts on "
    "both sides of it.",
    "unread_dates": "cutoff leaves out {prompts:count prompt} whose date cannot be read, such as the prompt "
    "{prompt_id:quote}. Write dates like 2024-06-30.",
    "not_probed": "Not asked again, for having a rubric, several turns, or options that are not checked as a "
    "choice: {prompts:count prompt}.",
    "shots_not_varied": "format does not vary the shots, since the study has no solved examples. Give some "
    "with {control[examples]}.",
    "too_many_probes": "These probes would take over {limit:,} answers. Ask fewer prompts again with "
    "{control[probe-sample]}, or run fewer probes at a time.",
    "probes_unfinished": "The probes lack {answers:count answer}, which their figures leave out. Run them "
    "again for the rest.",
    "not_reworded": "The paraphrase probe leaves out {prompts:count prompt} that the model failed to reword.",
    "no_answers_yet": "{study} has no answers to its keyed prompts yet, so there is nothing to score.",
    "scoring_at_work": "{study} is being scored. Wait until that has ended.",
    "no_such_prompt": "The study has no prompt with the id {prompt_id:quote}.",
    "empty_key": "The new key is empty. Give one, or drop the prompt.",
    "too_long": "A key or a note may have {limit:,} characters. Shorten it.",
    "not_correctable": "The prompt {prompt_id:quote} is checked by its {check}, and has no key to correct. "
    "It can be dropped.",
    "not_a_letter": "{value:quote} names no option of the prompt {prompt_id:quote}. Give the right "
    "one's letter.",
    "key_unchanged": "The key of the prompt {prompt_id:quote} is the file's own, so there is nothing to "
    "undo.",
}
_CONTROLS = {"score": "the Scores tab", "check": "Check", "key-as": "“Keys name options by”", "k": "k"} | {
    "resume": "“Get the answers”",
    "paraphraser": "“Reword with”",
    "examples": "`arena study probe --examples`",
    "probe-sample": "“Prompts”",
    "judge": "“Grade the rubrics”, under Scores",
    "retry-failed": "“Retry those that failed”",
}

STUDY_SCORE_WORDING = FileWording(
    {**STUDY_WORDING.sentences, **SCORE_WORDING.sentences, **_OWN},
    {**STUDY_WORDING.controls, **SCORE_WORDING.controls, **_CONTROLS},
)
