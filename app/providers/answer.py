"""Gathers one answer from any protocol: keeps reasoning apart, and judges the ending."""

import re
from enum import Enum, auto
from typing import Any

from app.providers.errors import PROVIDER_IS_FAILING, ProviderError
from app.providers.markers import markers_with
from app.providers.receipt import Attempt, Receipt
from app.providers.text import Cleaner, clean
from app.providers.types import (
    BY_LIKELIHOOD,
    Event,
    Finished,
    FinishReason,
    Reasoning,
    Request,
    Text,
    WasReasoning,
)

MAX_ANSWER_LENGTH = 2_000_000

_REASONS: dict[str, FinishReason] = {
    **dict.fromkeys(("stop", "end_turn", "eos", "eos_token", "stop_sequence", "complete"), "done"),
    **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), "cut_off"),
    **dict.fromkeys(("content_filter", "refusal"), "filtered"),
    # Gemini's own.
    **dict.fromkeys(("safety", "recitation", "prohibited_content", "blocklist", "spii"), "filtered"),
    # The Responses API's statuses, and its reasons for an incomplete response.
    "completed": "done",
    BY_LIKELIHOOD: "done",
    **dict.fromkeys(("incomplete", "max_output_tokens", "max_messages"), "cut_off"),
    "reasoning_deadline_exceeded": "cut_off",
}
# Failures dressed as endings, by OpenRouter and Mistral, vLLM, DeepSeek, and the Responses API.
_FAILED_REASONS = ("error", "abort", "aborted", "insufficient_system_resource", "cancelled", "queued")

_BLANK_LINES = re.compile(r"\A\s*\n")


class _State(Enum):
    STARTING = auto()  # nothing but white space so far, or a part of an opening tag
    THINKING = auto()  # after an opening tag
    HOLDING = auto()  # presumably after an opening tag that the model's template wrote
    WATCHING = auto()  # in the answer, unless a lone closing tag is still to come
    ANSWERING = auto()


