"""The votes themselves, wherever they came from, and the record of which ones count."""

from app.votes.ledger import IN_FORCE, any_reason, own_reason, select_votes, told_reason
from app.votes.load import (
    IMAGES,
    OVERALL,
    BoardVotes,
    Slice,
    StoredVotes,
    load_votes,
    named_sources,
    public_sources,
)
from app.votes.source_names import SourceNames
from app.votes.tables import LIVE_SOURCE_ID, Cohort, Exclusion, Source, TopicList, Vote, VoteTopics
from app.votes.topics import TOPICS, next_topics_revision, topics_revision, with_topics
