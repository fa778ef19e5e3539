from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

import app.votes  # noqa: F401  (the tables that foreign keys here point to)
from app.db import Base, BigId, now


class TopicSetback(Base):
    """A vote that the model was asked about and has not labelled. It goes once the vote is labelled."""

    __tablename__ = "topic_setbacks"

    vote_id: Mapped[int] = mapped_column(BigId, ForeignKey("votes.id", ondelete="CASCADE"), primary_key=True)
    # Another list starts afresh.
    list_id: Mapped[int] = mapped_column(ForeignKey("topic_lists.id"))
    # The latest: "unreadable" or a provider's `ErrorKind`. No reply is kept: it may quote a voter.
    cause: Mapped[str]
    unreadable_replies: Mapped[int]
    failed_calls: Mapped[int]
    # None once it has been given up.
    retry_at: Mapped[datetime | None]
    updated_at: Mapped[datetime] = mapped_column(default=now)
