"""Finds a visitor's battle, its turns and its models."""

import re

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, selectinload

from app.catalog import PublicModel, public_models
from app.errors import Forbidden, NotFound
from app.languages import _
from app.texts import Battle, Turn
from app.voters import Visitor, Voter

_ID = re.compile(r"[0-9a-f]{32}")
_WITH_OWNER = (
    select(Battle, Voter.credential)
    .join(Voter, Voter.id == Battle.voter_id)
    .where(Battle.id == bindparam("id"))
)
# The voter's row is locked too, so that of two simultaneous votes the second sees the first as a repeat.
# It comes first, as in erasure.
_LOCKED = _WITH_OWNER.with_for_update(of=[Voter, Battle], key_share=True)
_TURNS = select(Turn).where(Turn.battle_id == bindparam("id")).order_by(Turn.number)
_TURNS_WITH_FILES = _TURNS.options(selectinload(Turn.attachments))


def own_battle(session: Session, visitor: Visitor, battle_id: str, *, lock: bool = False) -> Battle:
    """With `lock`, nobody else changes the battle until this transaction ends."""
    query = _LOCKED if lock else _WITH_OWNER
    found = session.execute(query, {"id": battle_id}).first() if _ID.fullmatch(battle_id) else None
    if found is None:
        raise NotFound(_("There is no such battle."), code="unknown_battle")
    battle, credential = found
    if credential != visitor.credential:
        raise Forbidden(
            _("This battle belongs to another voter. A voter is known by their cookie."),
            code="not_your_battle",
        )
    return battle


def turns_of(session: Session, battle_id: str, *, attachments: bool = True) -> list[Turn]:
    return list(session.scalars(_TURNS_WITH_FILES if attachments else _TURNS, {"id": battle_id}))


def models_of(session: Session, battle: Battle) -> list[PublicModel]:
    public = public_models(session, [battle.version_a_id, battle.version_b_id])
    return [public[battle.version_a_id], public[battle.version_b_id]]
