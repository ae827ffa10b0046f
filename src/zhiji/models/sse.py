"""Server-sent events as chat models send them: one JSON value a line.

httpx-sse refuses a stream labelled as plain text, and drops a last event that no blank line follows. Neither it nor
sseclient-py gives back the bytes that it read, which the proxy relays.
"""

from collections.abc import Iterable, Iterator

DONE = b"[DONE]"


class LineBuffer:
    """Cuts chunks into lines that keep their endings. As bytes, since text also breaks at U+2028, which JSON allows."""

    def __init__(self) -> None:
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        self._rest += chunk
        if b"\n" not in chunk:  # A line can hold a whole image, so it is searched only once it ends.
            return []
        lines = self.flush()
        if not chunk.endswith(b"\n"):
            self._rest += lines.pop()
        return lines

    def flush(self) -> list[bytes]:
        lines = bytes(self._rest).splitlines(keepends=True)
        self._rest.clear()
        return lines


def lines_of(chunks: Iterable[bytes]) -> Iterator[bytes]:
    buffer = LineBuffer()
    for chunk in chunks:
        yield from buffer.feed(chunk)
    yield from buffer.flush()


def field_of(line: bytes, name: bytes = b"data") -> bytes:
    """Empty when the line is a comment, a blank or another field."""
    found, _, value = line.partition(b":")
    return value.strip() if found == name else b""
