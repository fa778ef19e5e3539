"""One turn while this process answers it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from app.battles.closing import complete_turn, fail_turn
from app.battles.opening import OpenTurn
from app.battles.pairing import draw_substitute
from app.battles.streaming.pacing import Pacer, Progress
from app.catalog import Answer, Contender, safety_identifier, within_budget
from app.context import Arena
from app.db import DATABASE_TROUBLE
from app.providers import ReadGate

log = logging.getLogger(__name__)
Result = TypeVar("Result")
MOST_SUBSTITUTES = 3
# Answers have been paid for, so their turn waits this many seconds for a database that has gone.
STORE_PATIENCE = 120
STOP_PATIENCE = 5


class Side:
    """Hands out an answer's text in pieces of any length."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self._taken = 0
        self._waiting = ""

    def take(self, length: int) -> str:
        pieces = self.answer.pieces
        text = self._waiting + "".join(pieces[self._taken :])
        self._taken, self._waiting = len(pieces), text[length:]
        return text[:length]


class RunningTurn:
    def __init__(self, arena: Arena, opened: OpenTurn) -> None:
        self.arena = arena
        self.opened = opened
        self._user = safety_identifier(arena, opened.voter_id)
        self.gate = ReadGate()
        self.sides = [
            Side(Answer(*side, self._user, self.gate))
            for side in zip(opened.contenders, opened.conversations, strict=True)
        ]
        self.pacer = Pacer(wait_until_complete=arena.config.battles.pacing == "when_complete")
        # What each tick released of A and of B.
        self.released: list[tuple[str, str]] = []
        # The turn's status, once that is stored.
        self.status: str | None = None
        # Set and cleared again at every change.
        self.changed = asyncio.Event()
        # Ends as None when all is released, or as a key of `failures.MESSAGES`.
        self._failure: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._ticked_at = time.monotonic()
        self._retractions_before_release = 0
        self._tried = list(opened.contenders)
        self._recording: list[asyncio.Task[None]] = []
        self._choosing = asyncio.Lock()

    def tick(self) -> None:
        """Release the next text of both sides. A late tick releases more, or it would never catch up."""
        last, self._ticked_at = self._ticked_at, time.monotonic()
        seconds = max(self._ticked_at - last, 0.001)
        a, b = (side.answer for side in self.sides)
        if self._failure.done() or a.error or b.error:
            return
        retractions = a.retracted + b.retracted
        if not self.pacer.position:
            self._retractions_before_release = retractions
        elif retractions != self._retractions_before_release:
            self.end("reasoning_shown")
            return
        progress = [Progress(answer.length, answer.finished is not None) for answer in (a, b)]
        if step := self.pacer.advance(progress, seconds):
            self.released.append((self.sides[0].take(step), self.sides[1].take(step)))
            self.notify()
        if a.finished and b.finished and self.pacer.position >= max(a.length, b.length):
            self.end(None)

    def notify(self) -> None:
        self.changed.set()
        self.changed.clear()

    def shown(self, since: int = 0) -> tuple[str, str]:
        """The text released from this tick on."""
        ticks = self.released[since:]
        return "".join(a for a, _ in ticks), "".join(b for _, b in ticks)

    def end(self, failure: str | None) -> None:
        if not self._failure.done():
            self._failure.set_result(failure)

    async def stop(self) -> None:
        """Returns once what was shown is stored, since a vote may follow at once and depends on it."""
        self.end("stopped")
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_PATIENCE):
                while self.status is None:
                    await self.changed.wait()

    async def run(self) -> None:
        """Answer until the turn ends, then store it."""
        answering = [asyncio.create_task(self._answer(index)) for index in (0, 1)]
        try:
            failure = await self._failure
            for task in answering:
                task.cancel()
            await asyncio.wait(answering)
            await asyncio.gather(*self._recording)
            a, b = (side.answer for side in self.sides)
            if failure is None:
                store = partial(complete_turn, self.arena, self.opened, a, b)
            else:
                store = partial(fail_turn, self.arena, self.opened, a, b, failure, self.shown())
            self.status = await _patiently(store)
        except Exception:
            log.exception("A turn of battle %s could not be stored.", self.opened.battle_id)
        finally:
            self.status = self.status or "failed"
            self.notify()

    async def _answer(self, index: int) -> None:
        providers, limit = self.arena.providers, self.arena.config.battles.max_answer_characters
        try:
            while True:
                answer = self.sides[index].answer
                await answer.run(providers, limit)
                if answer.error is None:
                    return
                if not answer.error.is_outage:
                    self.end(answer.error.kind)
                    return
                successor = None if self.pacer.position else await self._successor(answer.contender)
                if successor is None:
                    self.end("unavailable")
                    return
                self.sides[index] = Side(Answer(successor, answer.messages, self._user, self.gate))
                # In a task of its own, so that neither a stop nor a database that has gone loses its cost.
                self._recording.append(asyncio.create_task(_patiently(partial(self._record, answer))))
        except Exception:
            log.exception("Answering battle %s went wrong.", self.opened.battle_id)
            self.end("unavailable")

    async def _successor(self, failed: Contender) -> Contender | None:
        """Who answers after a failure that the voter saw nothing of: another model, or this one once more."""
        async with self._choosing:  # so that both sides never get the same substitute
            successor = None
            if self.opened.replaceable and len(self._tried) < 2 + MOST_SUBSTITUTES:
                successor = await _patiently(
                    partial(draw_substitute, self.arena, self._tried, self.opened.has_images)
                )
            if successor is None and self._tried.count(failed) == 1:
                successor = failed
            if successor is None or not await _patiently(partial(self._may_spend_on, successor)):
                return None
            self._tried.append(successor)
            return successor

    def _may_spend_on(self, contender: Contender) -> bool:
        """The call that has just failed is not recorded yet, and may itself have spent a cap."""
        with self.arena.db.read() as session:
            return bool(within_budget(self.arena, session, [contender], [side.answer for side in self.sides]))

    def _record(self, answer: Answer) -> None:
        with self.arena.db.write() as session:
            answer.record(self.arena, session, "battle", self.opened.battle_id)


async def _patiently(store: Callable[[], Result]) -> Result:
    for _ in range(STORE_PATIENCE):
        with suppress(*DATABASE_TROUBLE):
            return await asyncio.to_thread(store)
        await asyncio.sleep(1)
    return await asyncio.to_thread(store)
