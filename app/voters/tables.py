from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, now


class Voter(Base):
    __tablename__ = "voters"

    id: Mapped[int] = mapped_column(primary_key=True)
    # The only name that leaves the arena. It cannot be worked out from the cookie or the sign-in.
    pseudonym: Mapped[str] = mapped_column(unique=True)
    # A keyed hash of the cookie or sign-in. None for imported voters, and after erasure.
    credential: Mapped[str | None] = mapped_column(unique=True)
    keeps_texts_private: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    erased_at: Mapped[datetime | None]


class PlatformId(Base):
    """What a platform for paid raters calls a voter. It is stored nowhere else."""

    __tablename__ = "platform_ids"
    __table_args__ = (UniqueConstraint("scope", "value"),)

    voter_id: Mapped[int] = mapped_column(ForeignKey("voters.id"), primary_key=True)
    # The study. One id is another voter in each, so that exports do not link a rater's studies.
    scope: Mapped[str]
    value: Mapped[str]
    # A keyed hash of the cookie or sign-in that first used it. That browser may erase it.
    browser: Mapped[str] = mapped_column(index=True)


class TermsAcceptance(Base):
    """It stays after erasure, as do the votes that were given under it."""

    __tablename__ = "terms_acceptances"

    voter_id: Mapped[int] = mapped_column(ForeignKey("voters.id"), primary_key=True)
    version: Mapped[str] = mapped_column(primary_key=True)
    accepted_at: Mapped[datetime] = mapped_column(default=now)
