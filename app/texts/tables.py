from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, or_, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

import app.votes  # noqa: F401  (the tables that foreign keys here point to)
from app.db import Base, BigId, now
from app.vocabulary import CATEGORY_SEPARATOR, AttachmentKind, category_spellings


class Battle(Base):
    __tablename__ = "battles"
    __table_args__ = (
        Index(None, "voter_id", "created_at"),
        Index(None, "prompt_hash", "created_at"),
        Index(
            "ix_battles_commented",
            "id",
            postgresql_where=text("comment IS NOT NULL"),
            sqlite_where=text("comment IS NOT NULL"),
        ),
    )

    # Random, so that it says nothing about the models.
    id: Mapped[str] = mapped_column(primary_key=True)
    voter_id: Mapped[int] = mapped_column(ForeignKey("voters.id"))
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    # "answering", "ready", "failed" or "voted". Whoever changes it or a turn's status locks this row first.
    status: Mapped[str] = mapped_column(default="answering")
    blind: Mapped[bool]
    version_a_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    version_b_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    # None where the voter chose the models, or one stood in for a model that failed.
    pairing_probability: Mapped[float | None]
    # A keyed hash of the first prompt, whatever its case and spacing. Goes with the texts.
    prompt_hash: Mapped[str | None]
    category: Mapped[str | None]
    language: Mapped[str | None]
    # What the vote needs to know of the completed turns, worked out as each ends, so that voting is quick.
    completed_turns: Mapped[int] = mapped_column(default=0)
    style_counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    named_itself: Mapped[bool] = mapped_column(default=False)
    vote_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("votes.id"), unique=True)
    skipped_at: Mapped[datetime | None]
    tags: Mapped[list[str]] = mapped_column(default=list)
    comment: Mapped[str | None]
    # When its turns and comment were removed, by erasure or by the retention period.
    erased_at: Mapped[datetime | None]

    @property
    def is_revealed(self) -> bool:
        return self.vote_id is not None or not self.blind

    @property
    def may_change_models(self) -> bool:
        """Only until a blind battle has a completed turn may a pair be drawn anew, or a model stand in."""
        return self.blind and not self.completed_turns


def in_category(category: str) -> ColumnElement[bool]:
    bar = CATEGORY_SEPARATOR
    spellings = (bar + name + bar for name in category_spellings(category))
    return or_(*((bar + Battle.category + bar).contains(name, autoescape=True) for name in spellings))


class BattleCopy(Base):
    """Leave to keep a copy of a battle's texts. The copy points here with ON DELETE CASCADE."""

    __tablename__ = "battle_copies"

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    battle_id: Mapped[str] = mapped_column(ForeignKey("battles.id"), index=True)
    # `Call.subject` of the calls that pass the copy on. Whoever writes about it takes turns under this name.
    holder: Mapped[str]


class Turn(Base):
    """A prompt and both answers. A turn that failed or was stopped stays on record, but is set aside."""

    __tablename__ = "turns"
    __table_args__ = (
        UniqueConstraint("battle_id", "number"),
        Index(
            "ix_turns_answering",
            "battle_id",
            unique=True,
            postgresql_where=text("status = 'answering'"),
            sqlite_where=text("status = 'answering'"),
        ),
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    battle_id: Mapped[str] = mapped_column(ForeignKey("battles.id"))
    # Counts from 1, and counts turns that were set aside too.
    number: Mapped[int]
    # "answering", "done", "failed" or "stopped".
    status: Mapped[str]
    # Why it failed, as a key of `failures.MESSAGES`. The provider's own words are in `calls`.
    failure: Mapped[str | None]
    prompt: Mapped[str]
    # Written when the turn ends, since rewriting them as they grow would cost the square of their length.
    # Until then the text is in `turn_pieces`, except in a turn that an earlier version is answering.
    answer_a: Mapped[str] = mapped_column(default="")
    answer_b: Mapped[str] = mapped_column(default="")
    reasoning_a: Mapped[str] = mapped_column(default="")
    reasoning_b: Mapped[str] = mapped_column(default="")
    # "done", "cut_off", "filtered" or "unknown".
    finish_a: Mapped[str | None]
    finish_b: Mapped[str | None]
    call_a_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("calls.id"))
    call_b_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("calls.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    # Renewed by the process that answers. A turn whose heartbeat stops has lost its process.
    heartbeat_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]
    attachments: Mapped[list["Attachment"]] = relationship(
        secondary="turn_attachments", order_by="TurnAttachment.position", viewonly=True
    )


class TurnPiece(Base):
    """What one save added to both answers, from one position to another. It goes when its turn ends.

    Pieces overlap where a save was repeated because its commit went unacknowledged.
    """

    __tablename__ = "turn_pieces"

    turn_id: Mapped[int] = mapped_column(BigId, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True)
    ends_at: Mapped[int] = mapped_column(primary_key=True)
    starts_at: Mapped[int]
    a: Mapped[str]
    b: Mapped[str]


class AttachmentContent(Base):
    """An image as it was written anew, or a document's text. The file that was uploaded is not kept."""

    __tablename__ = "attachment_contents"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    media_type: Mapped[str]
    width: Mapped[int | None]
    height: Mapped[int | None]
    characters: Mapped[int | None]
    # Last, so that SQLite need not page through it to read the others.
    data: Mapped[bytes] = mapped_column(deferred=True)

    @property
    def kind(self) -> AttachmentKind:
        return "image" if self.media_type.startswith("image/") else "document"


class Attachment(Base):
    """One upload. Several may have the same content."""

    __tablename__ = "attachments"

    # Random.
    id: Mapped[str] = mapped_column(primary_key=True)
    # None for a study's.
    voter_id: Mapped[int | None] = mapped_column(ForeignKey("voters.id"), index=True)
    sha256: Mapped[str] = mapped_column(ForeignKey("attachment_contents.sha256"), index=True)
    name: Mapped[str]
    pages: Mapped[int | None]
    pages_without_text: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    content: Mapped[AttachmentContent] = relationship(lazy="joined", innerjoin=True)


class TurnAttachment(Base):
    __tablename__ = "turn_attachments"

    turn_id: Mapped[int] = mapped_column(BigId, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    attachment_id: Mapped[str] = mapped_column(ForeignKey("attachments.id"), index=True)
