"""What the HTTP protocols share: connections, keys, deadlines and retries."""

import asyncio
import contextlib
import os
import random
import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Set
from typing import Any, ClassVar
from urllib.parse import parse_qsl

import aiohttp
import orjson

from app.providers.answer import MAX_ANSWER_LENGTH, Answer
from app.providers.base import Provider
from app.providers.choices import CONSTRAINT, choice_schema, may_refuse_choices
from app.providers.errors import PASSING_KINDS, ProviderError, fix_for_key, redact
from app.providers.faults import Fault, fault_of_event, fault_of_reply
from app.providers.likelihood import WeighedAnswer
from app.providers.proxy import proxy_for
from app.providers.read_gate import ReadGate
from app.providers.readiness import Readiness
from app.providers.receipt import Receipt
from app.providers.sse import EventReader, parse_json
from app.providers.types import Endpoint, Event, Request
from app.providers.watchdog import Watchdog

RETRY_WAITS = (0.3, 0.9)
RETRY_WINDOW_SECONDS = 5.0
CONNECT_SECONDS = 10.0
LIST_SECONDS = 20.0
USAGE_SECONDS = 2.0
"""How long a finished answer waits for its token counts."""

_MAX_ERROR_BYTES = 2**16
_MAX_LIST_BYTES = 2**25
_SHORTEST_SECRET = 4
# Fields that the arena adds by itself and can do without, and how a server's refusal names each.
_OPTIONAL_FIELDS = {
    "stream_options": re.compile("stream_options|include_usage"),
    "stream": re.compile(r"to stream|support stream|'stream'|stream(ing)? (is )?(not |un)supported", re.I),
    "max_tokens": re.compile("max_tokens"),
}


