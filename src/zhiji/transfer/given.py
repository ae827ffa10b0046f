"""Checks what a caller gives to `observe`, all of it before anything is stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.text.inputs import checked_choice, checked_id, checked_time, clean_text, optional_id
from zhiji.transfer.message_fields import TIME_KEYS, first_of, role_named, text_in
from zhiji.transfer.times import read_time, replies_after
from zhiji.types import Message, Role

_BODIES = {"content", "text", "tool_calls", "function_call", "refusal", "audio"}


@dataclass(frozen=True, slots=True)
class Given:
    messages: list[Message]  # oldest first
    unmarked: list[int]  # the places of those that came with neither a time nor an id
    count: int  # with system and tool messages


def given_messages(items: Iterable[object], session: str | None, at: datetime) -> Given:
    """A message with no time takes that of the next one that has a time, or else `at`."""
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise InvalidInputError('The messages must be a list, such as [{"role": "user", "content": "Hello"}].')
    numbered, messages, is_unmarked = list(enumerate(items, 1)), [], []
    for number, item in reversed(numbered):
        try:
            message = _from_dict(item, at) if isinstance(item, Mapping) else item
            if message is None and item is not None:
                continue
            messages.append(message := _checked(message, session))
        except InvalidInputError as error:
            raise type(error)(f"Message {number}: {error}") from None
        is_unmarked.append(isinstance(item, Mapping) and not message.id and not first_of(item, TIME_KEYS))
        at = message.at
    ordered = sorted(zip(replies_after(messages[::-1]), is_unmarked[::-1], strict=True), key=lambda pair: pair[0].at)
    unmarked = [place for place, (_, lacks_marks) in enumerate(ordered) if lacks_marks]
    return Given([message for message, _ in ordered], unmarked, len(numbered))


def _from_dict(item: Mapping[str, Any], at: datetime) -> Message | None:
    """None for what neither side said. The Responses API's tool steps have a type and no role."""
    if ("type" in item and not item.keys() & {"role", "content", "text"}) or item.get("type") == "reasoning":
        return None
    if (role := role_named(item.get("role"))) is None:
        return None
    content, time = first_of(item, ("content", "text")), first_of(item, TIME_KEYS)
    if _BODIES.isdisjoint(item) or not isinstance(content, str | list | tuple | None):
        raise InvalidInputError("Its `content` must be a string or a list of parts.")
    at = time if isinstance(time, datetime) else read_time(time) or at
    return Message(role, text_in(content), at, item.get("session"), item.get("name"), item.get("id"))


def _checked(message: object, session: str | None) -> Message:
    if not isinstance(message, Message) or message.at is None:
        raise InvalidInputError("It must be a dict with a role and content, or a zhiji.Message with a time.")
    return Message(
        role=checked_choice(message.role, Role, "role"),
        text=clean_text(message.text),
        at=checked_time(message.at),
        session=optional_id(message.session, "session") or session,
        name=optional_id(message.name, "name"),
        id=None if message.id is None else checked_id(message.id, "id"),
    )
