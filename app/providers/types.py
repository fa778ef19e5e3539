"""What goes into a provider, and what comes out."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from app.providers.read_gate import ReadGate

Protocol = Literal["openai", "responses", "anthropic", "http", "local"]
FinishReason = Literal["done", "cut_off", "filtered", "unknown"]
# The reasons for which an answer lacks its end.
CUT_OFF = ("cut_off", "filtered")
# The raw finish reason of an answer that was read by likelihood, and the protocols that can give one.
BY_LIKELIHOOD = "likelihood"
LIKELIHOOD_PROTOCOLS = ("openai", "responses", "local")


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes = field(repr=False)
    width: int
    height: int

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    content: str
    choices: tuple[str, ...] = ()
    """The only replies that this message allows. The model is held to them where its provider can do that."""
    images: tuple[Image, ...] = ()
    """They stand before the text. Only a user's message has any."""
    by_likelihood: bool = False
    """The model writes no reply. The likeliest of `choices` stands for one."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where a provider is, and how to talk to it."""

    protocol: Protocol
    base_url: str | None = None
    """The protocol's own maker where unset."""
    api_key_env: str | None = None
    """The environment variable that holds the key. Where unset, no key is sent."""
    headers: Mapping[str, str] = field(default_factory=dict)
    api_key_header: str | None = None
    """A header that carries the bare key in place of the protocol's own, such as Azure's `api-key`."""
    query: Mapping[str, str] = field(default_factory=dict)
    """Added to every address, such as Azure's `api-version`."""
    stream_options: bool = True
    """Whether to ask an `openai` server for token counts. Some servers refuse the question."""
    stream: bool = True
    """Whether to ask for a stream. A reply that is one JSON object is read either way."""
    safety_identifier: bool = False
    """Whether to send `Request.user`, so that the provider can tell one abuser from the whole site."""
    models_dir: Path | None = None
    """A folder whose subfolders the `local` protocol looks in before it asks Hugging Face."""
    body: Mapping[str, Any] | None = None
    """What the `http` protocol sends, with placeholders for the prompt."""
    answer: str | None = None
    """Where the `http` protocol finds the answer in a reply, as a JMESPath."""


@dataclass(frozen=True, slots=True)
class Deadlines:
    """Seconds to wait. Reasoning counts as progress; pings and comment lines do not."""

    first_token: float = 90.0
    silence: float = 60.0
    total: float = 600.0


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    messages: Sequence[Message]
    system_prompt: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    """Sent as they are, beside the messages."""
    deadlines: Deadlines = Deadlines()
    opens_in_reasoning: bool = False
    """The model's template opens a think tag for it, so text is held back until the closing one."""
    reasoning_markers: tuple[str, str] | None = None
    """What this model writes before and after its reasoning, besides the markers that are known."""
    user: str | None = None
    """Stands for whoever wrote the prompt, and tells nothing about them."""
    gate: ReadGate | None = field(default=None, compare=False)
    """May hold a remote answer back, between its first text and its finish reason."""

    @property
    def choices(self) -> tuple[str, ...]:
        return self.messages[-1].choices if self.messages else ()

    @property
    def by_likelihood(self) -> bool:
        return bool(self.messages) and self.messages[-1].by_likelihood

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str


@dataclass(frozen=True, slots=True)
class WasReasoning:
    """A closing think tag came with no opening one: all `Text` so far was reasoning."""


@dataclass(frozen=True, slots=True)
class Finished:
    """The last event of every stream that does not raise."""

    reason: FinishReason
    raw_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False


Event = Text | Reasoning | WasReasoning | Finished
