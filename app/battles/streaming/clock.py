"""Decides when the turns of this process read their models, and release text.

Most of what a read or an update costs does not depend on its length. So a crowd gets fewer and longer ones,
and a crowd that is too large for the process gets as few as it takes.
"""

import asyncio
import time
from collections.abc import Callable, Sequence

from app.battles.streaming.turn import RunningTurn

TICK_SECONDS = 0.1
CROWD = 20
CROWDED_TICK_SECONDS = 0.2
# A crowd is served in groups, so that votes and new battles get their turn in between.
GROUP = 25
# Turns of the event loop that take waiting bytes to an answer, or released text to its streams.
_LOOP_TURNS = 2


async def keep_pacing(running: Callable[[], list[RunningTurn]]) -> None:
    while True:
        turns = running()
        if len(turns) <= CROWD:
            for turn in turns:
                turn.gate.is_holding = False
                turn.gate.let_through()
                turn.tick()
            await asyncio.sleep(TICK_SECONDS)
            continue
        for start in range(0, len(turns), GROUP):
            group = turns[start : start + GROUP]
            spent = await _serve(group)
            share = CROWDED_TICK_SECONDS * len(group) / len(turns)
            await asyncio.sleep(max(share - spent, 0))


async def _serve(group: Sequence[RunningTurn]) -> float:
    """Reads just before it releases, so that waiting to be read adds no lag. Returns the seconds taken."""
    started = time.monotonic()
    for turn in group:
        turn.gate.is_holding = True
        turn.gate.let_through()
    await _let_others_run()
    for turn in group:
        turn.tick()
    await _let_others_run()
    return time.monotonic() - started


async def _let_others_run() -> None:
    for _ in range(_LOOP_TURNS):
        await asyncio.sleep(0)
