"""Turns, replies, tool calls and recall."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AwareDatetime, Field

from zhiji import Request
from zhiji.server.auth import Me, Z
from zhiji.server.limits import check_depth
from zhiji.server.rest.common import MAX_PAGE, Body, Timed, api_router
from zhiji.types import Brief, Fact, Kind, Memory, Mood, RuleOutcome

router = api_router("conversation")


class Text(Body):
    text: str


class Said(Text, Timed):
    session: str | None = None


class NewTurn(Said):
    speaker: str | None = Field(None, description="Who is speaking, in a group.")
    mood: Mood | None = Field(None, description="The host's own reading, from voice, say.")
    request_key: str | None = Field(None, description="A repeat with the same key returns the first brief.")
    follows_key: str | None = Field(None, description="The `request_key` before it. A second to follow one is an edit.")


class NewReply(Said):
    speaker: str | None = Field(None, description="In a group, whose message `to` is.")
    to: str | None = Field(None, description="The `message_id` that it answers; it replaces an earlier reply to it.")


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


@router.post("/turns")
def take_turn(me: Me, body: NewTurn) -> Brief:
    """Learns from a message and returns the brief for a model."""
    follows = ascii(body.follows_key) if body.follows_key else None
    request = Request(ascii(body.request_key), follows=follows) if body.request_key else None
    return me.turn(body.text, speaker=body.speaker, session=body.session, at=body.at, mood=body.mood, request=request)


@router.post("/replies")
def record_reply(me: Me, body: NewReply) -> Recorded:
    """Records the assistant's reply."""
    me = me.speaker(body.speaker) if body.speaker else me
    to = me.history.brief(body.to) if body.to else None
    return Recorded(me.replied(body.text, session=body.session, at=body.at, to=to))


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
