"""What was said, out of a conversation in each assistant's export."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.text.inputs import MAX_ID_CHARACTERS, clean_text
from zhiji.transfer.branches import Node, shown_branch
from zhiji.transfer.markup import html_as_text, without_citations, without_steps
from zhiji.transfer.message_fields import SESSION_KEYS, TIME_KEYS, first_of, part_text, role_named, text_in
from zhiji.transfer.report import Skips
from zhiji.transfer.times import Clock, first_time, read_time, replies_after
from zhiji.types import Message, Role

Json = dict[str, Any]

OPEN_WEBUI = "Open WebUI"

_SPOKEN_CONTENT = (None, "text", "multimodal_text")
# Shorter ids, such as 1 or msg-1, recur in other files, so those messages are told apart by their time and text.
_UNIQUE_ID_CHARACTERS = 24
_CLAUDE_ROOT = "00000000-0000-4000-8000-000000000000"
_FRAGMENT_ROLES = {"REQUEST": Role.USER, "RESPONSE": Role.ASSISTANT}
# Takeout puts a label before each prompt. Most translations of it end in a colon.
_PROMPTED = re.compile(r"(Prompted|Said|Asked)\b:?\s*")
_TRANSLATED_LABEL = re.compile(r"[^:：\n]{1,30}(: |：)")
_OTHER_ACTIVITY = ("Created ", "Added ", "Used ", "Gave ", "Selected ", "Cleared ")
_GEMINI_CHAT = re.compile(r"gemini\.google\.com/(?:u/\d+/)?app/(?:c/)?(\w{1,100})")
_NOT_SPOKEN = "System, tool or hidden message."


@dataclass(frozen=True, slots=True)
class _Line:
    """A message as the export has it, not yet checked."""

    role: object
    content: object
    time: object
    id: object = None
    name: object = None
    unmarked: Callable[[str], str] = without_citations  # for a reply


class Chats:
    """Reads the conversations of one file, in order."""

    def __init__(self, skips: Skips) -> None:
        self._skips = skips
        self._undated = Clock()
        self._loose_session: str | None = None
        self._loose_clock: Clock | None = None

    def reader_of(self, item: Json) -> tuple[str, Callable[[Json], list[Message]]] | None:
        """The name of the item's format, and what reads it."""
        if isinstance(mapping := item.get("mapping"), dict):
            fields = {field for node in mapping.values() for field in _object(_object(node).get("message"))}
            if "fragments" in fields or ("inserted_at" in item and not fields):
                return "DeepSeek", self._deepseek
            return ("ChatGPT", self._chatgpt) if "author" in fields or not fields else None
        if isinstance(item.get("chat_messages"), list):
            return "Claude", self._claude
        chat = _object(item.get("chat"))
        if "messages" in chat or "messages" in _object((chat or item).get("history")):
            return OPEN_WEBUI, self._open_webui
        if "title" in item and re.search("Gemini|Bard", f"{item.get('header')} {item.get('products')}"):
            return "Gemini", self._gemini
        if any("role" in _object(inner) for inner in _list(item.get("messages"))):
            return "OpenAI", self._openai
        if "role" in item and item.keys() & {"content", "text", "tool_calls"}:
            return "OpenAI", self._loose
        return None

    def _chatgpt(self, conversation: Json) -> list[Message]:
        if conversation.get("is_do_not_remember"):
            self._skips.add("Conversation marked not to be remembered.")
            return []
        return self._conversation(conversation, map(_chatgpt_line, _mapped_branch(conversation, "create_time")))

    def _deepseek(self, conversation: Json) -> list[Message]:
        lines = (line for message in _mapped_branch(conversation, "inserted_at") for line in _deepseek_lines(message))
        return self._conversation(conversation, lines, is_in_order=True)

    def _claude(self, conversation: Json) -> list[Message]:
        return self._conversation(conversation, map(_claude_line, _claude_branch(conversation)))

    def _open_webui(self, conversation: Json) -> list[Message]:
        lines = map(_openai_line, _open_webui_branch(_object(conversation.get("chat")) or conversation))
        return self._conversation(
            conversation, (replace(line, unmarked=without_steps) for line in lines), is_in_order=True
        )

    def _gemini(self, activity: Json) -> list[Message]:
        """One prompt and its reply. Only newer exports say which conversation they belong to."""
        title, time = str(activity["title"]), activity.get("time")
        reply = "\n".join(str(_object(part).get("html") or "") for part in _list(activity.get("safeHtmlItem")))
        label = _PROMPTED.match(title)
        if not label and (not reply or title.startswith(_OTHER_ACTIVITY)):
            raise InvalidInputError("Gemini activity that is no prompt.")
        label = label or _TRANSLATED_LABEL.match(title)
        lines = [_Line(Role.USER, title[label.end() if label else 0 :], time)]
        lines += [_Line(Role.ASSISTANT, reply, time, unmarked=html_as_text)] if reply else []
        link = _GEMINI_CHAT.search(f"{activity.get('titleUrl')} {activity.get('details')}")
        return list(self._messages(lines, self._undated, link[1] if link else None))

    def _openai(self, conversation: Json) -> list[Message]:
        return self._conversation(conversation, map(_openai_line, _list(conversation["messages"])))

    def _loose(self, message: Json) -> list[Message]:
        """One message of a log that is not grouped into conversations."""
        line, session = _openai_line(message), _label(first_of(message, SESSION_KEYS))
        if session != self._loose_session:
            self._loose_session, self._loose_clock = session, None
        if self._loose_clock is None and (start := first_time([line.time])):
            self._loose_clock = Clock(start)
        return list(self._messages([line], self._loose_clock or self._undated, session))

    def _conversation(self, conversation: Json, lines: Iterable[_Line], *, is_in_order: bool = False) -> list[Message]:
        lines = list(lines)
        start = first_time([first_of(conversation, TIME_KEYS), *(line.time for line in lines)])
        named = _label(first_of(conversation, (*SESSION_KEYS, "uuid", "id")))
        session = named or (start or self._undated.tick()).isoformat()
        messages = list(self._messages(lines, Clock(start) if start else self._undated, session))
        return replies_after(messages, is_in_order=is_in_order)

    def _messages(self, lines: list[_Line], clock: Clock, session: str | None) -> Iterator[Message]:
        for line in lines:
            try:
                role, text = _role(line.role), _text(line.content)
                text = _text(line.unmarked(text)) if role == Role.ASSISTANT else text
                at = clock.tick(read_time(line.time))
            except InvalidInputError as error:
                self._skips.add(error)
                continue
            own_id = _label(line.id) or ""
            yield Message(
                role, text, at, session, _label(line.name), own_id if len(own_id) >= _UNIQUE_ID_CHARACTERS else None
            )


