import uuid
from datetime import datetime

from sqlalchemy import JSON, CheckConstraint, ForeignKey, Index, SmallInteger, false
from sqlalchemy.orm import Mapped, mapped_column

# The tables that foreign keys here point to.
import app.catalog
import app.voters  # noqa: F401
from app.db import Base, BigId, now

# The source of this arena's own battles, made by the first migration.
LIVE_SOURCE_ID = 1


class Source(Base):
    """Where votes came from. Several sources may share a name, and boards filter by the name."""

    __tablename__ = "sources"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    # "live", "import" or "study".
    kind: Mapped[str]
    # Verdicts of a model never share a board with people's votes.
    model_labelled: Mapped[bool] = mapped_column(default=False)
    # The votes of a source that is not active do not exist for any reader: an import under way, or undone.
    active: Mapped[bool] = mapped_column(default=True)
    # A study that has not been published: only admins, who ask for it by name, read its votes.
    private: Mapped[bool] = mapped_column(default=False, server_default=false())
    created_at: Mapped[datetime] = mapped_column(default=now)


class Vote(Base):
    """Narrow, with no text, and never changed."""

    __tablename__ = "votes"
    __table_args__ = (
        CheckConstraint("outcome BETWEEN 0 AND 3", name="outcome"),
        Index(None, "source_id", "created_at"),
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    # Made from the battle's id, or from an imported row's content, so that neither is stored twice.
    key: Mapped[uuid.UUID] = mapped_column(unique=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    version_a_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    version_b_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    outcome: Mapped[int] = mapped_column(SmallInteger)
    voter_id: Mapped[int | None] = mapped_column(ForeignKey("voters.id"), index=True)
    created_at: Mapped[datetime | None]
    blind: Mapped[bool]
    # Whether a coin put the models on their sides; side bias is measured on these votes alone.
    tossed: Mapped[bool]
    # The chance that this pair had of being drawn.
    pairing_probability: Mapped[float | None]
    prompt_id: Mapped[str | None]
    turn: Mapped[int | None]
    # Sorted, and joined by CATEGORY_SEPARATOR.
    category: Mapped[str | None]
    language: Mapped[str | None]
    length_a: Mapped[int | None]
    length_b: Mapped[int | None]
    headers_a: Mapped[int | None]
    headers_b: Mapped[int | None]
    lists_a: Mapped[int | None]
    lists_b: Mapped[int | None]
    bold_a: Mapped[int | None]
    bold_b: Mapped[int | None]


class TopicList(Base):
    """`[topics]` as it has stood at some time."""

    __tablename__ = "topic_lists"

    id: Mapped[int] = mapped_column(primary_key=True)
    # Of the model's name, and of the topics in any order.
    digest: Mapped[str] = mapped_column(unique=True)
    # Each topic's sentence, by its name.
    topics: Mapped[dict[str, str]] = mapped_column(JSON)
    created_at: Mapped[datetime] = mapped_column(default=now)


class VoteTopics(Base):
    """Labels beside a vote. Names are sorted, and joined by CATEGORY_SEPARATOR; empty says that none fits."""

    __tablename__ = "vote_topics"

    vote_id: Mapped[int] = mapped_column(BigId, ForeignKey("votes.id", ondelete="CASCADE"), primary_key=True)
    assigned: Mapped[str | None]
    # Who assigned them, and from which list. None for those that came with an import.
    version_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))
    list_id: Mapped[int | None] = mapped_column(ForeignKey("topic_lists.id"))
    # An admin's.
    corrected: Mapped[str | None]
    # See `next_topics_revision`.
    revision: Mapped[int] = mapped_column(BigId, index=True)


class Cohort(Base):
    """Small accounts whose votes an admin left out together. What counts is decided by `exclusions` alone."""

    __tablename__ = "cohorts"

    id: Mapped[int] = mapped_column(primary_key=True)
    # How they were chosen. The model has the public name that it had then.
    most_votes: Mapped[int]
    model: Mapped[str | None]
    starts_at: Mapped[datetime | None]
    ends_at: Mapped[datetime | None]
    voters: Mapped[int]
    votes: Mapped[int]
    note: Mapped[str | None]
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    undone_at: Mapped[datetime | None]


class Exclusion(Base):
    """Leaves out one vote, or every vote of one voter, until it is undone."""

    __tablename__ = "exclusions"
    __table_args__ = (CheckConstraint("(vote_id IS NULL) <> (voter_id IS NULL)", name="one_subject"),)

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    vote_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("votes.id", ondelete="CASCADE"), index=True)
    voter_id: Mapped[int | None] = mapped_column(ForeignKey("voters.id"), index=True)
    reason: Mapped[str]
    note: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    undone_at: Mapped[datetime | None]
    cohort_id: Mapped[int | None] = mapped_column(ForeignKey("cohorts.id"))
