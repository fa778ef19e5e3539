from datetime import datetime

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base, BigId, now


class Snapshot(Base):
    """One fit of one board. Never changed; `thinning` says when it goes."""

    __tablename__ = "snapshots"
    __table_args__ = (
        Index(None, "method", "category", "language", "source", "id"),
        # A permanent link must never come to mean another snapshot.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    method: Mapped[str]
    # Empty where the board has no such filter.
    category: Mapped[str]
    language: Mapped[str]
    source: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    # A hash of all that went into the fit.
    inputs: Mapped[str]
    # Compressed JSON: see `fitting.PackedFit.document`.
    document: Mapped[bytes]
    # Where its counted votes came from, so that it can be marked once one of those imports is undone.
    source_ids: Mapped[list[int]] = mapped_column(JSON, server_default="[]")
    # None where a refit made it. Otherwise a release did, and these are its filters beyond the board's own.
    release_filters: Mapped[dict[str, str | bool] | None] = mapped_column(JSON(none_as_null=True))


class BoardPast(Base):
    """A board on earlier dates. It seldom changes, so the snapshots of one day share it."""

    __tablename__ = "board_pasts"

    digest: Mapped[str] = mapped_column(primary_key=True)
    # `history.pack_history`.
    boards: Mapped[bytes]


class SnapshotDetails(Base):
    """The bulk of a snapshot, kept while it is a board's latest, or pinned."""

    __tablename__ = "snapshot_details"

    snapshot_id: Mapped[int] = mapped_column(
        BigId, ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True
    )
    # `Board.pack_rounds`.
    rounds: Mapped[bytes]
    # `Pairs.pack`.
    pairs: Mapped[bytes]
    past_digest: Mapped[str | None] = mapped_column(ForeignKey("board_pasts.digest"))
    # `history.pack_history` of what follows that past: the board itself. With no past, all dates.
    history: Mapped[bytes | None] = mapped_column(deferred=True)


class SnapshotPin(Base):
    """Keeps a snapshot from being thinned."""

    __tablename__ = "snapshot_pins"

    snapshot_id: Mapped[int] = mapped_column(BigId, ForeignKey("snapshots.id"), primary_key=True)
    # Who needs it, such as "release 2026-03".
    holder: Mapped[str] = mapped_column(primary_key=True)


class BoardState(Base):
    """A board that is on offer now. Boards of the very same votes share a snapshot."""

    __tablename__ = "boards"

    method: Mapped[str] = mapped_column(primary_key=True)
    category: Mapped[str] = mapped_column(primary_key=True)
    language: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    snapshot_id: Mapped[int | None] = mapped_column(BigId, ForeignKey("snapshots.id"), index=True)
    # Why the last fit failed, for admins. The snapshot is then the last good one.
    error: Mapped[str | None]
    # Set while there are votes that the snapshot lacks, but too few to fit it again before then.
    waits_until: Mapped[datetime | None]


class RefitState(Base):
    """One row, about the last refit."""

    __tablename__ = "refit_state"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # A hash of what it had before it. None where a board failed, so that the next run tries again.
    inputs: Mapped[str | None]
    # How many slices with votes got no board, for `max_slices`.
    omitted: Mapped[int]
    # When someone asked for a refit in which no board waits. None once there has been one.
    full_asked_at: Mapped[datetime | None]