class Answer:
    """Decoders feed it; the stream's reader takes `events` from it."""

    def __init__(self, request: Request, receipt: Receipt) -> None:
        self.attempt = Attempt(request)
        receipt.attempts.append(self.attempt)
        self.events: list[Event] = []
        self.length = 0
        """Characters received so far, reasoning and held text included."""
        self.raw_reason: str | None = None
        self._receipt = receipt
        self._request = request
        self._state = _State.STARTING
        self._markers = markers_with(request.reasoning_markers)
        self._closers = self._markers.lone_closers
        self._pending = ""  # may turn out to be a tag
        self._text: list[str] = []
        self._held: list[str] = []
        self._reasoning: list[str] = []
        self._has_reasoned = False
        self._text_cleaner = Cleaner()
        self._reasoning_cleaner = Cleaner()

    @property
    def is_under_way(self) -> bool:
        """Text has come, and no finish reason yet."""
        return bool(self._text) and not self.raw_reason

    def note_origin(self, reply: dict[str, Any]) -> None:
        """Keep the model's id as the provider gives it, and the host that OpenRouter names."""
        if (model := reply.get("model")) and model != self._receipt.reported_model:
            self._receipt.reported_model = clean(str(model)[:200])
        if (host := reply.get("provider")) and isinstance(host, str):
            self._receipt.host = clean(host[:200])

    def add_text(self, text: str) -> None:
        self.length += len(text)
        self.attempt.note_output(text)
        text = self._text_cleaner.feed(text)
        if self._state is _State.ANSWERING or (
            self._state is _State.WATCHING
            and not self._pending
            and not self._closers.first_character.search(text)
        ):
            self._emit_text(text)
        else:
            self._split(text)

    def add_reasoning(self, text: str) -> None:
        self.length += len(text)
        self.attempt.note_output(text)
        self._has_reasoned = True
        self._emit_reasoning(self._reasoning_cleaner.feed(text))

    def add_logprobs(self, tokens: Any) -> None:
        """Each token with its `top_logprobs`. They matter only where it is read by likelihood."""

    def finish(self) -> None:
        """Add the last events of a reply that is known to be whole, or raise where it is no answer."""
        reason, raw_reason = self._end()
        if not self._text:
            what = "Only reasoning came" if self._reasoning else "The answer was empty"
            raise ProviderError("empty", f"{what}; the finish reason was {raw_reason!r}.")
        self.events.append(Finished(reason, raw_reason))

    def _end(self) -> tuple[FinishReason, str | None]:
        """Raises where the provider gave up, or filtered all of the answer."""
        raw_reason = clean(self.raw_reason)[:100] if self.raw_reason else None
        # Gemini adds the cause, as in "content_filter: RECITATION".
        word = (raw_reason or "").partition(":")[0].strip().lower()
        if word in _FAILED_REASONS:
            self.attempt.refused = True
            detail = f"The provider gave up with finish reason {raw_reason!r}."
            raise ProviderError("unavailable", detail, fix=PROVIDER_IS_FAILING)
        reason = _REASONS.get(word, "unknown")
        self._flush(reason)
        if not self._text and reason == "filtered":
            raise ProviderError("prompt_filtered", f"No answer came; the finish reason was {raw_reason!r}.")
        return reason, raw_reason

    def _flush(self, reason: FinishReason) -> None:
        rest = self._pending + self._text_cleaner.flush()
        if self._state is _State.HOLDING:
            rest = "".join(self._held) + rest
        # Held text that ran into the token limit is reasoning that never got to its closing tag.
        if self._state is _State.THINKING or (self._state is _State.HOLDING and reason == "cut_off"):
            self._emit_reasoning(rest)
        elif self._text or rest.strip():
            self._emit_text(rest)

    def _split(self, text: str) -> None:
        text, self._pending = self._pending + text, ""
        while text:
            if self._state is _State.STARTING:
                text = self._start(text)
            elif self._state is _State.ANSWERING:
                self._emit_text(text)
                return
            else:
                text = self._seek_closing_tag(text)

    def _start(self, text: str) -> str:
        """An opening tag counts only at the start: further on, the answer is talking about tags."""
        stripped = text.lstrip()
        if self._markers.may_yet_open(stripped):
            self._pending = text[-1000:]
            return ""
        if opening := self._markers.opening_of(stripped):
            self._state, self._closers = _State.THINKING, self._markers.closers[opening]
            return stripped[len(opening) :]
        if self._has_reasoned:
            self._state = _State.ANSWERING
        else:
            self._state = _State.HOLDING if self._request.opens_in_reasoning else _State.WATCHING
        # Blank lines at the start would show which model has been thinking.
        return _BLANK_LINES.sub("", text)

    def _seek_closing_tag(self, text: str) -> str:
        before, tag, after = self._closers.partition(text)
        if not tag:
            self._pending = after
        if self._state is _State.THINKING:
            self._emit_reasoning(before)
        elif self._state is _State.HOLDING:
            self._held.append(before)
        elif self._text or before.strip():
            self._emit_text(before)
        elif not tag:
            self._pending = before + self._pending
        return self._close_reasoning(tag, after) if tag else ""

    def _close_reasoning(self, tag: str, after: str) -> str:
        if self._state is _State.HOLDING:
            self._emit_reasoning("".join(self._held))
        elif self._state is _State.WATCHING and self._text:
            if self._markers.is_quoted_after("".join(self._text)):
                self._state = _State.ANSWERING
                return tag + after
            self.events.append(WasReasoning())
            self._reasoning += self._text
            self._text = []
        self._state, self._has_reasoned = _State.STARTING, True
        return after

    def _emit_text(self, text: str) -> None:
        if text:
            self._text.append(text)
            self.events.append(Text(text))

    def _emit_reasoning(self, text: str) -> None:
        if text:
            self._reasoning.append(text)
            self.events.append(Reasoning(text))
