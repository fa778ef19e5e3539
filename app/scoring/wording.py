"""The sentences for what scoring reports."""

from app.languages import N_
from app.notices import Wording

_PROMPT = "The prompt {prompt_id:quote}"
_OWN_SANDBOX = (
    "set `command` under [sandbox] in the config file to one that isolates Python, such as Docker's."
)

SCORING_WORDING = Wording(
    {
        # Warnings
        "too_easy": "This set is too easy to tell strong models apart: {models:list} got {accuracy:.0%} "
        "or more right. Add harder prompts.",
        "too_small": "This set is too small to tell {models:list} apart: on {prompts:count prompt}, their "
        "difference is known only to within {points:.1f} points.",
        "few_prompts": N_("This set is too small for a precise score: it has {prompts:count prompt}."),
        "unanswered": N_("{models[0]} has no answer to {prompts:count prompt}, which its score leaves out."),
        "many_unreadable": N_(
            "{share:.0%} of the answers of {models[0]} could not be read, and count as wrong. "
            "Look at a few: they may have been cut short."
        ),
        "short_of_samples": N_(
            "Failed calls left {models[0]} with under {k:count sample} on {prompts:count prompt}, "
            "which its pass@{k} leaves out."
        ),
        "keys_like_numbers": "Keys that may be numbers are compared as text, in {prompts:count prompt}, "
        "such as {value:quote} in the prompt {prompt_id:quote}. Write a number as in -1234.5.",
        "unkeyed": "Left out for having no key: {prompts:count prompt}.",
        "rubrics_left_out": "Left out, since only a study has a judge for a rubric: {prompts:count prompt}.",
        # Suspect keys
        "strongest_agree": "{models:list} agree on {answer:quote}, but the key is {key:quote}.",
        "duplicate": "It repeats the prompt {same_as:quote}.",
        "conflicting_duplicate": "It repeats the prompt {same_as:quote}, with another key.",
        # Keys
        "no_keys": "No prompt has a key to score against. Give the prompts a `reference` column, or "
        "`pattern`, `tests` or `rubric`.",
        "no_keys_for_check": "No prompt has what the check `{check}` needs. Choose another with "
        "{control[check]}.",
        "no_key_for_check": f"{_PROMPT} asks for the check `{{check}}`, but has no key for it.",
        "unknown_check": f"{_PROMPT} asks for the check {{value:quote}}. The checks are {{checks:list}}.",
        "ambiguous_key": f"{_PROMPT} has the key {{value:quote}}, which names different options when read as "
        "{styles:list}. Say which is meant with {control[key-as]}: index0 counts from 0, and index1 from 1.",
        "key_not_an_option": f"{_PROMPT} has the key {{value:quote}}, which names none of its options. "
        "Correct it, or check {control[key-as]}.",
        "too_many_options": f"{_PROMPT} has more than {{limit}} options, which is more than there are "
        f"letters.",
        "key_not_a_number": f"{_PROMPT} has the key {{value:quote}}, which is not a number or a formula. "
        "Correct it, or give that prompt the check `text`.",
        "needs_algebra": f"{_PROMPT} has a formula for its key, {{value:quote}}. Comparing formulas takes "
        "the extra `algebra`: `pip install '.[algebra]'`. Or give that prompt the check `text`.",
        "algebra_failed": "Formulas cannot be compared, since math-verify did not start: {reason}.",
        "missing_import": f"{_PROMPT} has tests that import {{value:quote}}, which fails in the sandbox, so "
        "no answer could pass. Do without it, or set `command` under [sandbox] in the config file to a "
        "Python that has it.",
        "bad_pattern": f"{_PROMPT} has a pattern that is not a regular expression: {{reason}}.",
        "slow_pattern": f"{_PROMPT} has a pattern that took over {{seconds}} seconds on one answer. "
        f"Simplify it.",
        "bad_tests": f"{_PROMPT} has tests that are not Python: {{reason}}.",
        "no_entry_point": f"{_PROMPT} has tests that define `check` and never call it. "
        "Name the function to test in an `entry_point` column.",
        "tests_assert_nothing": f"{_PROMPT} has tests that a wrong answer would pass, since no `assert` "
        "in them is run. Write `assert` lines, at the top level or in functions named `test...`.",
        "needs_judge": f"{_PROMPT} is checked by its rubric, which takes a judge. Score it in a study.",
        # pass@k
        "k_too_small": "pass@{k} has no meaning: k is at least 1.",
        "k_too_large": "pass@{k} needs {k} samples of each prompt, but {models[0]} has {samples} of the "
        "prompt {prompt_id:quote}. Lower {control[k]}, or take more samples.",
        # The sandbox
        "no_sandbox": "A model's code runs only in a sandbox, and there is none. Install bubblewrap "
        f"(`apt install bubblewrap`), or {_OWN_SANDBOX}",
        "sandbox_failed": "A model's code runs only in a sandbox, and {program} did not start one: {reason}. "
        f"Install bubblewrap 0.8 or later and allow user namespaces, or {_OWN_SANDBOX}",
        "sandbox_too_tight": "Even correct code fails in the sandbox. Raise the limits under [sandbox] "
        "in the config file.",
    },
    {"check": "the check option", "key-as": "the key_as option", "k": "k"},
)
