"""The vote, and what a voter may add to it."""

import hashlib
import uuid
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.battles.records import models_of, own_battle, turns_of
from app.battles.repeated_prompts import example_of, repeat_reason
from app.battles.repeats import require_latest, version_of
from app.context import Arena
from app.db import now
from app.errors import Conflict, UserError
from app.languages import N_, _, ngettext
from app.text import prompt_digest, storable
from app.texts import Battle
from app.vocabulary import OUTCOMES, Winner
from app.voters import Visitor
from app.votes import LIVE_SOURCE_ID, Exclusion, Vote, told_reason

TAGS = {
    # Translators: this and the next eight are reasons that a voter can tick after a vote.
    "correct": N_("More correct"),
    "complete": N_("More complete"),
    "clear": N_("Clearer"),
    "concise": N_("More concise"),
    "instructions": N_("Followed the instructions"),
    "creative": N_("More creative"),
    "tone": N_("Better tone"),
    "mistakes": N_("Made mistakes"),
    "refused": N_("Refused to answer"),
}
MAX_COMMENT_CHARACTERS = 2000


class VoteReceipt(BaseModel):
    model_a: str
    model_b: str
    winner: Winner
    excluded_reason: str | None = Field(description="Why this vote is left out of the boards, if it is.")


def cast_vote(
    arena: Arena, visitor: Visitor, battle_id: str, winner: Winner, last_turn: int | None
) -> VoteReceipt:
    """Returns after the commit. The same vote again changes nothing, and gets the same receipt."""
    with arena.db.write() as session:
        battle = own_battle(session, visitor, battle_id, lock=True)
        if battle.vote_id is None:
            # A vote covers every turn, so its voter must have seen them all.
            require_latest(turns_of(session, battle_id, attachments=False), last_turn, "vote")
            reason = _store(arena, session, battle, winner)
        else:
            vote = session.get_one(Vote, battle.vote_id)
            if OUTCOMES[vote.outcome] != winner:
                raise Conflict(
                    _("You have already voted on this battle, and a vote is final."), code="already_voted"
                )
            reason = excluded_reason(session, vote)
        a, b = models_of(session, battle)
    return VoteReceipt(model_a=a.name, model_b=b.name, winner=winner, excluded_reason=reason)


def excluded_reason(session: Session, vote: Vote) -> str | None:
    """Why this one vote is left out. Whether its voter is flagged is not for the voter to learn."""
    return session.scalar(select(told_reason()).where(Vote.id == vote.id))


def feedback_version(battle: Battle) -> str:
    return version_of(battle.tags, battle.comment)


def give_feedback(
    arena: Arena, visitor: Visitor, battle_id: str, tags: Sequence[str], comment: str, version: str | None
) -> str:
    """Replaces any that the voter gave before, if that still has `version`. Returns the new version."""
    comment = storable(comment).replace("\r\n", "\n").strip()
    if unknown := [tag for tag in tags if tag not in TAGS]:
        raise UserError(
            _("{tag!r} is not a tag. The tags are: {tags}.", tag=unknown[0][:50], tags=", ".join(TAGS))
        )
    if len(comment) > MAX_COMMENT_CHARACTERS:
        raise UserError(
            ngettext(
                "The comment has {n:,} character; the limit is {limit:,}.",
                "The comment has {n:,} characters; the limit is {limit:,}.",
                len(comment),
                limit=MAX_COMMENT_CHARACTERS,
            )
        )
    with arena.db.write() as session:
        battle = own_battle(session, visitor, battle_id, lock=True)
        if battle.status != "voted":
            raise Conflict(_("Vote first: tags and a comment give the reasons for a vote."), code="not_voted")
        if battle.erased_at is not None:
            raise Conflict(_("This battle's texts have been erased, so it takes no more."), code="erased")
        given = [tag for tag in TAGS if tag in tags], comment or None
        if given != (battle.tags, battle.comment) and version not in (None, feedback_version(battle)):
            raise Conflict(_changed_meanwhile(battle), code="stale")
        battle.tags, battle.comment = given
        return feedback_version(battle)


def _changed_meanwhile(battle: Battle) -> str:
    saved = [_(TAGS[tag]) for tag in battle.tags]
    if battle.comment:
        saved.append(_("“{comment}”", comment=battle.comment))
    if not saved:
        return _(
            "Your reasons were changed since this page was loaded. Save again to replace them. "
            "They are: none."
        )
    return _(
        "Your reasons were changed since this page was loaded. Save again to replace them. "
        "They are: {reasons}.",
        reasons=", ".join(saved),
    )


def _store(arena: Arena, session: Session, battle: Battle, winner: Winner) -> str | None:
    if battle.status == "answering":
        raise Conflict(_("The models are still answering. Vote when both have finished."), code="answering")
    if battle.status != "ready":
        raise Conflict(_("This battle has no completed answers, so it cannot be voted on."), code="failed")
    vote = Vote(
        # One battle has one key, and keys are unique: the database itself allows one vote a battle.
        key=uuid.UUID(bytes=hashlib.sha256(f"battle:{battle.id}".encode()).digest()[:16]),
        source_id=LIVE_SOURCE_ID,
        version_a_id=battle.version_a_id,
        version_b_id=battle.version_b_id,
        outcome=OUTCOMES.index(winner),
        voter_id=battle.voter_id,
        created_at=now(),
        blind=battle.blind,
        tossed=battle.blind,
        pairing_probability=battle.pairing_probability,
        # The examples are the only prompts that any number of voters may share, so intervals must know them.
        prompt_id=prompt_digest(example_of(arena, battle) or ""),
        turn=battle.completed_turns,
        category=battle.category,
        language=battle.language,
        **battle.style_counts,
    )
    session.add(vote)
    session.flush()
    battle.status, battle.vote_id, battle.skipped_at = "voted", vote.id, None
    if not battle.blind:
        return "not_blind"
    reason = "named_itself" if battle.named_itself else repeat_reason(arena, session, battle)
    if reason:
        session.add(Exclusion(vote_id=vote.id, reason=reason))
    return reason
