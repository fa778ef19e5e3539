"""A turn's text as server-sent events of HTML, which htmx applies to the battle's page.

Events have no ids. After a dropped connection the stream starts over, and its first event fills the panes
afresh, so no process has to remember what a page already shows.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool

from app.battles.streaming.watching import Update
from app.db import DATABASE_TROUBLE
from app.errors import UserError
from app.markdown import AnswerStream

# Catching up on more than this would hold up the other streams on the event loop.
_MOST_CHARACTERS_ON_THE_LOOP = 4000
_DRAW_AGAIN_SECONDS = 1
# An event, since a comment would not reach the script that listens for silence.
_ALIVE = b"event: alive\n\n"


class _Pane:
    def __init__(self, element_id: str) -> None:
        self._selector = f"#{element_id}"
        self._answer = AnswerStream()
        self._started = False

    def partials(self, text: str) -> str:
        html = ""
        for patch in self._answer.feed(text):
            target = self._selector + ">:last-child" * patch.depth
            if patch.remove:
                html += _partial(f"{target}>:nth-last-child(-n+{patch.remove})", "delete", "")
            if patch.html:
                html += _partial(target, "append" if self._started else "innerHTML", patch.html)
            self._started = True
        return html


async def battle_events(
    updates: AsyncIterator[Update], turn: int, draw_battle: Callable[[], str]
) -> AsyncIterator[bytes]:
    """Text for the panes of `turn`, and last the whole battle as `draw_battle` then finds it."""
    a, b = _Pane(f"turn-{turn}-a"), _Pane(f"turn-{turn}-b")

    def both(update: Update) -> str:
        return a.partials(update.a) + b.partials(update.b)

    async for update in updates:
        # Text that is over comes with the whole battle. And another tab may have moved on to a later turn.
        if update.end or update.is_over or update.cursor.turn != turn:
            break
        is_long = len(update.a) + len(update.b) > _MOST_CHARACTERS_ON_THE_LOOP
        html = await run_in_threadpool(both, update) if is_long else both(update)
        yield _event(html) if html else _ALIVE
    # The voter may have erased their data meanwhile. The page finds that out when it connects again.
    with suppress(UserError):
        while True:
            with suppress(*DATABASE_TROUBLE):
                yield _event(await run_in_threadpool(draw_battle))
                return
            yield _ALIVE
            await asyncio.sleep(_DRAW_AGAIN_SECONDS)


def _partial(target: str, swap: str, html: str) -> str:
    return f'<hx-partial hx-target="{target}" hx-swap="{swap}">{html}</hx-partial>'


def _event(html: str) -> bytes:
    lines = html.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\ndata: ")
    return f"data: {lines}\n\n".encode()
