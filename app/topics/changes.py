"""Every change to a vote's topics: by the model, and by admins, whose word wins."""

import re
import unicodedata
import uuid
from collections.abc import Collection, Iterable
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.auth import log_action
from app.context import Arena
from app.db import insert, now
from app.errors import Conflict, NotFound, UserError
from app.imports import OWN_ID_PREFIX
from app.notices import quoted
from app.providers import ProviderError
from app.settings import NO_TOPIC
from app.text import storable
from app.texts import Battle
from app.topics.tables import TopicSetback
from app.vocabulary import CATEGORY_SEPARATOR, categories_in
from app.votes import TOPICS, Source, Vote, VoteTopics, next_topics_revision

MOST_UNREADABLE, MOST_FAILURES = 2, 5
_FIRST_WAIT = timedelta(minutes=5)
_COLUMNS = (VoteTopics.assigned, VoteTopics.corrected)


def vote_is_kept(session: Session, vote_id: int) -> bool:
    """Undoing an import deletes votes. That then waits until this transaction ends."""
    held = select(Vote.id).filter_by(id=vote_id).with_for_update(read=True, key_share=True)
    return session.scalar(held) is not None


def assign_topics(
    session: Session, vote_id: int, topics: Iterable[str], version_id: int, list_id: int
) -> None:
    _store(session, vote_id, assigned=_joined(topics), version_id=version_id, list_id=list_id)
    session.execute(delete(TopicSetback).filter_by(vote_id=vote_id))


def note_setback(session: Session, vote_id: int, list_id: int, error: ProviderError | None) -> bool:
    """For a call that failed, or with no error a reply that cannot be read. Returns whether to give up."""
    before = session.get(TopicSetback, vote_id)
    counts = before is not None and before.list_id == list_id
    replies, failures = (before.unreadable_replies, before.failed_calls) if before and counts else (0, 0)
    if error is None or error.kind == "empty":
        replies += 1
    else:
        failures += 1
    hopeless = replies >= MOST_UNREADABLE or failures >= MOST_FAILURES or bool(error and not error.is_outage)
    session.merge(
        TopicSetback(
            vote_id=vote_id,
            list_id=list_id,
            cause=error.kind if error else "unreadable",
            unreadable_replies=replies,
            failed_calls=failures,
            retry_at=None if hopeless else now() + _FIRST_WAIT * (4**failures - 1) / 3,
            updated_at=now(),
        )
    )
    session.flush()
    return hopeless


def vote_named(session: Session, name: str) -> int:
    """By its id in exports, or by its battle's."""
    name = storable(name).strip()
    if found := re.fullmatch(f"{OWN_ID_PREFIX}([0-9a-f]{{32}})", name):
        vote_id = session.scalar(select(Vote.id).filter_by(key=uuid.UUID(found[1])))
    else:
        vote_id = session.scalar(select(Battle.vote_id).filter_by(id=name))
    if vote_id is None:
        raise NotFound(f"There is no vote {quoted(name)}. Give its id in an export, or its battle's id.")
    return vote_id


def topics_on_offer(arena: Arena, labels: VoteTopics | None) -> list[str]:
    """Today's topics, and those of an earlier list that this vote has."""
    has = [*categories_in(labels.assigned), *categories_in(labels.corrected)] if labels else []
    return list(dict.fromkeys([*(arena.config.topics.names if arena.config.topics else ()), *has]))


def correct_topics(
    arena: Arena, session: Session, vote_id: int, topics: Collection[str] | None, *, by: str
) -> None:
    """Empty says that no topic fits. None takes the correction back, and the model's topics count again."""
    of_people = select(Vote.key).join(Source).where(Source.active, Source.kind != "study")
    if not vote_is_kept(session, vote_id) or not (key := session.scalar(of_people.where(Vote.id == vote_id))):
        raise NotFound("There is no such vote, or it is a study's.")
    labels = session.get(VoteTopics, vote_id)
    if topics is None:
        if labels is None or labels.corrected is None:
            raise Conflict("No admin has corrected this vote's topics.")
        _store(session, vote_id, corrected=None)
        log_action(session, by, "topics_restored", key=key.hex)
        return
    offered = topics_on_offer(arena, labels)
    chosen = _joined(_spelt(name, offered) for name in topics)
    before = session.scalar(select(TOPICS).where(VoteTopics.vote_id == vote_id))
    _store(session, vote_id, corrected=chosen)
    log_action(session, by, "topics_corrected", key=key.hex, topics=_listed(chosen), before=_listed(before))


def remove_topic(arena: Arena, session: Session, name: str, *, by: str) -> int:
    """Takes a topic that has left the list off every vote. Returns how many had it."""
    revision = next_topics_revision(session)
    cells = {cell for column in _COLUMNS for cell in session.scalars(select(column).distinct()) if cell}
    name = _spelt(name, sorted({each for cell in cells for each in categories_in(cell)}))
    if arena.config.topics and name in arena.config.topics.names:
        raise Conflict(f"{quoted(name)} is still in [topics]. Take it out of the config file first.")
    for cell in cells:
        if name in (names := categories_in(cell)):
            for column in _COLUMNS:
                rest = {column.key: _joined(set(names) - {name}), "revision": revision}
                session.execute(update(VoteTopics).where(column == cell).values(rest))
    votes = len(session.scalars(select(VoteTopics.vote_id).filter_by(revision=revision)).all())
    log_action(session, by, "topic_removed", topic=name, votes=votes)
    return votes


def _store(session: Session, vote_id: int, **values: object) -> None:
    values["revision"] = next_topics_revision(session)
    row = insert(session, VoteTopics).values(vote_id=vote_id, **values)
    session.execute(row.on_conflict_do_update(index_elements=["vote_id"], set_=values))


def _spelt(name: str, known: Collection[str]) -> str:
    name = unicodedata.normalize("NFC", storable(name).strip())
    if found := next((each for each in known if each.casefold() == name.casefold()), None):
        return name if name in known else found
    raise UserError(f"There is no topic {quoted(name)}. The topics are: {', '.join(known) or NO_TOPIC}.")


def _joined(topics: Iterable[str]) -> str:
    return CATEGORY_SEPARATOR.join(sorted(set(topics)))


def _listed(cell: str | None) -> str:
    return ", ".join(categories_in(cell)) or NO_TOPIC
