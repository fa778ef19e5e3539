"""How long work says how far it has come, and the sentences for its steps and for an early end."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.context import Arena
from app.notices import Notice, Wording

# Called with the step, and the share of it that is done where that is known. It may raise, to stop the work.
Progress = Callable[[Notice, float | None], None]

# The one step that a stop does not end, since what it clears up after has happened.
CLEARING_UP = Notice("clearing_up")
CUT_OFF = Notice("cut_off")
TASK_WORDING = Wording(
    {
        "starting": "Starting",
        "preparing": "Preparing",
        "waiting": "Waiting for other work of the same kind",
        "reading": "Reading",
        "comparing": "Comparing",
        "keeping": "Keeping the votes",
        "storing": "Storing",
        "undoing": "Undoing",
        "clearing_up": "Clearing up",
        "exporting": "Exporting",
        "reading_back": "Reading back",
        "rating": "Rating: {board}, {method}",
        "fitting_snapshots": "Fitting its snapshots",
        "fetching": "Fetching {models[0]}",
        "waiting_for_provider": "Waiting for the provider of {models[0]}",
        "answering": "Answering",
        "checking": "Checking answers",
        "rewording": "Rewording",
        "probing": "Probing",
        "judging": "Judging",
        "grading": "Grading",
        "labelling": "Labelling",
        "stopped": "It was stopped by {by}.",
        "cut_off": "It was cut off, as by a restart.",
    }
)
_POLL_SECONDS = 0.1


def silent(step: Notice, share: float | None) -> None:
    pass


@contextmanager
def waiting_for(arena: Arena, lock: str, progress: Progress) -> Iterator[None]:
    """Holds the lock. It keeps reporting while it waits, so that the wait can be stopped."""
    while True:
        with arena.db.lock(lock, wait=False) as held:
            if held:
                yield
                return
        progress(Notice("waiting"), None)
        time.sleep(_POLL_SECONDS)
