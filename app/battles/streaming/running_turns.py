"""The turns that this process is answering: one clock paces them, and one transaction saves them all."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, update

from app.battles.opening import OpenTurn
from app.battles.streaming.clock import keep_pacing
from app.battles.streaming.turn import RunningTurn
from app.context import Arena
from app.db import DATABASE_TROUBLE, now
from app.texts import Turn, save_pieces

log = logging.getLogger(__name__)
SAVE_SECONDS = 0.5
_LAST_STORE_SECONDS = 5
_HEARTBEAT = (
    update(Turn)
    .where(Turn.id.in_(bindparam("turns")), Turn.status == "answering")
    .values(heartbeat_at=bindparam("at"))
    .returning(Turn.battle_id, Turn.number)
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
        pacing = keep_pacing(lambda: [entry.turn for entry in self._entries.values()])
        clocks = [asyncio.create_task(pacing), asyncio.create_task(self._keep_saving())]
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
        entries = dict(self._entries)
        if not entries:
            return
        pieces: dict[tuple[str, int], dict[str, Any]] = {}
        ticks = {}
        for key, entry in entries.items():
            turn = entry.turn
            a, b = turn.shown(entry.saved_ticks)
            place = {
                "turn_id": turn.opened.id,
                "starts_at": entry.saved_position,
                "ends_at": turn.pacer.position,
            }
            pieces[key], ticks[key] = place | {"a": a, "b": b}, len(turn.released)
        wanted = await asyncio.to_thread(self._append, pieces)
        for key, entry in entries.items():
            entry.saved_ticks, entry.saved_position = ticks[key], pieces[key]["ends_at"]
            if key not in wanted:
                entry.turn.end("stopped")

    def _append(self, pieces: dict[tuple[str, int], dict[str, Any]]) -> set[tuple[str, int]]:
        """Returns the turns that go on, by battle and number, since SQLite reuses an erased row's id."""
        with self._arena.db.write() as session:
            asked = {"turns": [piece["turn_id"] for piece in pieces.values()], "at": now()}
            wanted = {(battle, number) for battle, number in session.connection().execute(_HEARTBEAT, asked)}
            save_pieces(
                session, [new for key, new in pieces.items() if key in wanted and (new["a"] or new["b"])]
            )
            return wanted
