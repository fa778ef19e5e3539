from datetime import date, datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, BigId
from app.notices import Notice


class DayOfBattles(Base):
    """One UTC day of the live arena, rolled up so that the overview never counts."""

    __tablename__ = "days_of_battles"

    day: Mapped[date] = mapped_column(primary_key=True)
    battles: Mapped[int]
    votes: Mapped[int]
    # Those who started a battle that day, and those of them who never had before.
    voters: Mapped[int]
    new_voters: Mapped[int]


class DayOfCalls(Base):
    """One UTC day of one model version's calls."""

    __tablename__ = "days_of_calls"

    day: Mapped[date] = mapped_column(primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"), primary_key=True)
    calls: Mapped[int]
    failed: Mapped[int]
    last_failed_call_id: Mapped[int | None] = mapped_column(BigInteger)
    # The calls that gave text, and the sum of their waits for it.
    answered: Mapped[int]
    first_text_seconds: Mapped[float]
    cost: Mapped[float]
    unpriced: Mapped[int]


class OpenAlert(Base):
    """An alert whose start the webhook has been told of, or is about to be, and whose end not yet."""

    __tablename__ = "open_alerts"

    # What it is about: see `topic_of`.
    topic: Mapped[str] = mapped_column(primary_key=True)
    notice: Mapped[Notice]
    grave: Mapped[bool]
    # Since when it has been missing from the checks.
    gone_since: Mapped[datetime | None]


class AlertMessage(Base):
    """The start or the end of an alert, kept until the webhook has taken it."""

    __tablename__ = "alert_messages"

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    notice: Mapped[Notice]
    ends: Mapped[bool]
    # Where the console says more.
    path: Mapped[str | None]
    happened_at: Mapped[datetime]
    # Of the oldest, for which the others wait: how often it was not taken, why, and when to try next.
    failures: Mapped[int] = mapped_column(default=0)
    failure: Mapped[Notice | None]
    retry_at: Mapped[datetime | None]
