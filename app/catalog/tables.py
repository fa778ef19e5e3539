from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, BigId, now


class Model(Base):
    """What the admin names and manages. Votes and ratings belong to its versions."""

    __tablename__ = "models"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    # Who defines it: "config", "console", or "import" for one that is known only from votes.
    owner: Mapped[str]
    # The `ModelConfig` that its owner gave. Empty for an imported model.
    definition: Mapped[dict[str, Any]] = mapped_column(default=dict)
    organization: Mapped[str | None]
    license: Mapped[str | None]
    weight: Mapped[float] = mapped_column(default=1.0)
    # Set during a private trial: the only name that the public sees.
    code_name: Mapped[str | None] = mapped_column(unique=True)
    first_trial_at: Mapped[datetime | None]
    paused: Mapped[bool] = mapped_column(default=False)
    retired_at: Mapped[datetime | None]
    # "config" where it left the config file, and so comes back with it; otherwise "admin".
    retired_by: Mapped[str | None]
    failures_in_a_row: Mapped[int] = mapped_column(default=0)
    resting_until: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class ModelVersion(Base):
    """A provider, upstream id, system prompt and sampling parameters, which never change."""

    __tablename__ = "model_versions"
    # Snapshots name versions by id, so the id of one that went with an undone import must not be used again.
    __table_args__ = (UniqueConstraint("model_id", "number"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    # Counts from 1. Variants count down from -1, so that they take no number from the model's own versions.
    number: Mapped[int]
    # The name of the system prompt that a study gave it in place of the model's own.
    variant: Mapped[str | None]
    # Its name on boards and in vote files: the model's name, then "Name (v2)" and so on.
    label: Mapped[str] = mapped_column(unique=True)
    # The version that answers now, if the model answers at all.
    current: Mapped[bool] = mapped_column(default=True)
    # None for a version that is known only from imported votes.
    provider: Mapped[str | None]
    upstream_id: Mapped[str | None]
    system_prompt: Mapped[str | None]
    params: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # An alias, or the admin's word that this is the same model: its votes count for that version.
    rated_as_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))
    # The id that the provider last reported, and the one before it where that changed.
    reported_id: Mapped[str | None]
    previous_reported_id: Mapped[str | None]
    reported_id_changed_at: Mapped[datetime | None]
    # Learnt from an answer that closed a reasoning block which it never opened.
    opens_in_reasoning: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Call(Base):
    """One request to a model, whatever came of it. Spend, speed and health are read from here."""

    __tablename__ = "calls"
    __table_args__ = (Index(None, "version_id", "created_at"),)

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    # "battle", "study", "judge", "topics" or "check".
    purpose: Mapped[str]
    # What it was for within that purpose: for a battle, the battle's id.
    subject: Mapped[str | None] = mapped_column(index=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    # "done", "cut_off", "filtered" or "unknown"; "failed"; or "cancelled", which is not the model's doing.
    result: Mapped[str]
    raw_finish_reason: Mapped[str | None]
    error_kind: Mapped[str | None]
    error: Mapped[str | None]
    reported_id: Mapped[str | None]
    # Who ran the model, where the provider is a router that says so.
    host: Mapped[str | None]
    first_text_seconds: Mapped[float | None]
    seconds: Mapped[float]
    characters: Mapped[int]
    input_tokens: Mapped[int]
    output_tokens: Mapped[int]
    usage_estimated: Mapped[bool]
    # None where the model has no prices.
    cost: Mapped[float | None]
