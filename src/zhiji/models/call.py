"""A handle on one call to a chat model."""

import socket
from contextlib import suppress
from typing import Any


class Call:
    """Any thread may cancel it, even while the model is silent and the reading thread is blocked."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.is_cancelled = False
        self._socket: socket.socket | None = None

    def cancel(self) -> None:
        self.is_cancelled = True
        if self._socket:
            with suppress(OSError):  # It has been closed already.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # TLS's own would upset the reading thread.

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """httpx's `trace` extension, which alone shows the socket before the response has begun."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self.is_cancelled:
                self.cancel()