class RemoteProvider(Provider):
    default_base_url: ClassVar[str]
    chat_path: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._session: aiohttp.ClientSession | None = None
        # Azure's portal shows the whole address of a call, query included, and people paste that.
        address, _, query = (endpoint.base_url or self.default_base_url).partition("?")
        self.base_url = address.rstrip("/").removesuffix(self.chat_path)
        self._query = {**dict(parse_qsl(query)), **endpoint.query}
        self._proxy = proxy_for(self.base_url)
        self._refused_fields: dict[str, frozenset[str]] = {}  # by model

    @abstractmethod
    def _protocol_headers(self, key: str | None) -> dict[str, str]: ...

    @abstractmethod
    def _body(self, request: Request, refused: Set[str]) -> dict[str, Any]:
        """`refused` holds those of the optional fields that the server does not take as we set them."""

    @abstractmethod
    def _decode(self, event: dict[str, Any], answer: Answer) -> bool:
        """Feed one event to the answer, and say whether it is the stream's last."""

    def _streams(self, refused: Set[str]) -> bool:
        return self.endpoint.stream and "stream" not in refused

    def _expects_stream(self, body: dict[str, Any]) -> bool:
        return bool(body["stream"])

    def prepare(self, model: str) -> None:
        """A remote model needs nothing."""

    def readiness(self, model: str) -> Readiness:
        try:
            self._key()
        except ProviderError as error:
            return Readiness("unavailable", cause="misconfigured", detail=f"{error.detail} {error.fix}")
        return Readiness("ready")

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    async def stream(self, request: Request, receipt: Receipt) -> AsyncGenerator[Event, None]:
        self._key()  # without it nothing is sent, so no attempt goes on the receipt
        loop, deadlines = asyncio.get_running_loop(), request.deadlines
        started, gate = loop.time(), request.gate or ReadGate()
        waits, refused = iter(RETRY_WAITS), self._refused_fields.get(request.model, frozenset())
        for_this_prompt: set[str] = set()  # refused only because it is long
        while True:
            body, reader = self._body(request, refused), EventReader()
            answer = (WeighedAnswer if request.by_likelihood else Answer)(request, receipt)
            attempt, has_yielded = answer.attempt, False
            streams = self._expects_stream(body)
            patience = min(deadlines.first_token, deadlines.total) if streams else deadlines.total
            if not streams:
                attempt.start_unseen_work(confirmed=False)
            try:
                response = await self._send(self.chat_path, started + patience, body=body)
                # Only now is it known that they were the cause: some errors quote the whole request.
                self._refused_fields[request.model] = refused - for_this_prompt
                watchdog = Watchdog(deadlines, started, response.content.set_exception)
                transport = response.connection and response.connection.transport
                try:
                    # One generator from socket to caller: each further layer would cost every chunk.
                    ended = False
                    while not ended:
                        length, was_unseen = answer.length, attempt.is_working_unseen
                        if was_unseen and not answer.raw_reason:
                            watchdog.pause()
                        try:
                            chunk = await response.content.readany()
                        except (aiohttp.ClientError, OSError, ProviderError) as error:
                            _forgive_or_raise(error, answer)
                            break
                        ended = self._read(chunk, reader, answer)
                        if answer.events:
                            watchdog.pause()
                            has_yielded = True
                            events, answer.events = answer.events, []
                            for event in events:
                                yield event
                            if transport and answer.is_under_way and response.connection:
                                gate.hold(transport)
                            watchdog.note_progress()
                        elif answer.length > length or was_unseen:
                            watchdog.note_progress()
                        if answer.raw_reason:
                            watchdog.hurry(USAGE_SECONDS)
                    await _drain(response)
                finally:
                    watchdog.stop()
                    if transport:
                        gate.release(transport)  # or the connection's next answer would be held
                    response.release()
                break
            except Fault as fault:
                attempt.read_usage(fault.usage)
                # One JSON object that broke off had been written whole.
                attempt.refused = not (reader.is_one_object and fault.kind == "broken_stream")
                if choice_schema(request, refused) and may_refuse_choices(fault):
                    refused |= {CONSTRAINT}
                else:
                    refused |= (named := _field_named_by(fault, refused))
                    if fault.kind == "prompt_too_long":
                        for_this_prompt |= named
                if not has_yielded and self._body(request, refused) != body:
                    continue
                wait = None if has_yielded or fault.kind not in PASSING_KINDS else next(waits, None)
                if wait is not None:
                    wait = wait * random.uniform(0.7, 1) if fault.retry_after is None else fault.retry_after
                if wait is None or loop.time() + wait > started + min(RETRY_WINDOW_SECONDS, patience):
                    raise self._error(fault) from None
            finally:
                attempt.end_unseen_work()
            await asyncio.sleep(wait)
        answer.finish()
        for event in answer.events:
            yield event

    def _read(self, chunk: bytes, reader: EventReader, answer: Answer) -> bool:
        """Decode a chunk, which is empty at the end of the body, and say whether the stream has ended."""
        ended, is_whole = not chunk, False
        for data in reader.feed(chunk) if chunk else reader.end():
            if data == b"[DONE]":
                ended = is_whole = True
                break
            try:
                ended = self._read_event(parse_json(data), answer) or ended
            except (ValueError, TypeError, AttributeError, LookupError):
                # Skipping it might drop a part of the answer unseen.
                if not answer.raw_reason:
                    words = data[:_MAX_ERROR_BYTES].decode(errors="replace")
                    raise Fault("broken_stream", f"An event cannot be read: {words}") from None
            if reader.is_one_object:
                if not (answer.length or answer.raw_reason):
                    raise _fault_of_early_end(data[:_MAX_ERROR_BYTES])
                is_whole = True
                answer.attempt.end_unseen_work(counts=False)
        if answer.length > MAX_ANSWER_LENGTH:
            raise ProviderError("broken_stream", f"The answer ran past {MAX_ANSWER_LENGTH:,} characters.")
        if ended and not (answer.raw_reason or (is_whole and answer.length)):
            raise _fault_of_early_end(reader.stray)
        return ended

    def _read_event(self, event: dict[str, Any], answer: Answer) -> bool:
        try:
            if event.get("error") or "error" in (event.get("object"), event.get("type")):
                raise fault_of_event(event)
            return self._decode(event, answer)
        finally:
            # After the text, which the counts include; and from an event that is an error too.
            answer.attempt.read_usage(event.get("usage"))

    async def _get(self, path: str, query: dict[str, str] | None = None) -> tuple[list[str], dict[str, Any]]:
        """One page of a list of models: their ids, and the page."""
        deadline = asyncio.get_running_loop().time() + LIST_SECONDS
        try:
            async with await self._send(path, deadline, query=query) as response:
                body = await _read_some(response, _MAX_LIST_BYTES, deadline)
            page = parse_json(body)
            if isinstance(page, list):  # Together
                page = {"data": page}
            return [str(model["id"]) for model in page["data"] or ()], page
        except Fault as fault:
            raise self._error(fault) from None
        except (ValueError, TypeError, LookupError):
            raise ProviderError("not_found", "The server's reply is not a list of models.") from None

    async def _send(
        self,
        path: str,
        deadline: float,
        body: dict[str, Any] | None = None,
        query: dict[str, str] | None = None,
    ) -> aiohttp.ClientResponse:
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._open_session().request(
                    "GET" if body is None else "POST",
                    self.base_url + path,
                    params={**self._query, **(query or {})},
                    headers=self._headers(),
                    data=None if body is None else orjson.dumps(body, default=dict),
                    proxy=self._proxy,
                    allow_redirects=False,
                )
        except (ValueError, orjson.JSONEncodeError, aiohttp.NonHttpUrlClientError) as error:
            if isinstance(error, aiohttp.ClientSSLError):
                raise Fault("unavailable", str(error)) from None
            raise Fault("bad_request", f"The address, a header or a param cannot be sent: {error}") from None
        except aiohttp.ClientError as error:
            raise Fault("unavailable", str(error) or type(error).__name__) from None
        except TimeoutError:
            raise ProviderError("timeout", "The server did not reply in time.") from None
        if response.status >= 300:
            async with response:
                reply = await _read_some(response, _MAX_ERROR_BYTES, deadline)
            raise fault_of_reply(response.status, response.headers, reply)
        return response

    def _open_session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                # By default the 101st stream would wait for another to end.
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
                # A cookie would tie one voter's request to the next one's.
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        return self._session

    def _headers(self) -> dict[str, str]:
        key, key_header = self._key(), self.endpoint.api_key_header
        headers = {
            "content-type": "application/json",
            "accept-encoding": "identity",
            "user-agent": "preference-arena",
            **self._protocol_headers(None if key_header else key),
            **({key_header: key} if key and key_header else {}),
            **self.endpoint.headers,
        }
        return {name.lower(): value for name, value in headers.items()}

    def _key(self) -> str | None:
        name = self.endpoint.api_key_env
        if not name:
            return None
        key = os.environ.get(name, "").strip()
        if key and key.isascii() and key.isprintable():
            return key
        problem = "holds characters that no key has" if key else "is not set"
        raise ProviderError(
            "auth",
            f"The environment variable {name} {problem}.",
            fix="Set it to your API key where the arena runs, and start the arena again.",
        )

    def _error(self, fault: Fault) -> ProviderError:
        query = (value for name, value in self._query.items() if name != "api-version")
        secrets = [self._key() or "", *self.endpoint.headers.values(), *query]
        secrets += [value.rpartition(" ")[2] for value in secrets]  # the token without "Bearer" or "Basic"
        detail = redact(fault.detail, (s for s in secrets if len(s) >= _SHORTEST_SECRET))
        fix = fault.fix or (fix_for_key(self.endpoint.api_key_env) if fault.kind == "auth" else None)
        return ProviderError(fault.kind, detail, fix=fix, retry_after=fault.retry_after)


