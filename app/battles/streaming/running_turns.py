"""The turns that this process is answering: one clock paces them, and one transaction saves them all."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Integer, Text, bindparam, func, select, update

from app.battles.opening import OpenTurn
from app.battles.streaming.turn import RunningTurn
from app.context import Arena
from app.db import DATABASE_TROUBLE, now
from app.texts import Turn

log = logging.getLogger(__name__)
TICK_SECONDS = 0.1
# A crowd gets fewer and longer updates, since most of their cost does not depend on their length.
CROWD = 20
CROWDED_TICK_SECONDS = 0.2
SAVE_SECONDS = 0.5
_LAST_STORE_SECONDS = 5

# Appends from a stated position, so that repeating a save whose commit went unacknowledged does no harm.
_APPEND = (
    update(Turn)
    .where(
        Turn.battle_id == bindparam("battle"), Turn.number == bindparam("turn"), Turn.status == "answering"
    )
    .values(
        answer_a=func.substr(Turn.answer_a, 1, bindparam("kept", type_=Integer)).concat(
            bindparam("a", type_=Text)
        ),
        answer_b=func.substr(Turn.answer_b, 1, bindparam("kept", type_=Integer)).concat(
            bindparam("b", type_=Text)
        ),
        heartbeat_at=bindparam("at"),
    )
)


@dataclass
class _Entry:
    turn: RunningTurn
    task: asyncio.Task[None]
    saved_ticks: int = 0
    saved_position: int = 0


class RunningTurns:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._entries: dict[tuple[str, int], _Entry] = {}

    def launch(self, opened: OpenTurn) -> None:
        """The answers go on whether or not anybody watches."""
        key, turn = (opened.battle_id, opened.number), RunningTurn(self._arena, opened)
        self._entries[key] = _Entry(turn, asyncio.create_task(turn.run()))
        self._entries[key].task.add_done_callback(lambda _: self._entries.pop(key))

    def find(self, battle_id: str, number: int) -> RunningTurn | None:
        entry = self._entries.get((battle_id, number))
        return entry.turn if entry else None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving the block lets the answers under way finish, for as long as the config allows."""
        clocks = [asyncio.create_task(self._keep_pacing()), asyncio.create_task(self._keep_saving())]
        try:
            yield
        finally:
            await self._drain(self._arena.config.server.shutdown_seconds)
            for entry in self._entries.values():
                entry.turn.end("interrupted")
            await self._drain(_LAST_STORE_SECONDS)
            for clock in clocks:
                clock.cancel()

    async def _drain(self, seconds: float) -> None:
        if self._entries:
            await asyncio.wait([entry.task for entry in self._entries.values()], timeout=seconds)

    async def _keep_pacing(self) -> None:
        while True:
            started = time.monotonic()
            await asyncio.sleep(TICK_SECONDS if len(self._entries) <= CROWD else CROWDED_TICK_SECONDS)
            # A late tick releases more, or a busy process would fall further behind with each.
            seconds = time.monotonic() - started
            for entry in self._entries.values():
                entry.turn.tick(seconds)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            try:
                await self._save()
            except DATABASE_TROUBLE:
                pass  # the answers go on in memory, and the next save catches up
            except Exception:
                log.exception("The answers under way could not be saved.")

    async def _save(self) -> None:
        """Store the released text and a heartbeat, and end the turns that another process has stopped."""
        entries, at = dict(self._entries), now()
        if not entries:
            return
        rows, reached = [], {}
        for key, entry in entries.items():
            a, b = entry.turn.shown(entry.saved_ticks)
            rows.append(
                {"battle": key[0], "turn": key[1], "kept": entry.saved_position, "a": a, "b": b, "at": at}
            )
            reached[key] = len(entry.turn.released), entry.turn.pacer.position
        wanted = await asyncio.to_thread(self._append, rows)
        for key, entry in entries.items():
            entry.saved_ticks, entry.saved_position = reached[key]
            if key not in wanted:
                entry.turn.end("stopped")

    def _append(self, rows: Sequence[dict[str, Any]]) -> set[tuple[str, int]]:
        with self._arena.db.write() as session:
            connection = session.connection()
            connection.execute(_APPEND, rows)
            answering = select(Turn.battle_id, Turn.number).where(Turn.status == "answering")
            return {(battle_id, number) for battle_id, number in connection.execute(answering)}
