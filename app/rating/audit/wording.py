"""What an audit finds, in plain words."""

from app.languages import N_
from app.notices import Wording

_SIDE = "in {chosen:,} of {votes:,} votes with a winner, where about {expected:,} would be usual."
_MODEL = (
    "{models:list}: it won {won:,} of its {votes:,} battles with a winner, where the others' votes predict "
    "about {expected:,}."
)
_SHIFT = (
    "where its earlier results predict {usual_share:.0%}. The model may have changed, or votes may be rigged."
)
AUDIT_WORDING = Wording(
    {
        "keeps_left": f"Chose the left answer (A) {_SIDE}",
        "keeps_right": f"Chose the right answer (B) {_SIDE}",
        "favours": f"Favours {_MODEL}",
        "opposes": f"Opposes {_MODEL}",
        "hasty": (
            "Votes faster than the answers can be read: {hasty:,} of {votes:,} votes came too soon after "
            "the one before, where up to {usual:.0%} would be usual."
        ),
        "shift": "{models:list} won {share:.0%} of its last {votes:,} votes, " + _SHIFT,
        "shift_by_many": "{models:list} won {share:.0%} of its last {votes:,} votes by {voters:,} voters, "
        + _SHIFT,
        "newcomers_higher": N_(
            "Newcomers rate {models:list} higher than regulars do. It won {share:.0%} of {votes:count vote} "
            "by voters who cast only one or two, where the other votes predict {usual_share:.0%}."
        ),
        "newcomers_lower": N_(
            "Newcomers rate {models:list} lower than regulars do. It won {share:.0%} of {votes:count vote} "
            "by voters who cast only one or two, where the other votes predict {usual_share:.0%}."
        ),
        "no_voter_named": "No vote names its voter, so no voter can be flagged. Add a column named voter.",
        "small_crowd": "The other voters are too few to say what is ordinary, so take the flags as hints.",
    }
)
