"""What was said, out of a ChatGPT, Claude or OpenAI-style conversation."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.text.inputs import MAX_ID_CHARACTERS, clean_text
from zhiji.transfer.message_fields import SESSION_KEYS, TIME_KEYS, first_of, part_text, role_named, text_in
from zhiji.transfer.report import Skips
from zhiji.transfer.times import Clock, read_time, replies_after
from zhiji.types import Message, Role

Json = dict[str, Any]

_SPOKEN_CONTENT = (None, "text", "multimodal_text")
# Shorter ids, such as 1 or msg-1, recur in other files, so those messages are told apart by their time and text.
_UNIQUE_ID_CHARACTERS = 24
_NOT_SPOKEN = "System, tool or hidden message."


@dataclass(frozen=True, slots=True)
class _Line:
    """A message as the export has it, not yet checked."""

    role: object
    content: object
    time: object
    id: object = None
    name: object = None


class Chats:
    """Reads the conversations of one file, in order."""

    def __init__(self, skips: Skips) -> None:
        self._skips = skips
        self._undated = Clock()
        self._loose_session: str | None = None
        self._loose_clock: Clock | None = None

    def chatgpt(self, conversation: Json) -> list[Message]:
        if conversation.get("is_do_not_remember"):
            self._skips.add("Conversation marked not to be remembered.")
            return []
        return self._conversation(conversation, map(_chatgpt_line, _shown_branch(conversation)))

    def claude(self, conversation: Json) -> list[Message]:
        return self._conversation(conversation, map(_claude_line, _list(conversation["chat_messages"])))

    def openai(self, conversation: Json) -> list[Message]:
        return self._conversation(conversation, map(_openai_line, _list(conversation["messages"])))

    def loose(self, message: Json) -> list[Message]:
        """One message of a log that is not grouped into conversations."""
        line, session = _openai_line(message), _label(first_of(message, SESSION_KEYS))
        if session != self._loose_session:
            self._loose_session, self._loose_clock = session, None
        if self._loose_clock is None and (start := _start([line.time])):
            self._loose_clock = Clock(start)
        return list(self._messages([line], self._loose_clock or self._undated, session))

    def _conversation(self, conversation: Json, lines: Iterable[_Line]) -> list[Message]:
        lines = list(lines)
        start = _start([first_of(conversation, TIME_KEYS), *(line.time for line in lines)])
        named = _label(first_of(conversation, (*SESSION_KEYS, "uuid", "id")))
        session = named or (start or self._undated.tick()).isoformat()
        return replies_after(list(self._messages(lines, Clock(start) if start else self._undated, session)))

    def _messages(self, lines: list[_Line], clock: Clock, session: str | None) -> Iterator[Message]:
        for line in lines:
            try:
                role, text = _role(line.role), _text(line.content)
                at = clock.tick(read_time(line.time))
            except InvalidInputError as error:
                self._skips.add(error)
                continue
            own_id = _label(line.id) or ""
            yield Message(
                role, text, at, session, _label(line.name), own_id if len(own_id) >= _UNIQUE_ID_CHARACTERS else None
            )


def _shown_branch(conversation: Json) -> list[Json]:
    """Edits and regenerations make a tree. What the person last saw is the path to `current_node`."""
    nodes = {key: node for key, node in _object(conversation["mapping"]).items() if isinstance(node, dict)}
    if not nodes:
        raise InvalidInputError("Conversation with no messages.")
    key, branch = str(conversation.get("current_node")), []
    key = key if key in nodes else _latest_leaf(nodes)
    while node := nodes.pop(key, None):
        branch.append(node)
        parent = str(node.get("parent"))
        # Across a missing node, the path goes on from the one that lists it as a child.
        key = parent if parent in nodes or not node.get("parent") else _parent_of(parent, nodes)
    return [node["message"] for node in reversed(branch) if node.get("message")]


def _latest_leaf(nodes: dict[str, Json]) -> str:
    parents = {str(node.get("parent")) for node in nodes.values()}

    def lateness(key: str) -> tuple[bool, float]:
        at = _start([_object(nodes[key].get("message")).get("create_time")])
        return key not in parents, at.timestamp() if at else 0

    return max(reversed(nodes), key=lateness)


def _parent_of(missing: str, nodes: dict[str, Json]) -> str:
    return next((key for key, node in nodes.items() if missing in _list(node.get("children"))), "")


def _chatgpt_line(value: object) -> _Line:
    message = _object(value)
    content = _object(message.get("content"))
    is_shown = (
        message.get("recipient") in (None, "all")
        and content.get("content_type") in _SPOKEN_CONTENT
        and not _object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )
    role = _object(message.get("author")).get("role") if is_shown else "system"
    return _Line(role, content.get("parts"), message.get("create_time"), message.get("id"))


def _claude_line(value: object) -> _Line:
    """`text` repeats the blocks and may add the model's thinking, so it counts only where there are none."""
    message = _object(value)
    has_text = any(part_text(part) for part in _list(message.get("content")))
    content = message["content"] if has_text else message.get("text")
    return _Line(message.get("sender"), content, message.get("created_at"), message.get("uuid"))


def _openai_line(value: object) -> _Line:
    message = _object(value)
    content = first_of(message, ("content", "text"))
    return _Line(message.get("role"), content, first_of(message, TIME_KEYS), message.get("id"), message.get("name"))


def _role(given: object) -> Role:
    if role := role_named(given):
        return role
    raise InvalidInputError(_NOT_SPOKEN)


def _text(content: object) -> str:
    if text := text_in(content):
        return text
    raise InvalidInputError("Message with no text.")


def _start(times: Iterable[object]) -> datetime | None:
    for time in times:
        with suppress(InvalidInputError):
            if at := read_time(time):
                return at
    return None


def _label(value: object) -> str | None:
    return clean_text(str(value)[:MAX_ID_CHARACTERS]) or None if isinstance(value, str | int) else None


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
