"""Finds the battles that hold some words, and keeps the turns' index up to date."""

import time
from datetime import timedelta
from itertools import takewhile

from sqlalchemy import ColumnElement, func, or_, select, true, union_all
from sqlalchemy.orm import Session

from app.context import Arena
from app.db import bulk, now, search_index
from app.texts.tables import Battle, Turn

# By then a stopped turn's process has stored what it showed, and every turn with a lower id is committed.
SETTLES_AFTER = timedelta(minutes=10)
_TEXTS = (Turn.prompt, Turn.answer_a, Turn.answer_b)
_TURNS_A_STEP = 50
_SECONDS_A_RUN = 15


def holds(words: str) -> ColumnElement[bool]:
    """For a battle: the words stand in a prompt, an answer or the comment, whatever their case."""
    in_turn = or_(*(text.icontains(words, autoescape=True) for text in _TEXTS))
    # Not EXISTS, which Postgres may answer by reading all turns.
    turns = select(func.count()).where(Turn.battle_id == Battle.id, in_turn).correlate(Battle)
    return _in_comment(words) | (turns.scalar_subquery() > 0)


def may_hold(session: Session, words: str) -> ColumnElement[bool]:
    """True of every battle that `holds` the words, and of few others. It reads no turn's text."""
    terms = search_index.terms_of(words)
    if not len(terms):
        return true()
    bulk.plan_by_index(session)
    indexed = search_index.holding(session, terms).cte().prefix_with("MATERIALIZED", dialect="postgresql")
    return Battle.id.in_(
        union_all(
            select(Turn.battle_id).where(Turn.id.in_(select(indexed))),
            select(Turn.battle_id).where(Turn.id > search_index.last_indexed(session)),
            select(Battle.id).where(_in_comment(words)).correlate(None),
        )
    )


def index_turns(arena: Arena) -> None:
    """The job. It goes in the order of the ids, so that one number says how far it has come."""
    ends = time.monotonic() + _SECONDS_A_RUN
    while time.monotonic() < ends:
        with bulk.step(arena.db) as session:
            if not (texts := _next_texts(session)):
                return
            search_index.add(session, texts)


def _next_texts(session: Session) -> dict[int, str]:
    ended_at = func.coalesce(Turn.finished_at, Turn.created_at)
    is_settled = (Turn.status != "answering") & (ended_at < now() - SETTLES_AFTER)
    coming = select(Turn.id, is_settled).where(Turn.id > search_index.last_indexed(session)).order_by(Turn.id)
    ids = [
        row.id for row in takewhile(lambda row: row[1], session.execute(coming.limit(_TURNS_A_STEP)).all())
    ]
    # An erasure waits for this lock, and then finds the turn in the index. One that came first ends the step.
    held = select(Turn.id, *_TEXTS).with_for_update(read=True, key_share=True, skip_locked=True)
    texts = {id_: "\n".join(parts) for id_, *parts in session.execute(held.where(Turn.id.in_(ids)))}
    return {id_: texts[id_] for id_ in takewhile(texts.__contains__, ids)}


def _in_comment(words: str) -> ColumnElement[bool]:
    return Battle.comment.is_not(None) & Battle.comment.icontains(words, autoescape=True)