def _field_named_by(fault: Fault, known: Set[str]) -> set[str]:
    """The first optional field that a refusal names, if any, besides those that are known."""
    if fault.kind in ("bad_request", "prompt_too_long"):
        for field, wording in _OPTIONAL_FIELDS.items():
            if field not in known and wording.search(fault.detail):
                return {field}
    return set()


def _forgive_or_raise(error: Exception, answer: Answer) -> None:
    """After the finish reason only the token counts are missing, and they can be estimated."""
    if answer.raw_reason:
        return
    if isinstance(error, ProviderError):
        raise error
    raise Fault("broken_stream", f"The connection broke in mid-answer: {error}") from None


def _fault_of_early_end(stray: bytes) -> Fault:
    if not stray:
        return Fault("broken_stream", "The stream ended with no finish reason.")
    with contextlib.suppress(ValueError, AttributeError):
        if (body := parse_json(stray)).get("error"):
            return fault_of_event(body)
    return Fault("broken_stream", f"The reply is not an answer: {stray.decode(errors='replace')}")


async def _read_some(response: aiohttp.ClientResponse, limit: int, deadline: float) -> bytes:
    """As much of a body as comes by the deadline, up to about `limit` bytes."""
    body = bytearray()
    with contextlib.suppress(aiohttp.ClientError, OSError, ProviderError):
        async with asyncio.timeout_at(deadline):
            while len(body) < limit and (chunk := await response.content.readany()):
                body += chunk
    return bytes(body)


async def _drain(response: aiohttp.ClientResponse) -> None:
    """A connection is used again only if its body was read to the end, just after the last event."""
    if not response.content.is_eof():
        await _read_some(response, _MAX_ERROR_BYTES, asyncio.get_running_loop().time() + 0.1)
