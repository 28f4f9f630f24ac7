"""An HTTP connection that a slow or silent client cannot hold against the others.

A connection is closed after 10 seconds of silence in the middle of a request. The server keeps up
to 1,024 connections, or 128 fewer than the process may open files. Beyond that, it closes the one
that has kept it waiting longest, and if all are being answered, it replies with 503.
"""

import asyncio
import os
from time import monotonic

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_CONNECTIONS = 1024
#: Room for the process's other files, and for connections that are on their way in or out.
SPARE = 128
_SECONDS_OF_SILENCE = 10


class Connection(HttpToolsProtocol):
    """uvicorn has a time limit between requests only, and counts a half-sent one as work."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > _room():
            others = (c for c in self.connections if isinstance(c, Connection) and c is not self)
            if stalled := [c for c in others if c._awaits_request() or c.flow.write_paused]:
                slowest = min(stalled, key=lambda connection: connection._last_active)
                self.connections.discard(slowest)
                slowest.transport.abort()
        self._last_active = monotonic()
        self._timer = self.loop.call_later(_SECONDS_OF_SILENCE, self._close_if_silent)

    def data_received(self, data: bytes | memoryview) -> None:
        self._last_active = monotonic()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._last_active = monotonic()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _awaits_request(self) -> bool:
        request = self.cycle
        return not self.pipeline and (not request or request.more_body or request.response_complete)

    def _close_if_silent(self) -> None:
        left = self._last_active + _SECONDS_OF_SILENCE - monotonic()
        if left <= 0 and self._awaits_request():
            self.transport.close()
        else:
            self._timer = self.loop.call_later(max(left, 1), self._close_if_silent)


def _room() -> int:
    """A process that may open only 1,024 files, as many may, has room for fewer connections."""
    files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
    return min(MOST_CONNECTIONS, files - SPARE) if files > SPARE else MOST_CONNECTIONS
