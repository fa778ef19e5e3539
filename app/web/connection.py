"""Uvicorn's HTTP connection, with a limit on a request's address and headers.

httptools gathers them whatever their size, before the application sees anything. Uvicorn's one setting for
this, `h11_max_incomplete_event_size`, applies only to its slower parser.
"""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.web.bounds import ADDRESS_TOO_LONG, MAX_ADDRESS_BYTES, MAX_HEAD_BYTES
from app.web.errors import PROBLEM_JSON, Problem, code_of

# In English, since the headers that name a language have not been read.
_ADDRESS_TOO_LONG = ADDRESS_TOO_LONG.format(limit=MAX_ADDRESS_BYTES)
_HEAD_TOO_LARGE = f"The address and headers are larger than the limit of {MAX_HEAD_BYTES:,} bytes."
_LINGER_SECONDS = 5


class BoundedConnection(HttpToolsProtocol):
    url = b""
    # Bytes read since the parser last handed anything on. That covers headers after a chunked body too.
    _gathered = 0
    _refused = False

    def data_received(self, data: bytes) -> None:
        # An upgrade to a WebSocket gives the transport to another protocol.
        while data and not (self._refused or self.transport.is_closing()) and self in self.connections:
            room = MAX_HEAD_BYTES - self._gathered
            piece, data = data[:room], data[room:]
            self._gathered += len(piece)
            super().data_received(piece)
            if self._gathered == MAX_HEAD_BYTES and not self.transport.is_closing():
                self._refuse()

    def on_headers_complete(self) -> None:
        self._gathered = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._gathered = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._gathered = 0
        super().on_message_complete()

    def _refuse(self) -> None:
        self._refused = True
        if self.cycle and not self.cycle.response_complete:
            self.transport.close()  # a reply is under way, and a second one would garble it
            return
        in_address = len(self.url) > MAX_ADDRESS_BYTES
        status, detail = (
            (HTTPStatus(414), _ADDRESS_TOO_LONG) if in_address else (HTTPStatus(431), _HEAD_TOO_LARGE)
        )
        body = Problem(
            title=status.phrase, status=status, detail=detail, code=code_of(status)
        ).model_dump_json()
        self.transport.write(
            f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: {PROBLEM_JSON}\r\n"
            f"content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode()
        )
        # Closing with data unread resets the connection, and a client that is still sending loses the reply.
        # So what else comes is dropped for a moment.
        self.transport.write_eof()
        self.loop.call_later(_LINGER_SECONDS, self.transport.close)
