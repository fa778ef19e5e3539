"""Removes old snapshots by a stated rule, and keeps those that are pinned."""

from collections.abc import Hashable, Iterable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import CompoundSelect, delete, exists, select, union
from sqlalchemy.orm import Session

from app.context import Arena
from app.db import insert, now
from app.languages import _, ngettext
from app.leaderboard.tables import BoardPast, BoardState, Snapshot, SnapshotDetails, SnapshotPin

KEEP_ALL = timedelta(days=2)
KEEP_DAILY = timedelta(days=90)
_AT_ONCE = 500


def thinning_rule() -> str:
    every, daily = (ngettext("{n:,} day", "{n:,} days", span.days) for span in (KEEP_ALL, KEEP_DAILY))
    return _(
        "Every snapshot is kept for {every}, a board's last of each day for {daily}, and its last of each "
        "week for good. Pinned snapshots, such as those of a release, always stay.",
        every=every,
        daily=daily,
    )


def pin_snapshots(session: Session, holder: str) -> dict[str, int]:
    """Keep the overall boards' latest snapshots for good. Returns their ids by method."""
    overall = select(BoardState.method, BoardState.snapshot_id).filter_by(category="", language="", source="")
    pinned = {method: id_ for method, id_ in session.execute(overall) if id_ is not None}
    pin(session, pinned.values(), holder)
    return pinned


def pin(session: Session, snapshot_ids: Iterable[int], holder: str) -> None:
    for snapshot_id in snapshot_ids:
        added = insert(session, SnapshotPin).values(snapshot_id=snapshot_id, holder=holder)
        session.execute(added.on_conflict_do_nothing())


def unpin_snapshots(session: Session, holder: str) -> None:
    session.execute(delete(SnapshotPin).where(SnapshotPin.holder == holder))


def thin_snapshots(arena: Arena) -> None:
    moment = now()
    needed: CompoundSelect[Any] = union(
        select(SnapshotPin.snapshot_id),
        select(BoardState.snapshot_id).where(BoardState.snapshot_id.is_not(None)),
    )
    board = (Snapshot.method, Snapshot.category, Snapshot.language, Snapshot.source)
    old = select(Snapshot.id, Snapshot.created_at, Snapshot.release_filters.is_not(None), *board)
    old = old.where(Snapshot.created_at < moment - KEEP_ALL)
    seen, surplus = set(), []
    with arena.db.read() as session:
        for snapshot_id, created_at, for_release, *which in session.execute(old.order_by(Snapshot.id.desc())):
            period = (*which, _period(created_at, moment))
            # A release's own snapshot is no part of the board's history, and lasts as long as its pin.
            if for_release or period in seen:
                surplus.append(snapshot_id)
            else:
                seen.add(period)
    for start in range(0, len(surplus), _AT_ONCE):
        with arena.db.write() as session:
            some = surplus[start : start + _AT_ONCE]
            session.execute(delete(Snapshot).where(Snapshot.id.in_(some), Snapshot.id.not_in(needed)))
    with arena.db.write() as session:
        session.execute(delete(SnapshotDetails).where(SnapshotDetails.snapshot_id.not_in(needed)))
        session.execute(
            delete(BoardPast).where(~exists().where(SnapshotDetails.past_digest == BoardPast.digest))
        )


def _period(created_at: datetime, moment: datetime) -> Hashable:
    return created_at.date() if moment - created_at < KEEP_DAILY else created_at.isocalendar()[:2]
