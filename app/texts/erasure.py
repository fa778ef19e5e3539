"""Erases the texts of battles: at a voter's wish, or once they are old."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.catalog import Call
from app.context import Arena
from app.db import now, search_index
from app.texts.attachments import UNUSED, delete_attachments
from app.texts.copies import withdraw_copies
from app.texts.tables import Attachment, Battle, Turn, TurnAttachment

_AT_ONCE = 200


def erase_texts(session: Session, battle_ids: Sequence[str]) -> None:
    """Remove every text, file and copy of these battles. One that has no vote can no longer get one."""
    attached: list[str] = []
    for start in range(0, len(battle_ids), _AT_ONCE):
        ids = battle_ids[start : start + _AT_ONCE]
        battles = update(Battle).where(Battle.id.in_(ids))
        session.execute(battles.values(comment=None, prompt_hash=None, erased_at=now()))
        session.execute(battles.where(Battle.status != "voted").values(status="failed"))
        withdraw_copies(session, Battle.id.in_(ids))
        attached += session.scalars(
            select(TurnAttachment.attachment_id).join(Turn).where(Turn.battle_id.in_(ids))
        )
        turns = session.scalars(delete(Turn).where(Turn.battle_id.in_(ids)).returning(Turn.id)).all()
        search_index.remove(session, turns)
        # A provider's error may quote the prompt.
        calls = update(Call).where(Call.purpose.in_(("battle", "judge")), Call.subject.in_(ids))
        session.execute(calls.values(error=None))
    for start in range(0, len(attached), _AT_ONCE):  # one that a later battle has too stays with that
        delete_attachments(session, UNUSED & Attachment.id.in_(attached[start : start + _AT_ONCE]))


def erase_battle_texts(arena: Arena, before: datetime) -> None:
    due = (
        select(Battle.id, Battle.created_at)
        .where(Battle.created_at < before, Battle.erased_at.is_(None), Battle.status != "answering")
        .order_by(Battle.created_at)
        .limit(_AT_ONCE)
    )
    query = due
    while True:
        # Found outside the transaction that erases: passing over those erased long ago must hold up no vote.
        with arena.db.read() as session:
            batch = session.execute(query).all()
        if not batch:
            return
        with arena.db.write() as session:
            erase_texts(session, [battle_id for battle_id, _ in batch])
        query = due.where(Battle.created_at >= batch[-1].created_at)
