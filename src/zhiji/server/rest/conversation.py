"""Turns, replies, tool calls, recall and chat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, Field
from starlette.background import BackgroundTask

from zhiji import Request, User, Zhiji
from zhiji.chat import ReplyStream
from zhiji.errors import ChatModelError, ZhijiError
from zhiji.server.auth import Me, Z
from zhiji.server.limits import check_depth
from zhiji.server.rest.common import MAX_PAGE, Body, EventStream, Timed, api_router, event
from zhiji.text.inputs import clean_text
from zhiji.types import Brief, Fact, Kind, Memory, Mood, RuleOutcome

router = api_router("conversation")

_NO_MODEL = "Replies need a chat model, and none is connected. The message was still read."


class Text(Body):
    text: str


class Said(Text, Timed):
    session: str | None = None


class NewTurn(Said):
    mood: Mood | None = Field(None, description="The host's own reading, from voice, say.")
    request_key: str | None = Field(None, description="A repeat with the same key returns the first brief.")
    follows_key: str | None = Field(None, description="The `request_key` before it. A second to follow one is an edit.")


class NewReply(Said):
    to: str | None = Field(None, description="The `message_id` that it answers; it replaces an earlier reply to it.")


class NewChat(Said):
    system: Annotated[str, AfterValidator(lambda text: clean_text(text, "system prompt"))] | None = None


class ToolCall(Timed):
    name: str
    arguments: Any = None


class Search(Timed):
    query: str
    limit: Annotated[int, Field(ge=0, le=MAX_PAGE)] = 10
    kind: Kind | None = None
    topic: str | None = None
    person: str | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    mood: Mood | None = None


@dataclass
class Recorded:
    """`message_id` is None when the reply was not kept."""

    message_id: str | None


@dataclass
class Answer:
    """`reply` is None when no chat model is connected, except in a crisis."""

    brief: Brief
    reply: str | None = None
    message_id: str | None = None


@router.post("/turns")
def take_turn(me: Me, body: NewTurn) -> Brief:
    """Learns from a message and returns the brief for a model."""
    follows = ascii(body.follows_key) if body.follows_key else None
    request = Request(ascii(body.request_key), follows=follows) if body.request_key else None
    return me.turn(body.text, session=body.session, at=body.at, mood=body.mood, request=request)


@router.post("/replies")
def record_reply(me: Me, body: NewReply) -> Recorded:
    """Records the assistant's reply."""
    to = me.history.brief(body.to) if body.to else None
    return Recorded(me.replied(body.text, session=body.session, at=body.at, to=to))


@router.post("/chat")
def chat(z: Z, me: Me, body: NewChat) -> Answer:
    """A turn and the chat model's whole reply."""
    if isinstance(reply := _reply(z, me, body), Brief):
        return Answer(reply)
    return Answer(reply.brief, reply.read(), reply.message_id)


@router.post("/chat/stream", response_class=EventStream)
def stream_chat(z: Z, me: Me, body: NewChat) -> EventStream:
    """Server-sent events, each with JSON data.

    First `brief` (a Brief, with what was `learnt`), then any number of `delta` (`text`), and last either `done`
    (`text`, `message_id`) or `error` (`code`, `message`). With no chat model the code is `no_model`.
    In a crisis, a missing or failing model gives a kind sentence and a helpline, and then `done`.
    """
    if isinstance(reply := _reply(z, me, body), Brief):
        return EventStream(iter([event("brief", reply), event("error", {"code": "no_model", "message": _NO_MODEL})]))
    return EventStream(_events(reply), background=BackgroundTask(reply.close))


@router.post("/tool-calls")
def report_tool_call(me: Me, body: ToolCall) -> list[Fact]:
    """Runs the inference rules, and returns the guesses that the call made or strengthened."""
    check_depth(body.arguments)
    return me.tool_called(body.name, body.arguments, at=body.at)


@router.post("/tool-calls/explain")
def explain_tool_call(me: Me, body: ToolCall) -> list[RuleOutcome]:
    """Why each rule would or would not fire. Stores nothing."""
    check_depth(body.arguments)
    return me.explain_tool_call(body.name, body.arguments, at=body.at)


@router.post("/recall")
def recall(me: Me, body: Search) -> list[Memory]:
    """Past messages, best first. A POST, so that the query is in no URL."""
    return me.recall(**dict(body))


@router.post("/mood")
def read_mood(z: Z, body: Text) -> Mood:
    """Reads the mood of a text. Stores nothing."""
    return z.read_mood(body.text)


def _reply(z: Zhiji, me: User, body: NewChat) -> ReplyStream | Brief:
    """Only the brief when there is neither a model nor a crisis."""
    if z.chat_model():
        return me.chat(stream=True, **dict(body))
    brief = me.turn(body.text, session=body.session, at=body.at)
    lifeline = me.lifeline(brief)
    return ReplyStream(brief, iter([lifeline]), lambda _: None) if lifeline else brief


def _events(reply: ReplyStream) -> Iterator[bytes]:
    yield event("brief", reply.brief)
    try:
        for piece in reply:
            yield event("delta", {"text": piece})
    except ZhijiError as error:
        code = "chat_model_failed" if isinstance(error, ChatModelError) else "memory_unavailable"
        yield event("error", {"code": code, "message": str(error)})
    else:
        yield event("done", {"text": reply.text, "message_id": reply.message_id})
