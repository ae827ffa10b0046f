"""Reads a copy of the model's reply. What cannot be read is still relayed; it is only not remembered."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from zhiji.models.chat import without_thinking
from zhiji.models.sse import DONE, field_of, lines_of
from zhiji.server.proxy.request import text_of


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""


@dataclass
class Reply:
    """The first choice, whole."""

    text: str
    tool_calls: list[ToolCall]


@dataclass
class _Collector:
    texts: list[str] = field(default_factory=list)
    calls: defaultdict[object, ToolCall] = field(default_factory=lambda: defaultdict(ToolCall))
    is_finished: bool = False

    def add(self, event: dict[str, Any]) -> None:
        if event.get("error"):
            raise ValueError("the model failed")
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._add_message(choice.get("delta") or choice.get("message") or {})
                self.is_finished |= bool(choice.get("finish_reason"))

    def _add_message(self, message: dict[str, Any]) -> None:
        self.texts.append(text_of(message))
        for position, piece in enumerate(message.get("tool_calls") or ()):
            call, function = self.calls[piece.get("index", position)], piece.get("function") or {}
            arguments = function.get("arguments") or ""
            call.name = call.name or function.get("name") or ""
            call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def read_reply(raw: bytes, *, is_stream: bool) -> Reply | None:
    """None for a reply that failed, was cut off, or is not in the OpenAI format."""
    events = [field_of(line) for line in lines_of([raw])] if is_stream else [raw]
    collector = _Collector(is_finished=not is_stream or DONE in events)
    try:
        for event in events:
            if event not in (b"", DONE):
                collector.add(json.loads(event))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    calls = [call for call in collector.calls.values() if call.name]
    return Reply(without_thinking("".join(collector.texts)), calls) if collector.is_finished else None
