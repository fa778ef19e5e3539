"""The ledger's rules on repeats. They run as a live, blind vote is stored, and judge that vote alone."""

from datetime import timedelta

from sqlalchemy import bindparam, case, distinct, func, select, true
from sqlalchemy.orm import Session

from app.battles.opening import prompt_hash
from app.context import Arena
from app.db import now
from app.texts import Battle

_WEEK = timedelta(days=7)
# Only so many of a prompt's latest votes are read for each voter allowed, so a viral prompt costs no more.
_LOOK_BACK = 3

_battles = Battle.__table__.c
_earlier = (
    _battles.prompt_hash == bindparam("prompt"),
    _battles.blind,
    _battles.vote_id.is_not(None),
    _battles.id != bindparam("battle"),
)
_same_pair = ((_battles.version_a_id == bindparam("a")) & (_battles.version_b_id == bindparam("b"))) | (
    (_battles.version_a_id == bindparam("b")) & (_battles.version_b_id == bindparam("a"))
)
_own = (
    select(func.count(case((_same_pair, 1))).label("repeats"), func.count().label("votes"))
    .where(*_earlier, _battles.voter_id == bindparam("voter"))
    .subquery()
)
_latest = (
    select(_battles.voter_id)
    .where(*_earlier, _battles.created_at > bindparam("since"))
    .order_by(_battles.created_at.desc())
    .limit(bindparam("look_back"))
    .subquery()
)
_others = (
    select(func.count(distinct(_latest.c.voter_id)).label("voters"))
    .where(_latest.c.voter_id != bindparam("voter"))
    .subquery()
)
_USES = select(_own.c.repeats, _own.c.votes, _others.c.voters).join_from(_own, _others, true())


def example_of(arena: Arena, battle: Battle) -> str | None:
    """The site's example prompt that a battle began with, in any language."""
    given = arena.config.site.example_prompts
    listed = [text for texts in given.values() for text in texts] if isinstance(given, dict) else given
    examples = {language.message(text) for language in arena.languages.offered.values() for text in listed}
    return next((text for text in examples if prompt_hash(arena, text) == battle.prompt_hash), None)


def repeat_reason(arena: Arena, session: Session, battle: Battle) -> str | None:
    """Why the vote on this battle is left out, if it is."""
    if example_of(arena, battle) is not None:
        return None
    settings = arena.config.integrity
    values = {
        "prompt": battle.prompt_hash,
        "battle": battle.id,
        "voter": battle.voter_id,
        "a": battle.version_a_id,
        "b": battle.version_b_id,
        "since": now() - _WEEK,
        "look_back": _LOOK_BACK * settings.prompt_voters_per_week,
    }
    repeats, own_votes, other_voters = session.connection().execute(_USES, values).one()
    if repeats:
        return "repeat"
    # Others count as one each, so that nobody can use up a prompt for everyone.
    if own_votes >= settings.prompt_votes_per_voter or other_voters >= settings.prompt_voters_per_week:
        return "overused_prompt"
    return None
