"""Memory's part in a proxied request: the turn before it, and the reply after."""

from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers

from zhiji.brief.placing import with_brief
from zhiji.client import Zhiji
from zhiji.errors import ChatModelError
from zhiji.models.chat import ChatMessage
from zhiji.server.auth import header_id, is_placeholder
from zhiji.server.errors import log_failure
from zhiji.server.metrics import TURN_SECONDS
from zhiji.server.proxy.clients import recognise
from zhiji.server.proxy.replies import read_reply
from zhiji.server.proxy.request import last_user_index, name_request, text_of
from zhiji.types import Brief
from zhiji.user import User

MEMORY_HEADER = "X-Zhiji-Memory"
SESSION_HEADER = "X-Zhiji-Session"
TASK_HEADER = "X-Zhiji-Task"


@dataclass(frozen=True, slots=True)
class OpenTurn:
    """A turn that waits for its reply. `begun` is the start of that reply, when the client asks to continue one."""

    user: User
    brief: Brief
    begun: str

    def close(self, raw: bytes, is_stream: bool) -> None:
        try:
            if reply := read_reply(raw, is_stream=is_stream):
                if reply.text:
                    self.user.replied(f"{self.begun} {reply.text}", to=self.brief)
                for call in reply.tool_calls:
                    self.user.tool_called(call.name, call.arguments)
        except Exception as error:  # noqa: BLE001 (the person has their reply, and nothing is left to fail)
            log_failure("Memory failed to store a reply", error)


@dataclass(frozen=True, slots=True)
class Briefed:
    """What goes upstream. `memory` says, for the response's header, what memory did."""

    messages: list[ChatMessage]
    memory: str
    turn: OpenTurn | None = None
    lifeline: str | None = None


def brief_request(z: Zhiji, user_id: str | None, body: dict[str, Any], headers: Headers) -> Briefed:
    messages = body["messages"]
    if user_id is None:
        return Briefed(messages, "no-user")
    if _option(headers, MEMORY_HEADER) == "off":
        return Briefed(messages, "off")
    if (last := last_user_index(messages)) is None or _option(headers, TASK_HEADER):
        return Briefed(messages, "background")
    session = header_id(headers, SESSION_HEADER) if _option(headers, SESSION_HEADER) else None
    try:
        return _take_turn(z, z.user(user_id), messages, last, session, _option(headers, MEMORY_HEADER) == "on")
    except Exception as error:  # noqa: BLE001 (whatever goes wrong with memory, the chat goes on)
        log_failure("Memory failed, so the chat went on without it", error)
        return Briefed(messages, "failed")


def lifeline_without_model(z: Zhiji, user_id: str | None, body: dict[str, Any], headers: Headers) -> str | None:
    """None outside a crisis. Nothing is stored."""
    last = last_user_index(body["messages"])
    if user_id is None or last is None or _option(headers, MEMORY_HEADER) == "off" or _option(headers, TASK_HEADER):
        return None
    try:
        # Someone in danger may speak through a character.
        speech = recognise(z.resources, body["messages"], last, as_themselves=True)
        return None if speech.verdict == "background" else z.user(user_id).chat(speech.words)
    except ChatModelError:
        return None
    except Exception as error:  # noqa: BLE001 (the missing model is the error to show)
        log_failure("Memory failed to read a message", error)
        return None


def _option(headers: Headers, name: str) -> str:
    value = headers.get(name, "")
    return "" if is_placeholder(value) else value.lower()


def _take_turn(
    z: Zhiji, user: User, messages: list[ChatMessage], last: int, session: str | None, as_themselves: bool
) -> Briefed:
    speech = recognise(z.resources, messages, last, as_themselves=as_themselves)
    if speech.verdict == "background":
        return Briefed(messages, "background")
    is_fiction, text = speech.verdict == "role-play", text_of(messages[last])
    request = name_request(messages, last, text if is_fiction else speech.words, session)
    # Nothing is learnt from a character's lines, but someone in danger may still speak through one.
    danger = mood if is_fiction and (mood := z.read_mood(text)).crisis else None
    with TURN_SECONDS.time():
        brief = user.turn(speech.words, session=session, mood=danger, request=request)
    lifeline = user.lifeline(brief)
    if is_fiction:
        return Briefed(with_brief(messages, brief.text), "role-play", lifeline=lifeline)
    begun = text_of(messages[-1]) if messages[-1].get("role") == "assistant" else ""
    return Briefed(with_brief(messages, brief.text), "on", OpenTurn(user, brief, begun), lifeline)
