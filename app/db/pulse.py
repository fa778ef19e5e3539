"""Tells a frozen Postgres from a slow query, so that a web process can stop waiting for the first.

The kernel of a frozen server still accepts connections and acknowledges packets, so neither TCP's timeouts
nor the server's own ever fire. A deadline on each query would cut off honest long ones. Instead, once all
connections have been silent for a moment, a new one asks `SELECT 1`, which any live server answers at once.
"""

import math
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from multiprocessing.connection import wait
from typing import Any

import psycopg
from psycopg.waiting import Ready
from sqlalchemy import Engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

# What is raised where the database may well answer a little later.
DATABASE_TROUBLE = (OperationalError, InterfaceError, PoolTimeout)
# Seconds of silence before the question is asked, and then before the server counts as frozen.
ASK_AFTER = 1.0
FROZEN_AFTER = 5.0

_is_patient = ContextVar("is_patient", default=False)


@contextmanager
def patient() -> Iterator[None]:
    """For work in a web process that would rather wait for the end of a freeze than fail."""
    token = _is_patient.set(True)
    try:
        yield
    finally:
        _is_patient.reset(token)


class Pulse:
    """What this process has lately heard from its database. Times are those of `time.monotonic`."""

    def __init__(self, engine: Engine) -> None:
        # Set in a web process. Commands, jobs and tasks wait, since nobody gains by their giving up.
        self.gives_up = False
        # When the database last failed, or was last silent on all connections while one of them waited.
        self.troubled_at = -math.inf
        self._heard_at = -math.inf
        self._unanswered_since = math.inf
        self._asking = threading.Lock()
        event.listen(engine, "handle_error", self._note_error)
        if engine.dialect.name == "postgresql":
            event.listen(engine, "do_connect", self._connect)

    def _note_error(self, context: ExceptionContext) -> None:
        if isinstance(context.sqlalchemy_exception, DATABASE_TROUBLE):
            self.troubled_at = time.monotonic()

    def _connect(self, _dialect: Any, _record: Any, address: Any, options: Any) -> "_Connection":
        self._address, self._options = address, options
        self._refuse_if_frozen()
        started = time.monotonic()
        try:
            connection = _Connection.connect(*address, **options)
        except psycopg.errors.ConnectionTimeout:
            if self._heard_at < started:
                self._ask(-math.inf)  # frozen from now on, or the next in the queue would wait as long again
            raise
        connection.pulse = self
        self._hear()
        return connection

    def _hear(self) -> None:
        self._heard_at, self._unanswered_since = time.monotonic(), math.inf

    def listen(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Passes on psycopg's steps of one exchange. It is woken ten times a second while nothing comes."""
        started = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                ready = yield awaited
                if ready & Ready.R:
                    self._hear()
                elif not ready:
                    self._bear_silence(started)
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value

    def _bear_silence(self, waiting_since: float) -> None:
        self._refuse_if_frozen()
        now = time.monotonic()
        if now - max(waiting_since, self._heard_at) > ASK_AFTER:
            self.troubled_at = now
            self._ask(now)

    def _refuse_if_frozen(self) -> None:
        if time.monotonic() - self._unanswered_since > FROZEN_AFTER and not _is_patient.get():
            self._ask(self._unanswered_since)
            raise _Frozen("the server keeps its connections open, but has stopped answering")

    def _ask(self, since: float) -> None:
        if self.gives_up:
            self._unanswered_since = min(self._unanswered_since, since)
            if self._asking.acquire(blocking=False):
                threading.Thread(target=self._keep_asking, daemon=True).start()

    def _keep_asking(self) -> None:
        while self._unanswered_since < math.inf:
            if self._is_answered():
                self._hear()
        self._asking.release()

    def _is_answered(self) -> bool:
        """On a connection of its own, since the pool's may all be waiting. A refusal is an answer too."""
        try:
            with closing(psycopg.connect(*self._address, **self._options)) as connection:
                connection.pgconn.send_query(b"SELECT 1")  # a pooler would accept the connection by itself
                # Not for ever: this server may stay frozen while another takes over its address.
                if not wait([connection.fileno()], FROZEN_AFTER):
                    return False
                connection.pgconn.consume_input()
        except psycopg.Error as error:
            return not isinstance(error, psycopg.errors.ConnectionTimeout)
        return True


class _Frozen(psycopg.OperationalError):
    pass


class _Connection(psycopg.Connection[Any]):
    pulse: Pulse | None = None

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        try:
            return super().wait(self.pulse.listen(gen) if self.pulse else gen, *args, **options)
        except _Frozen:
            # When the server wakes, it finds the connection closed and undoes what was not committed.
            self.close()
            raise
