"""Lets a stream's chunks gather in its connection, since several cost far less together than one at a time.

It raises the socket's low-water mark, so the kernel still reports a closed connection at once. Pausing the
transport would not do: under TLS, what is unread when the server closes would be lost.
"""

import asyncio
import platform
import re
import socket
from contextlib import suppress

# Only from 4.18 on does Linux report waiting bytes when the mark is lowered. Elsewhere nothing is held.
CAN_HOLD = platform.system() == "Linux" and [*map(int, re.findall(r"\d+", platform.release())[:2])] >= [4, 18]
_MOST_HELD_BYTES = 2**15


class ReadGate:
    """While `is_holding`, its owner has to call `let_through` again and again."""

    def __init__(self) -> None:
        self.is_holding = False
        self._held: set[asyncio.Transport] = set()

    def hold(self, transport: asyncio.Transport) -> None:
        if self.is_holding and CAN_HOLD:
            self._held.add(transport)
            _wake_at(transport, _MOST_HELD_BYTES)

    def release(self, transport: asyncio.Transport) -> None:
        if transport in self._held:
            self._held.remove(transport)
            _wake_at(transport, 1)

    def let_through(self) -> None:
        """Each stream gets one read."""
        for transport in list(self._held):
            self.release(transport)


def _wake_at(transport: asyncio.Transport, size: int) -> None:
    if not transport.is_closing() and (found := transport.get_extra_info("socket")):
        with suppress(OSError):  # under TLS, the socket may close before the transport says so
            found.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, size)
