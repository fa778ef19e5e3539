"""Follows a turn: from memory where this process answers it, and otherwise through the database."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

from fastapi.concurrency import run_in_threadpool

from app.battles.lost_turns import fail_if_lost, is_quiet
from app.battles.streaming.turn import RunningTurn
from app.context import Arena
from app.db import DATABASE_TROUBLE
from app.texts import read_saved

POLL_SECONDS = 0.25
# Proxies close a connection that stays silent, and a model may think for minutes. A page takes
# three times this much silence for a dead connection (stream.js).
KEEP_ALIVE_SECONDS = 5


class Cursor(NamedTuple):
    """A place in a battle: a turn's number, and how many characters of each of its answers came before."""

    turn: int
    position: int

    def __str__(self) -> str:
        return f"{self.turn}-{self.position}"

    @classmethod
    def parse(cls, event_id: str | None) -> "Cursor | None":
        found = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", event_id or "")
        return cls(int(found[1]), int(found[2])) if found else None


@dataclass(frozen=True, slots=True)
class Update:
    """New text for both sides, and the place after it. With no text and no `end`, it only keeps alive."""

    cursor: Cursor
    a: str = ""
    b: str = ""
    # In the last update, which has no text: the turn's stored status, "done", "failed" or "stopped".
    end: str | None = None
    # The turn had ended before this text was read, so the next update is the last.
    is_over: bool = False


async def watch_running(turn: RunningTurn, position: int) -> AsyncIterator[Update]:
    number, ticks, skip = turn.opened.number, 0, position
    while True:
        if ticks < len(turn.released):
            a, b = turn.shown(ticks)
            ticks, reached = len(turn.released), turn.pacer.position
            if reached > position:
                position = reached
                yield Update(Cursor(number, position), a[skip:], b[skip:])
            skip = max(0, skip - max(len(a), len(b)))
        elif turn.status is not None:
            yield Update(Cursor(number, position), end=turn.status)
            return
        else:
            try:
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    await turn.changed.wait()
            except TimeoutError:
                yield Update(Cursor(number, position))


async def watch_stored(arena: Arena, battle_id: str, cursor: Cursor) -> AsyncIterator[Update]:
    last_sent = time.monotonic()
    while True:
        try:
            status, a, b = await run_in_threadpool(_read_on, arena, battle_id, cursor)
        except DATABASE_TROUBLE:
            status, a, b = "answering", "", ""
        if a or b or time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
            cursor, last_sent = Cursor(cursor.turn, cursor.position + max(len(a), len(b))), time.monotonic()
            yield Update(cursor, a, b, is_over=status != "answering")
        if status != "answering":
            yield Update(cursor, end=status)
            return
        await asyncio.sleep(POLL_SECONDS)


def _read_on(arena: Arena, battle_id: str, cursor: Cursor) -> tuple[str, str, str]:
    with arena.db.read() as session:
        saved = read_saved(session, battle_id, *cursor)
    if saved is None:  # erased
        return "stopped", "", ""
    if saved.status == "answering" and is_quiet(saved.heartbeat_at):
        fail_if_lost(arena, battle_id)
    return saved.status, saved.a, saved.b
