"""Notices turns whose process has died, so that they can be retried.

An old heartbeat is no proof: while the database is away, nobody can renew one. So a turn is lost only when
this process has also seen that heartbeat stand still for a while in which it could itself use the database.
"""

import threading
import time
from datetime import datetime, timedelta

from sqlalchemy import select

from app.battles.closing import answering_turn, interrupt
from app.context import Arena
from app.db import now
from app.texts import Battle, Turn

QUIET_AFTER = timedelta(seconds=7)
# Long enough for a live process to connect again, and shorter than the job's interval.
GRACE_SECONDS = 8
_MOST_REMEMBERED = 10_000

# When this process first saw each quiet heartbeat of each battle, oldest first.
_first_seen: dict[tuple[str, datetime], float] = {}
_remembering = threading.Lock()


def is_quiet(heartbeat_at: datetime) -> bool:
    return heartbeat_at < now() - QUIET_AFTER


def fail_if_lost(arena: Arena, battle_id: str) -> bool:
    """For a battle whose turn is quiet. Returns whether that has now failed."""
    # Looking from a writing transaction shows that the turn's own process could write too.
    with arena.db.write() as session:
        battle = session.get_one(Battle, battle_id, with_for_update=True)
        turn = answering_turn(session, battle_id)
        if turn is None or not is_quiet(turn.heartbeat_at):
            return False
        watched_since = max(_note_seen(battle_id, turn.heartbeat_at), arena.db.pulse.troubled_at)
        if time.monotonic() - watched_since < GRACE_SECONDS:
            return False
        interrupt(arena, session, battle, turn)
        return True


def fail_lost_turns(arena: Arena) -> None:
    """The job, for turns that nobody watches."""
    with arena.db.read() as session:
        answering = session.execute(
            select(Turn.battle_id, Turn.heartbeat_at).filter_by(status="answering")
        ).all()
    for battle_id, heartbeat_at in answering:
        if is_quiet(heartbeat_at):
            fail_if_lost(arena, battle_id)


def _note_seen(battle_id: str, heartbeat_at: datetime) -> float:
    with _remembering:
        if len(_first_seen) > _MOST_REMEMBERED:
            del _first_seen[next(iter(_first_seen))]
        return _first_seen.setdefault((battle_id, heartbeat_at), time.monotonic())
