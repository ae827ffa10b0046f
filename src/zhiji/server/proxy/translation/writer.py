"""Writes a reply as another API's events, and as its whole body."""

import secrets
from abc import ABC, abstractmethod
from typing import Literal

from zhiji.server.proxy.replies import ToolCall, events_in
from zhiji.server.proxy.request import Body, encode

Section = Literal["reasoning", "text"]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(16)}"


def event(name: str, /, **fields: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), encode({"type": name, **fields}))


class Writer(ABC):
    """Each step returns its events. Calls are written whole, at the end, since a host may interleave their pieces."""

    def __init__(self, sent: bytes) -> None:
        """`sent` is the start of a stream that this is to end."""
        self._earlier = list(events_in(sent))
        self._has_begun = False
        self._section: Section | None = None
        self._pieces: list[str] = []

    def write(self, section: Section, text: str) -> bytes:
        if not text:
            return b""
        opening = b"" if section == self._section else self._between_sections() + self._open(section)
        self._section = section
        self._pieces.append(text)
        return opening + self._delta(section, text)

    def finish(self, calls: list[ToolCall], finish_reason: str | None, usage: Body) -> bytes:
        """`finish_reason` and `usage` are as chat completions give them."""
        events = self._between_sections() + b"".join(map(self._call, calls))
        return events + self._end(finish_reason, usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)

    def _between_sections(self) -> bytes:
        events = b"" if self._has_begun else self._resume() if self._earlier else self._begin()
        if self._section:
            events += self._close(self._section, "".join(self._pieces))
        self._has_begun, self._section, self._pieces = True, None, []
        return events

    def _sent(self, name: str) -> list[Body]:
        return [one for one in self._earlier if one.get("type") == name]

    @abstractmethod
    def whole(self) -> bytes:
        """The body, once `finish` has been called."""

    @abstractmethod
    def fail(self, message: str) -> bytes: ...

    @abstractmethod
    def _begin(self) -> bytes: ...

    @abstractmethod
    def _resume(self) -> bytes:
        """Closes what the earlier events left open."""

    @abstractmethod
    def _open(self, section: Section) -> bytes: ...

    @abstractmethod
    def _delta(self, section: Section, text: str) -> bytes: ...

    @abstractmethod
    def _close(self, section: Section, text: str) -> bytes: ...

    @abstractmethod
    def _call(self, call: ToolCall) -> bytes: ...

    @abstractmethod
    def _end(self, finish_reason: str | None, input_tokens: int, output_tokens: int) -> bytes: ...
