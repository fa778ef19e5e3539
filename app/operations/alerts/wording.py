"""How alerts read, in the console and in a chat, and which of them a webhook is told of."""

from app.integrity import INTEGRITY_WORDING
from app.notices import Notice, Wording

_LAST_ERROR = "The last error was of the kind “{kind}”."
ALERT_WORDING = Wording(
    {
        **INTEGRITY_WORDING.sentences,
        "jobs_stopped": (
            "The periodic jobs are not running, so the leaderboard and these figures stand still. "
            "If the arena has only just started, reload in a moment. "
            "Otherwise start `arena worker`, or serve without --no-jobs."
        ),
        "job_failed": "The last run of the job “{job}” failed.",
        "no_battle": "No battle can start: it takes two models that can answer.",
        "cannot_answer": "{models:list} cannot answer. {cause}",
        "key_missing": "The worker's environment has no usable key for it.",
        "no_provider": "The provider of {models:list}, {provider}, has left the config file.",
        "key_refused": "The provider of {models:list} refuses its key.",
        "resting": "{models:list} is resting after {failures:count failure} in a row. " + _LAST_ERROR,
        "rested": "{models:list} has not answered since {failures:count failure} in a row. " + _LAST_ERROR,
        "other_id": (
            "{models:list} now answers as {id}, not {before}. Its provider may have changed the model."
        ),
        "undelivered": (
            "The alerts' webhook has {messages:count message} waiting, because {cause:notice}. "
            "The arena keeps trying, and `arena doctor --test-alert` sends a test."
        ),
        "no_address": "the environment variable {variable} holds no http or https address",
        "test": "This is a test from `arena doctor`. Nothing is wrong.",
        # The end of each topic.
        "outage_over": "{models:list} answers again, or an admin has paused, retired or resumed it.",
        "arena_cap_over": "The arena is well within its daily cap again.",
        "model_cap_over": "{models:list} is well within its daily cap again, or is out of battles.",
        "job_over": "The job “{job}” runs again.",
        "battles_over": "Battles can start again.",
        "suspect_over": "The audit no longer points to {models:list}.",
        "counting_over": "The share of votes that count no longer stands out.",
    }
)
# The codes that a webhook is told of, by topic. A change of code within a topic is not a new alert.
_TOPICS = {
    "outage": ("cannot_answer", "key_refused", "resting", "rested"),
    "arena_cap": ("arena_cap_near", "arena_cap_reached"),
    "model_cap": ("model_cap_near", "model_cap_reached"),
    "job": ("job_failed",),
    "battles": ("no_battle",),
    "suspect": ("newcomers_higher", "newcomers_lower", "shift", "shift_by_many"),
    "counting": ("none_count", "few_count", "fewer_count"),
}
_TOPIC_OF = {code: topic for topic, codes in _TOPICS.items() for code in codes}


def topic_of(notice: Notice) -> str | None:
    """Such as "outage Birch 9B". None for what only the console shows."""
    if (topic := _TOPIC_OF.get(notice.code)) is None:
        return None
    return " ".join([topic, *notice.params.get("models", ()), notice.params.get("job", "")]).strip()


def end_of(notice: Notice) -> Notice:
    return Notice(f"{_TOPIC_OF[notice.code]}_over", notice.params)
