"""Turns a request into a voter."""

import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.auth import RateLimit, client_address, identify_voter, network_of, spend
from app.context import Arena
from app.db import insert
from app.voters.tables import Voter
from app.web import get_arena


@dataclass(frozen=True)
class Visitor:
    """Whoever sent a request. They get a `Voter` row only when there is something to store."""

    credential: str
    address: str


async def get_visitor(request: Request) -> Visitor:
    arena = get_arena(request)
    identity = await identify_voter(request)
    return Visitor(arena.lasting_hash("credential", identity), client_address(request))


VisitorDep = Annotated[Visitor, Depends(get_visitor)]


def pseudonym(arena: Arena, name: str) -> str:
    return "v_" + arena.lasting_hash("voter", name)[:20]


def find_voter(session: Session, visitor: Visitor, *, lock: bool = False) -> Voter | None:
    """With `lock`, nobody else changes the voter or gives them a battle until this transaction ends."""
    query = select(Voter).where(Voter.credential == visitor.credential)
    return session.scalar(query.with_for_update() if lock else query)


def admit_new_voter(arena: Arena, visitor: Visitor) -> None:
    """Call it before a write that may store a voter, where no other limit applies. Opens a transaction."""
    if not (limits := arena.config.limits).enabled:
        return
    with arena.db.read() as session:
        if find_voter(session, visitor):
            return
    network = network_of(visitor.address)
    spend(
        arena,
        (RateLimit("address-voters", limits.address_prompts_per_minute, 60), network),
        (RateLimit("address-voters", limits.address_prompts_per_hour, 3600), network),
    )


def ensure_voter(arena: Arena, session: Session, visitor: Visitor) -> Voter:
    if voter := find_voter(session, visitor):
        return voter
    fresh = insert(session, Voter).values(
        credential=visitor.credential, pseudonym=pseudonym(arena, secrets.token_hex(16))
    )
    session.execute(fresh.on_conflict_do_nothing())
    return session.scalars(select(Voter).where(Voter.credential == visitor.credential)).one()