def _mapped_branch(conversation: Json, time_key: str) -> list[object]:
    nodes = {
        key: Node(
            one.get("message"), one.get("parent"), _list(one.get("children")), _object(one.get("message")).get(time_key)
        )
        for key, one in conversation["mapping"].items()
        if isinstance(one, dict)
    }
    return shown_branch(nodes, conversation.get("current_node"))


def _claude_branch(conversation: Json) -> list[object]:
    """A message that names no parent in the export follows the one above it, as all do in older exports."""
    messages, nodes, above = list(map(_object, conversation["chat_messages"])), dict[str, Node](), None
    parents = {str(message.get("parent_message_uuid")) for message in messages}
    known = {str(message["uuid"]) for message in messages if message.get("uuid")}
    if parents.isdisjoint(known):
        return list(conversation["chat_messages"])
    for number, message in enumerate(messages):
        parent, key = str(message.get("parent_message_uuid")), str(message.get("uuid") or number)
        nodes[key] = Node(
            message, parent if parent in known or parent == _CLAUDE_ROOT else above, [], message.get("created_at")
        )
        above = key
    return shown_branch(nodes, conversation.get("current_leaf_message_uuid"))


def _open_webui_branch(chat: Json) -> list[object]:
    history = _object(chat.get("history"))
    nodes = {
        key: Node(one, one.get("parentId"), _list(one.get("childrenIds")), one.get("timestamp"))
        for key, one in _object(history.get("messages")).items()
        if isinstance(one, dict)
    }
    return shown_branch(nodes, history.get("currentId")) if nodes else _list(chat.get("messages"))


def _deepseek_lines(value: object) -> list[_Line]:
    """The other fragments are thinking, searches and files."""
    fragments, time = list(map(_object, _list(_object(value).get("fragments")))), _object(value).get("inserted_at")
    said = {
        role: [one.get("content") for one in fragments if one.get("type") == kind]
        for kind, role in _FRAGMENT_ROLES.items()
    }
    return [_Line(role, parts, time) for role, parts in said.items() if parts] or [_Line("tool", None, time)]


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


def _label(value: object) -> str | None:
    return clean_text(str(value)[:MAX_ID_CHARACTERS]) or None if isinstance(value, str | int) else None


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
