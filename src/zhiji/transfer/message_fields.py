"""The fields of a message, under the names and in the shapes that other programs give them."""

from collections.abc import Iterable, Mapping
from typing import Any

from zhiji.brief.layout import CLOSE, OPEN
from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.text.inputs import MAX_ID_CHARACTERS, MAX_MESSAGE_CHARACTERS, clean_text
from zhiji.text.spelling import fold
from zhiji.types import Role

TIME_KEYS = ("at", "create_time", "created_at", "createdAt", "created", "timestamp", "time", "date")
SESSION_KEYS = ("session", "session_id", "conversation_id", "thread_id", "chat_id")

_ROLES = {"user": Role.USER, "human": Role.USER, "assistant": Role.ASSISTANT, "ai": Role.ASSISTANT}
_MACHINERY = {"system", "developer", "tool", "function"}
_TEXT_PARTS = (None, "text", "input_text", "output_text", "audio_transcription")


def role_named(given: object) -> Role | None:
    """None for a system or tool message."""
    name = fold(str(given)[:MAX_ID_CHARACTERS]).strip()
    if name not in _ROLES and name not in _MACHINERY:
        raise InvalidInputError("Message with a missing or unknown role.")
    return _ROLES.get(name)


def text_in(content: object) -> str:
    """Of a string or a list of parts."""
    text = "\n".join(filter(None, map(part_text, content if isinstance(content, list | tuple) else [content])))
    if text.startswith(OPEN):  # A log of requests that went through Zhiji.
        text = text.partition(CLOSE)[2]
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise TooLargeError(f"Message past the limit of {MAX_MESSAGE_CHARACTERS:,} characters.")
    return clean_text(text)


def part_text(part: object) -> str:
    if isinstance(part, dict) and first_of(part, ("type", "content_type")) in _TEXT_PARTS:
        part = part.get("text")
    if isinstance(part, dict):  # The Assistants API wraps it once more.
        part = part.get("value")
    return part if isinstance(part, str) else ""


def first_of(record: Mapping[str, Any], keys: Iterable[str]) -> object:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)
