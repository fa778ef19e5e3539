"""Topics are labels beside votes. Boards and filters take each for a category, `topic:NAME`."""

import numpy as np
import pyarrow as pa
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.counting import Labels
from app.db import read_columns, take_turns
from app.rating import Ints
from app.vocabulary import join_topics
from app.votes.tables import VoteTopics

# An admin's word wins.
TOPICS = func.coalesce(VoteTopics.corrected, VoteTopics.assigned)
_SCHEMA = pa.schema({"id": pa.int64(), "topics": pa.large_string()})


def topics_revision(session: Session) -> int:
    """Grows whenever a vote's topics change. Topics go otherwise only with their vote."""
    return session.scalar(select(func.max(VoteTopics.revision))) or 0


def next_topics_revision(session: Session) -> int:
    """For the rows that this transaction writes. Writers take turns, so revisions commit in their order."""
    take_turns(session, "topics")
    return topics_revision(session) + 1


def with_topics(session: Session, vote_ids: Ints, category: Labels) -> Labels:
    """The categories of these votes, whose ids ascend, with their topics among them."""
    if not len(vote_ids):
        return category
    among = VoteTopics.vote_id.between(int(vote_ids[0]), int(vote_ids[-1]))
    table = read_columns(session, select(VoteTopics.vote_id, TOPICS).where(among, TOPICS != ""), _SCHEMA)
    if not len(table):
        return category
    ids, topics = table["id"].to_numpy(), Labels.of(table["topics"])
    rows = np.searchsorted(vote_ids, ids)
    found = vote_ids[rows] == ids
    rows, size = rows[found], len(topics.names)
    pairs, pair_of_row = np.unique(
        (category.codes[rows].astype(np.int64) + 1) * size + topics.codes[found], return_inverse=True
    )
    own, places = (None, *category.names), {name: code for code, name in enumerate(category.names)}
    joined = (join_topics(own[pair // size], topics.names[pair % size]) for pair in pairs.tolist())
    codes = category.codes.astype(np.int32)
    codes[rows] = np.array([places.setdefault(name or "", len(places)) for name in joined], np.int32)[
        pair_of_row
    ]
    return Labels(codes, tuple(places))
