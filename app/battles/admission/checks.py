"""The checks that a turn must pass, in their order."""

import math
from datetime import timedelta

from fastapi.concurrency import run_in_threadpool
from sqlalchemy import func, literal_column, select
from sqlalchemy.orm import Session

from app.auth import RateLimit, in_words, network_of, spend
from app.battles.admission.budget import admit_to_budget
from app.battles.admission.moderation import moderate
from app.battles.admission.proof import redeem_proof
from app.context import Arena
from app.db import now, take_turns
from app.errors import TooMany, Unavailable
from app.integrity import record_incident
from app.languages import N_, _, ngettext
from app.notices import Notice
from app.providers import Message
from app.texts import Battle, Turn
from app.voters import Visitor, Voter, require_terms

_HOUR = timedelta(hours=1)
_OWN_PACE = N_("You are sending prompts faster than this arena allows. Please try again in {wait}.")
_NETWORK_PACE = N_("A great many prompts are coming from your network. Please try again in {wait}.")
# Written out, since neither database uses a partial index for a bound value.
_ANSWERING = select(func.count()).select_from(Turn).where(Turn.status == literal_column("'answering'"))


async def admit(
    arena: Arena, visitor: Visitor, prompt: Message, *, battle: Battle | None = None, proof: str | None = None
) -> None:
    """Refuses with a `UserError`: a new battle, or in `battle` a follow-up or a retry."""
    await run_in_threadpool(_check_limits, arena, visitor, battle, proof)
    await moderate(arena, prompt)  # last, so that the limits guard the endpoint too


def make_room(arena: Arena, session: Session) -> None:
    """Refuse a turn whose two answers would exceed the cap. Call it in the transaction that stores it."""
    limits = arena.config.limits
    if not limits.caps_answers:
        return
    take_turns(session, "answers-in-flight")
    free = limits.answers_in_flight // 2 - session.scalars(_ANSWERING).one()
    if free <= 0:
        raise Unavailable(
            _("The arena is very busy just now. Please try again in a few seconds."),
            code="busy",
            retry_after=5,
        )
    if free == 1:  # noted by the last turn that fits, as a refusal stores nothing
        record_incident(session, Notice("answers_in_flight", {"cap": limits.answers_in_flight}))


def _check_limits(arena: Arena, visitor: Visitor, battle: Battle | None, proof: str | None) -> None:
    require_terms(arena, visitor)
    limits = arena.config.limits
    with arena.db.read() as session:
        admit_to_budget(arena, session, battle)
        # A retry with no completed turn draws a new pair, just as a new battle does.
        if limits.enabled and (battle is None or not battle.completed_turns):
            _check_skips(session, visitor, limits.voter_skips_per_hour)
    if arena.config.integrity.proof_of_work and battle is None:
        redeem_proof(arena, proof)
    if limits.enabled:
        network = network_of(visitor.address)
        spend(
            arena,
            (RateLimit("voter", limits.voter_prompts_per_minute, 60, _OWN_PACE), visitor.credential),
            (RateLimit("voter", limits.voter_prompts_per_hour, 3600, _OWN_PACE), visitor.credential),
            (RateLimit("address", limits.address_prompts_per_minute, 60, _NETWORK_PACE), network),
            (RateLimit("address", limits.address_prompts_per_hour, 3600, _NETWORK_PACE), network),
        )


def _check_skips(session: Session, visitor: Visitor, allowed: int) -> None:
    """A skip is a pair that the voter saw and left, by the button, by walking away or by stopping it."""
    turns = session.execute(
        select(Turn.battle_id, Turn.status, Turn.created_at, Battle.vote_id)
        .join(Battle, Battle.id == Turn.battle_id)
        .join(Voter, Voter.id == Battle.voter_id)
        .where(Voter.credential == visitor.credential, Battle.blind, Battle.created_at > now() - _HOUR)
        .where(Turn.status != "failed")
        .order_by(Turn.number)
    )
    skipped, settled = [], set()
    for battle_id, status, created_at, vote_id in turns:
        if battle_id not in settled:  # a battle keeps the pair of its first turn that is not stopped
            if status == "stopped" or vote_id is None:
                skipped.append(created_at)
            if status != "stopped":
                settled.add(battle_id)
    if len(skipped) >= allowed:
        wait = max(1, math.ceil((sorted(skipped)[-allowed] + _HOUR - now()).total_seconds()))
        raise TooMany(
            ngettext(
                "You have left {n:,} battle without a vote in the last hour. Vote on one of them under My"
                " battles, or try again in {wait}.",
                "You have left {n:,} battles without a vote in the last hour. Vote on one of them under "
                "My battles, or try again in {wait}.",
                len(skipped),
                wait=in_words(wait),
            ),
            code="too_many_skips",
            retry_after=wait,
        )
