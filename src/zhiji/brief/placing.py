"""Puts the brief into a request, in the shape of chat completions, OpenAI's Responses or Anthropic's Messages."""

from collections.abc import Sequence
from typing import Any, overload

from zhiji.errors import InvalidInputError
from zhiji.models.chat import ChatMessage

_RESPONSES_PARTS = ("input_text", "input_image", "input_file")


@overload
def with_brief(messages: str, brief_text: str) -> str: ...


@overload
def with_brief(messages: Sequence[ChatMessage], brief_text: str) -> list[ChatMessage]: ...


def with_brief(messages: str | Sequence[ChatMessage], brief_text: str) -> str | list[ChatMessage]:
    """A copy with the brief in the last user message, so that all before it stays cacheable.

    It takes either API's `messages`, or the Responses API's `input`, and tells them apart by their parts.
    """
    if isinstance(messages, str):
        return f"{brief_text}\n\n{messages}"
    spoken = [index for index, message in enumerate(messages) if is_spoken(message)]
    if not spoken:
        raise InvalidInputError("There is no user message to put the brief into.")
    return with_brief_at(messages, spoken[-1], brief_text)


def with_brief_at(messages: Sequence[ChatMessage], index: int, brief_text: str) -> list[ChatMessage]:
    placed = list(messages)
    content = placed[index].get("content")
    briefed = _among(content, brief_text) if isinstance(content, list) else with_brief(str(content or ""), brief_text)
    placed[index] = placed[index] | {"content": briefed}
    return placed


def is_spoken(message: ChatMessage) -> bool:
    """Anthropic's tool results come under the user's role too."""
    content = message.get("content")
    is_results = isinstance(content, list) and {type_of(part) for part in content} == {"tool_result"}
    return message.get("role") == "user" and not is_results


def _among(parts: list[Any], brief_text: str) -> list[Any]:
    """Tool results must come first, and a brief before a cache mark would be cached and never read again."""
    kind = "input_text" if any(type_of(part) in _RESPONSES_PARTS for part in parts) else "text"
    fixed = [n for n, part in enumerate(parts, 1) if type_of(part) == "tool_result" or _is_cache_mark(part)]
    at = max(fixed, default=0)
    return [*parts[:at], {"type": kind, "text": f"{brief_text}\n\n"}, *parts[at:]]


def _is_cache_mark(part: object) -> bool:
    return isinstance(part, dict) and bool(part.get("cache_control"))


def type_of(part: object) -> str | None:
    kind = part.get("type") if isinstance(part, dict) else None
    return kind if isinstance(kind, str) else None
