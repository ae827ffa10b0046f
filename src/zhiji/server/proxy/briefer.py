"""Memory's part in a proxied request, whatever its API: the turn before it, and the reply after."""

from contextlib import suppress
from dataclasses import dataclass, replace

from zhiji.client import Zhiji
from zhiji.errors import ChatModelError
from zhiji.models.chat import ChatMessage
from zhiji.server.errors import log_failure
from zhiji.server.metrics import TURN_SECONDS
from zhiji.server.proxy.apis import Api
from zhiji.server.proxy.asker import Asker
from zhiji.server.proxy.clients import Speech, recognise
from zhiji.server.proxy.held import Held
from zhiji.server.proxy.replies import MISSHAPEN
from zhiji.server.proxy.request import Body, last_result_id, last_user_index, name_request, text_of
from zhiji.types import Brief, Mood, Request
from zhiji.user import User


@dataclass(frozen=True, slots=True)
class Said:
    """All that it takes to ask for the same turn again."""

    words: str
    request: Request
    is_fiction: bool = False
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Thread:
    """Stands for the history of a request that holds only new items. `said` is its latest turn, for a tool step."""

    place: str
    said: Said | None


@dataclass(frozen=True, slots=True)
class OpenTurn:
    """A turn that waits for its reply. `begun` is the start of that reply, when the client asks to continue one."""

    user: User
    said: Said
    brief: Brief
    begun: str


@dataclass(frozen=True, slots=True)
class Briefed:
    """What goes upstream. `memory` says, for the response's header, what memory did."""

    body: Body
    memory: str
    turn: OpenTurn | None = None
    lifeline: str | None = None


class Briefer:
    def __init__(self, z: Zhiji) -> None:
        self._z = z
        self._by_call: Held[Said] = Held(lambda said: len(said.words))

    def brief(self, asker: Asker, api: Api, body: Body, thread: Thread | None) -> Briefed:
        if asker.bypass:
            return Briefed(body, asker.bypass)
        try:
            return self._take_turn(asker, api, body, thread) or Briefed(body, "background")
        except Exception as error:  # noqa: BLE001 (whatever goes wrong with memory, the chat goes on)
            log_failure("Memory failed, so the chat went on without it", error)
            return Briefed(body, "failed")

    def close(self, turn: OpenTurn, api: Api, raw: bytes, *, is_stream: bool) -> str | None:
        """Stores the reply, and returns its id."""
        reply = None
        with suppress(*MISSHAPEN):
            reply = None if turn.said.is_fiction else api.read_reply(raw, is_stream=is_stream)
        if reply is None:
            return None
        reply_id = turn.user.replied(f"{turn.begun} {reply.text}", to=turn.brief) if reply.text else None
        for call in reply.tool_calls:
            self._by_call.put((turn.user.id, call.id), turn.said)
            turn.user.tool_called(call.name, call.arguments)
        return reply_id

    def lifeline_without_model(self, asker: Asker, messages: list[ChatMessage]) -> str | None:
        """None outside a crisis. Nothing is stored."""
        try:
            # Someone in danger may speak through a character.
            speech = None if asker.bypass else self._speech(messages, as_themselves=True)
            if speech is None or speech.verdict == "background":
                return None
            return asker.user(self._z).chat(speech.words or speech.doubtful)
        except ChatModelError:
            return None
        except Exception as error:  # noqa: BLE001 (the missing model is the error to show)
            log_failure("Memory failed to read a message", error)
            return None

    def _take_turn(self, asker: Asker, api: Api, body: Body, thread: Thread | None) -> Briefed | None:
        """None when the person is not speaking."""
        messages, user = api.messages(body), asker.user(self._z)
        speech = self._speech(messages, as_themselves=asker.as_themselves)
        if speech and speech.verdict == "background":
            return None
        if speech:
            said = self._calling_turn(user, messages, speech) or self._said(asker, messages, speech, thread)
        elif thread and thread.said:
            said = thread.said
        else:
            return None
        mood, user = self._danger(speech) or asker.mood, user.speaker(said.speaker) if said.speaker else user
        request = replace(said.request, resent=frozenset(text_of(message).strip() for message in messages))
        with TURN_SECONDS.time():
            brief = user.turn(said.words, session=asker.session, mood=mood, request=request)
        if not brief.text:  # The reader took it for a program's prompt.
            return None
        begun = text_of(messages[-1]) if messages[-1].get("role") == "assistant" else ""
        briefed = api.with_brief(body, speech.index if speech else None, brief.text)
        memory = "role-play" if said.is_fiction else "on"
        return Briefed(briefed, memory, OpenTurn(user, said, brief, begun), user.lifeline(brief))

    def _speech(self, messages: list[ChatMessage], *, as_themselves: bool) -> Speech | None:
        last = last_user_index(messages)
        return None if last is None else recognise(self._z.resources, messages, last, as_themselves=as_themselves)

    def _calling_turn(self, user: User, messages: list[ChatMessage], speech: Speech) -> Said | None:
        """Agents shorten their history in the middle of a tool loop, and then only the call shows whose step it is."""
        said = self._by_call.get((user.id, last_result_id(messages[speech.index + 1 :])))
        return said if said and speech.words in ("", said.words) else None

    def _said(self, asker: Asker, messages: list[ChatMessage], speech: Speech, thread: Thread | None) -> Said:
        scope = f"{asker.session} {thread.place}" if thread else asker.session

        def named(one: Speech) -> Request:
            text = one.doubtful if one.verdict == "role-play" or not one.words else one.words
            return name_request(messages, one.index, text, scope)

        request = named(speech)
        if thread:
            request = Request(request.key, follows=thread.said.request.key if thread.said else None)
        elif before := self._speech(messages[: speech.index], as_themselves=asker.as_themselves):
            request = replace(request, follows=named(before).key)
        name, is_fiction = messages[speech.index].get("name"), speech.verdict == "role-play"
        is_group = isinstance(name, str) and name.strip() and self._z.settings.groups and not is_fiction
        return Said(speech.words, request, is_fiction, name if is_group else None)

    def _danger(self, speech: Speech | None) -> Mood | None:
        return mood if speech and speech.doubtful and (mood := self._z.read_mood(speech.doubtful)).crisis else None
