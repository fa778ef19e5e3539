"""How much a request may hold. A body is measured as it arrives, before a route checks its items."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote_plus

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message, Receive

from app.languages import N_, _, ngettext

MAX_ADDRESS_BYTES = 16_000
MAX_HEAD_BYTES = 64_000
MAX_BODY_BYTES = 2_500_000
MAX_VALUES = 1000
MAX_DEPTH = 20
MAX_TEXT_CHARACTERS = 200_000
ADDRESS_TOO_LONG = N_("The address is longer than the limit of {limit:,} bytes.")

# A prompt's limit is a setting, and its refusal has a code of its own that programs rely on.
_HAS_OWN_LIMIT = "prompt"
# A string, the start of a list or a map, or a number or word. Nothing here can make the search go back.
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[{]|[^\s"\[\]{},:]++', re.DOTALL)
_STRAY_PERCENT = re.compile(rb"%(?![0-9a-fA-F]{2})")


def allow_body(request: Request, size: int) -> None:
    """Raise the size limit for an upload. Call it once the sender is known, before reading the body."""
    request.state.max_body_bytes = size


def check_address(request: Request) -> None:
    query: bytes = request.scope["query_string"]
    if len(request.scope["raw_path"]) + len(query) > MAX_ADDRESS_BYTES:
        raise HTTPException(414, _(ADDRESS_TOO_LONG, limit=MAX_ADDRESS_BYTES))
    _check_count(query.count(b"&") + 1)


def bounded(request: Request, receive: Receive) -> Receive:
    """The body stays unread until a route asks for it, so a stranger's upload can be refused unread."""
    receive = _limited_in_size(request, receive)
    # Forms are told apart as Starlette does it. Whatever else a route can parse is JSON.
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind == b"multipart/form-data":
        return _Multipart(options.get(b"boundary", b""), receive).receive
    check = _check_form if kind == b"application/x-www-form-urlencoded" else _check_json

    async def receive_whole() -> Message:
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            _check_size_without_files(len(body))
            if not message.get("more_body"):
                check(whole := bytes(body))
                return {**message, "body": whole}
        return message

    return receive_whole


def _limited_in_size(request: Request, receive: Receive) -> Receive:
    declared = request.headers.get("content-length", "")
    received = 0

    def check(size: int) -> None:
        if size > (limit := getattr(request.state, "max_body_bytes", MAX_BODY_BYTES)):
            raise HTTPException(
                413,
                ngettext(
                    "The request is larger than the limit of {n:,} byte.",
                    "The request is larger than the limit of {n:,} bytes.",
                    limit,
                ),
            )

    async def receive_within_limit() -> Message:
        nonlocal received
        check(int(declared) if declared.isdecimal() else 0)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_within_limit


def _check_form(body: bytes) -> None:
    _check_count(body.count(b"&") + 1)
    if _count(_STRAY_PERCENT.finditer(body), MAX_VALUES + 1) > MAX_VALUES:  # each is slow to decode
        raise HTTPException(
            422, _("The form has over {limit:,} stray percent signs. Write each as %25.", limit=MAX_VALUES)
        )
    for field in body.decode("latin-1").split("&"):
        if len(field) > MAX_TEXT_CHARACTERS:  # decoding only shortens it
            name, _equals, value = field.partition("=")
            if name != _HAS_OWN_LIMIT:
                _check_field(unquote_plus(name), unquote_plus(value))


def _check_json(body: bytes) -> None:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        # Counted roughly before anything is built. With its name, a value is two tokens at most.
        _check_count(_count(_JSON_TOKEN.finditer(text), 2 * MAX_VALUES + 2) // 2)
        level: list[tuple[str, Any]] = [("", json.loads(text))]
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        return  # the route reports what is not JSON, in its usual words
    count = 0
    for _depth in range(MAX_DEPTH + 1):
        level = [member for name, value in level for member in _members(name, value)]
        count += len(level)
        _check_count(count)
        for name, value in level:
            _check_field(name, value if isinstance(value, str) else "")
    if level:
        raise _too_deep()


def _count(matches: Iterator[object], most: int) -> int:
    return sum(1 for _ in islice(matches, most))


def _members(name: str, value: object) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [(f"{name[:50]}[{place}]", item) for place, item in enumerate(value)]
    return list(value.items()) if isinstance(value, dict) else []


class _Multipart:
    """Follows a form as it streams past, and keeps none of its files."""

    def __init__(self, boundary: bytes, source: Receive) -> None:
        self.source = source
        self.parts = self.size_without_files = 0
        self.header_name = self.header_value = b""
        self.name: str | None = None  # of the text field being read
        self.text = bytearray()
        self.parser: MultipartParser | None = None
        with suppress(FormParserError):
            self.parser = MultipartParser(
                boundary,
                {
                    "on_part_begin": self._begin_part,
                    "on_header_field": self._add_to_header_name,
                    "on_header_value": self._add_to_header_value,
                    "on_header_end": self._end_header,
                    "on_part_data": self._add_data,
                    "on_part_end": self._end_part,
                },
            )

    async def receive(self) -> Message:
        message = await self.source()
        piece = message.get("body", b"")
        self.size_without_files += len(piece)
        with suppress(FormParserError):  # the route's own parser meets the same fault, and reports it
            if self.parser:
                self.parser.write(piece)
        _check_size_without_files(self.size_without_files)
        return message

    def _begin_part(self) -> None:
        self.parts += 1
        _check_count(self.parts)
        self.name, self.text = "", bytearray()

    def _add_to_header_name(self, data: bytes, start: int, end: int) -> None:
        self.header_name += data[start:end]

    def _add_to_header_value(self, data: bytes, start: int, end: int) -> None:
        self.header_value += data[start:end]

    def _end_header(self) -> None:
        if self.header_name.lower() == b"content-disposition":
            _kind, options = parse_options_header(self.header_value)
            self.name = None if b"filename" in options else options.get(b"name", b"").decode(errors="replace")
        self.header_name = self.header_value = b""

    def _add_data(self, data: bytes, start: int, end: int) -> None:
        if self.name is None:
            self.size_without_files -= end - start
        else:
            self.text += data[start:end]

    def _end_part(self) -> None:
        if self.name is not None:
            _check_field(self.name, self.text.decode(errors="surrogateescape"))


def _check_size_without_files(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(
            413,
            _(
                "The request, apart from its files, is larger than the limit of {limit:,} bytes.",
                limit=MAX_BODY_BYTES,
            ),
        )


def _check_count(count: int) -> None:
    if count > MAX_VALUES:
        raise HTTPException(
            422, _("The request holds more than {limit:,} values, which is the limit.", limit=MAX_VALUES)
        )


def _check_field(name: str, text: str) -> None:
    length = max(len(name), len(text))
    if length > MAX_TEXT_CHARACTERS and name != _HAS_OWN_LIMIT:
        raise HTTPException(
            422,
            ngettext(
                "The field {name!r} has {n:,} character, and the limit is {limit:,}.",
                "The field {name!r} has {n:,} characters, and the limit is {limit:,}.",
                length,
                name=name[:60],
                limit=MAX_TEXT_CHARACTERS,
            ),
        )


def _too_deep() -> HTTPException:
    return HTTPException(
        422, _("The request is nested more than {limit} levels deep, which is the limit.", limit=MAX_DEPTH)
    )
