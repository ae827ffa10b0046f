"""Reads a copy of the model's reply. What cannot be read is still relayed; it is only not remembered."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from zhiji.models.chat import without_thinking
from zhiji.models.sse import DONE, field_of, lines_of
from zhiji.server.proxy.request import Body, text_of

# What reading JSON of an unexpected shape raises.
MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""
    id: str = ""


@dataclass
class Reply:
    """The first choice, whole."""

    text: str
    tool_calls: list[ToolCall]


@dataclass
class Completion:
    """Gathers a chat completion, from its chunks or from its whole body."""

    texts: list[str] = field(default_factory=list)
    finish_reason: str | None = None
    usage: Body = field(default_factory=dict)
    _calls: defaultdict[object, ToolCall] = field(default_factory=lambda: defaultdict(ToolCall))

    @property
    def calls(self) -> list[ToolCall]:
        return [call for call in self._calls.values() if call.name]

    def add(self, event: Body) -> Body:
        """Returns what the event adds to the first choice."""
        if event.get("error"):
            raise ValueError("the model failed")
        self.usage = dict(event.get("usage") or self.usage)
        choice: Body = next((choice for choice in event.get("choices") or () if not choice.get("index")), {})
        message = choice.get("delta") or choice.get("message") or {}
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.texts.append(text_of(message))
        for piece in message.get("tool_calls") or ():
            self._add_call(piece)
        return message

    def _add_call(self, piece: Body) -> None:
        """Without an index, a name starts a call."""
        function = piece.get("function") or {}
        call = self._calls[piece.get("index", len(self._calls) - (not function.get("name")))]
        call.name = call.name or function.get("name") or ""
        call.id = call.id or piece.get("id") or ""
        call.arguments += as_json_text(function.get("arguments") or "")


def as_json_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def event_in(line: bytes) -> Body:
    """Empty unless the line's data is a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(field_of(line) or b"{}"), dict):
            return event
    return {}


def events_in(stream: bytes) -> Iterator[Body]:
    return filter(None, map(event_in, lines_of([stream])))


def read_reply(raw: bytes, *, is_stream: bool) -> Reply | None:
    """Of a chat completion. None for one that failed, was cut off, or is not in that format."""
    events = [field_of(line) for line in lines_of([raw])] if is_stream else [raw]
    completion = Completion()
    try:
        for event in events:
            if event not in (b"", DONE):
                completion.add(json.loads(event))
    except MISSHAPEN:
        return None
    is_finished = completion.finish_reason or not is_stream or DONE in events
    return Reply(without_thinking("".join(completion.texts)), completion.calls) if is_finished else None
