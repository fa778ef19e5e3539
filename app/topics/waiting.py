"""Which votes the model may be asked about, and which still wait for it."""

import hashlib
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from app.context import Arena
from app.db import insert
from app.errors import UserError
from app.imports import ImportedDetails
from app.settings import TopicsConfig
from app.texts import Battle
from app.topics.tables import TopicSetback
from app.voters import Voter
from app.votes import TOPICS, Source, TopicList, Vote, VoteTopics


def topics_config(arena: Arena) -> TopicsConfig:
    if arena.config.topics is None:
        raise UserError(
            "This arena has no topics. Add [topics] to the config file: `arena init -` shows how."
        )
    return arena.config.topics


def list_id_of(session: Session, config: TopicsConfig) -> int | None:
    return session.scalar(select(TopicList.id).filter_by(digest=_digest(config)))


def keep_list(session: Session, config: TopicsConfig) -> int:
    if (list_id := list_id_of(session, config)) is None:
        fresh = insert(session, TopicList).values(digest=_digest(config), topics=config.names)
        session.execute(fresh.on_conflict_do_nothing())
        return keep_list(session, config)
    return list_id


def _digest(config: TopicsConfig) -> str:
    return hashlib.sha256(orjson.dumps([config.model, config.names], option=orjson.OPT_SORT_KEYS)).hexdigest()


def sendable() -> Select[Any]:
    """The ids of people's votes whose prompts are kept, and not private. A study's are not among them."""
    in_battle = select(Battle.id).where(Battle.vote_id == Vote.id, Battle.erased_at.is_(None))
    imported = select(ImportedDetails.vote_id).where(
        ImportedDetails.vote_id == Vote.id, ImportedDetails.conversation_a.is_not(None)
    )
    private = select(Voter.id).where(
        Voter.id == Vote.voter_id, Voter.keeps_texts_private | Voter.erased_at.is_not(None)
    )
    sources = select(Source.id).where(Source.active, Source.kind != "study", ~Source.model_labelled)
    return select(Vote.id).where(
        Vote.source_id.in_(sources), in_battle.exists() | imported.exists(), ~private.exists()
    )


def waiting(list_id: int | None, *, outdated: bool, due: ColumnElement[bool] | None = None) -> Select[Any]:
    """Those with no topics, and if `outdated` those with another list's. `due` is about earlier setbacks."""
    current = VoteTopics.corrected.is_not(None) | (func.coalesce(VoteTopics.list_id, 0) == (list_id or -1))
    done = select(VoteTopics.vote_id).where(
        VoteTopics.vote_id == Vote.id, current if outdated else TOPICS.is_not(None)
    )
    held = select(TopicSetback.vote_id).where(
        TopicSetback.vote_id == Vote.id, TopicSetback.list_id == list_id
    )
    given_up = TopicSetback.retry_at.is_(None)
    return sendable().where(
        ~done.exists(), ~held.where(given_up if due is None else given_up | ~due).exists()
    )


def count(session: Session, votes: Select[Any]) -> int:
    return session.scalar(select(func.count()).select_from(votes.subquery())) or 0
