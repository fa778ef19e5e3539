"""How far the labelling has come, for the console and the command alike."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.context import Arena
from app.topics.tables import TopicSetback
from app.topics.waiting import count, list_id_of, sendable, waiting
from app.vocabulary import categories_in
from app.votes import Source, Vote, VoteTopics


@dataclass(frozen=True)
class TopicLine:
    name: str
    # None for one that is not in today's list.
    description: str | None
    votes: int


@dataclass(frozen=True)
class Summary:
    model: str | None
    topics: list[TopicLine]
    # Those that no topic fits are among them.
    labelled: int
    without_topic: int
    corrected: int
    # What a run would take on: votes with no topics yet, and votes with those of another list.
    waiting: int
    outdated: int
    # By `TopicSetback.cause`.
    given_up: dict[str, int]


def summarize(arena: Arena, session: Session) -> Summary:
    config = arena.config.topics
    cells = (VoteTopics.assigned, VoteTopics.corrected)
    groups = select(*cells, func.count()).select_from(VoteTopics).join(Vote).join(Source).where(Source.active)
    by_topic: Counter[str] = Counter()
    labelled = without_topic = corrected = 0
    for assigned, correction, votes in session.execute(groups.group_by(*cells)):
        if (cell := assigned if correction is None else correction) is not None:
            by_topic.update(dict.fromkeys(categories_in(cell), votes))
            labelled += votes
            without_topic += votes * (not cell)
            corrected += votes * (correction is not None)
    names, list_id = (config.names, list_id_of(session, config)) if config else ({}, None)
    unlabelled, left = (
        count(session, waiting(list_id, outdated=each)) if config else 0 for each in (False, True)
    )
    given_up = select(TopicSetback.cause, func.count()).filter_by(list_id=list_id, retry_at=None)
    fixed = select(VoteTopics.vote_id).where(VoteTopics.corrected.is_not(None))
    given_up = given_up.where(TopicSetback.vote_id.in_(sendable()), TopicSetback.vote_id.not_in(fixed))
    return Summary(
        model=config.model if config else None,
        topics=[
            TopicLine(name, names.get(name), by_topic[name])
            for name in dict.fromkeys([*names, *sorted(by_topic)])
        ],
        labelled=labelled,
        without_topic=without_topic,
        corrected=corrected,
        waiting=unlabelled,
        outdated=left - unlabelled,
        given_up=dict(session.execute(given_up.group_by(TopicSetback.cause)).all()),
    )
