"""Calls a model, and records what it cost and how it went."""

import logging
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import bindparam, update
from sqlalchemy.orm import Session

from app.catalog.contenders import Contender
from app.catalog.tables import Call, Model, ModelVersion
from app.context import Arena, Providers
from app.db import now
from app.providers import (
    Finished,
    Message,
    ProviderError,
    ReadGate,
    Reasoning,
    Receipt,
    Text,
    WasReasoning,
    mentions_marker,
)
from app.text import storable

log = logging.getLogger(__name__)
MAX_REASONING_CHARACTERS = 200_000
# A run is a load of its own, with prompts of its own: its rate limits and timeouts say nothing of battles.
_RUN_PURPOSES = ("study", "judge", "topics")
_RECOVER = (
    update(Model)
    .where(Model.id == bindparam("model"), Model.failures_in_a_row > 0)
    .values(failures_in_a_row=0, resting_until=None)
)


def safety_identifier(arena: Arena, voter_id: int) -> str:
    """Stands for a voter at the providers that ask for that. It matches no other hash or export."""
    return arena.lasting_hash("safety-identifier", str(voter_id))[:32]


class Answer:
    """One model's answer as it arrives. `run` fills it; it can be read meanwhile, and recorded after."""

    def __init__(
        self,
        contender: Contender,
        messages: Sequence[Message],
        user: str | None = None,
        gate: ReadGate | None = None,
    ) -> None:
        self.contender = contender
        self.messages = messages
        self.request = replace(contender.request(messages), user=user, gate=gate)
        self.receipt = Receipt()
        self.pieces: list[str] = []
        self.length = 0
        self.finished: Finished | None = None
        self.error: ProviderError | None = None
        # Whether text that had arrived as the answer turned out to be reasoning.
        self.retracted = False
        self._reasoning: list[str] = []
        self._first_text_seconds: float | None = None
        self._seconds = 0.0

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def reasoning(self) -> str:
        whole = "".join(self._reasoning)
        return (
            whole if len(whole) <= MAX_REASONING_CHARACTERS else whole[: MAX_REASONING_CHARACTERS - 1] + "…"
        )

    @property
    def cost(self) -> float | None:
        """So far. This is the one place where usage becomes money."""
        usage, prices = self.receipt.usage, self.contender.config.prices
        return prices.cost_of(usage.input_tokens, usage.output_tokens) if prices else None

    async def run(self, providers: Providers, max_characters: int) -> None:
        """Ends with `finished` or `error` set, or with neither when cancelled."""
        started = time.monotonic()
        stream = providers[self.contender.config.provider].stream(self.request, self.receipt)
        try:
            async with aclosing(stream) as events:
                async for event in events:
                    if isinstance(event, Text):
                        if self._first_text_seconds is None:
                            self._first_text_seconds = time.monotonic() - started
                        self.pieces.append(event.text)
                        self.length += len(event.text)
                        if self.length > max_characters:
                            self._cut_off(max_characters)
                            break
                    elif isinstance(event, Reasoning):
                        self._reasoning.append(event.text)
                    elif isinstance(event, WasReasoning):
                        self._reasoning += self.pieces
                        self.pieces, self.length, self.retracted = [], 0, True
                        self._first_text_seconds = None
                    else:
                        self.finished = event
        except ProviderError as error:
            self.error = error
        finally:
            self._seconds = time.monotonic() - started

    def _cut_off(self, length: int) -> None:
        self.pieces[-1] = self.pieces[-1][: length - self.length]
        self.length = length
        self.finished = Finished("cut_off", "max_answer_characters")

    def record(self, arena: Arena, session: Session, purpose: str, subject: str | None = None) -> Call:
        """Store the call, and update the model's health."""
        finished, error, usage = self.finished, self.error, self.receipt.usage
        call = Call(
            version_id=self.contender.version_id,
            purpose=purpose,
            subject=subject,
            result=finished.reason if finished else "failed" if error else "cancelled",
            raw_finish_reason=finished.raw_reason if finished else None,
            error_kind=error.kind if error else None,
            error=storable(error.detail) if error else None,
            reported_id=self.receipt.reported_model,
            host=self.receipt.host,
            first_text_seconds=self._first_text_seconds,
            seconds=self._seconds,
            characters=self.length,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            usage_estimated=usage.estimated,
            cost=self.cost,
        )
        session.add(call)
        self._update_health(arena, session, purpose)
        self._update_version(session, call.reported_id)
        session.flush()
        return call

    def _update_health(self, arena: Arena, session: Session, purpose: str) -> None:
        if self.finished:
            session.connection().execute(_RECOVER, {"model": self.contender.model_id})
        elif self.error and self._counts_against_model(self.error, purpose):
            log.warning("%s failed: %s. The console has the details.", self.contender.label, self.error.kind)
            model = (
                update(Model)
                .where(Model.id == self.contender.model_id)
                .execution_options(synchronize_session=False)
            )
            counted = model.values(failures_in_a_row=Model.failures_in_a_row + 1).returning(
                Model.failures_in_a_row
            )
            beyond = session.scalars(counted).one() - arena.config.battles.rest_after_failures
            if beyond >= 0:
                # Each failure straight after a rest doubles the next one, up to sixteen times the first.
                rest = timedelta(seconds=arena.config.battles.rest_seconds * 2 ** min(beyond, 4))
                session.execute(model.values(resting_until=now() + rest))

    def _counts_against_model(self, error: ProviderError, purpose: str) -> bool:
        # Servers refuse images of odd shapes, and no voter may put a model to rest by sending those.
        if error.kind == "bad_request" and self.request.images:
            return False
        return error.is_lasting if purpose in _RUN_PURPOSES else error.is_outage

    def _update_version(self, session: Session, reported_id: str | None) -> None:
        if not (self.finished or self.retracted):
            return
        version = session.get_one(ModelVersion, self.contender.version_id)
        # A voter can ask any model to write the tag. So that must not hold its answers back for good.
        if self.retracted and not mentions_marker(self.request):
            version.opens_in_reasoning = True
        elif self.finished and not self._reasoning:
            version.opens_in_reasoning = False
        if reported_id and reported_id != version.reported_id:
            if version.reported_id is not None:
                log.warning("%s now answers as %r, not %r.", version.label, reported_id, version.reported_id)
                version.previous_reported_id, version.reported_id_changed_at = version.reported_id, now()
            version.reported_id = reported_id
