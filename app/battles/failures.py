"""What a voter is told when a turn does not complete. None of it depends on which side was at fault."""

from app.languages import N_

MESSAGES = {
    "unavailable": N_("The models could not both answer this time. That counts against neither of them."),
    "prompt_too_long": N_("This conversation is too long for one of the models. Try a shorter prompt."),
    "prompt_filtered": N_("One of the models' providers declined this prompt. Try other words."),
    "reasoning_shown": N_(
        "One model's reasoning showed in its answer, so this turn would not be a fair one."
    ),
    "interrupted": N_("The arena was interrupted while the models answered."),
    "stopped": N_("You stopped these answers."),
}
