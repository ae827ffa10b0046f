"""Past conversations and moods."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from zhiji.server.auth import Me
from zhiji.server.limits import MAX_MESSAGES
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Brief, Conversation, DatedMood, Message, Observed

router = api_router("history")


class Summary(Timed):
    session: str
    text: str


class Cleared(Success):
    messages: int


class PastMessage(BaseModel):
    """OpenAI's shape, whose other fields are let through. `text` can stand for `content`."""

    model_config = ConfigDict(extra="allow")

    role: str
    content: str | list[Any] | None = None
    text: str | None = None
    at: AwareDatetime | None = None
    session: str | None = None
    name: str | None = None
    id: str | None = None


class PastMessages(Timed):
    """`session` and `at` are for the messages that have none."""

    messages: Annotated[list[PastMessage], Field(max_length=MAX_MESSAGES, fail_fast=True)]
    session: str | None = None


@router.post("/observe")
def observe(me: Me, body: PastMessages) -> Observed:
    """Learns from history in bulk. Sending it again, or again with more, adds nothing twice."""
    given = ({name: value for name, value in one if name in one.model_fields_set} for one in body.messages)
    return me.observe(given, session=body.session, at=body.at)


@router.get("/conversations")
def list_conversations(me: Me, paging: Paging) -> Page[Conversation]:
    """Newest first, each with its summary."""
    return paging.of(me.history.conversations())


@router.put("/conversations/summary")
def set_summary(me: Me, body: Summary) -> Success:
    """Replaces one conversation's summary."""
    me.history.set_summary(body.session, body.text, at=body.at)
    return Success()


@router.get("/messages")
def list_messages(me: Me, paging: Paging, session: str | None = None) -> Page[Message]:
    """The transcript of one conversation, or of all, oldest first."""
    return paging.of(me.history.messages(session))


@router.delete("/messages")
def clear_messages(me: Me, session: str | None = None) -> Cleared:
    """Erases the messages and summary of one conversation, or of all. Facts stay."""
    return Cleared(messages=me.history.clear(session))


@router.get("/messages/{id}/brief")
def get_brief(me: Me, id: str) -> Brief:
    """The brief of the turn that a message or a reply belongs to. Only the latest are kept."""
    return me.history.brief(id)


@router.get("/moods")
def list_moods(me: Me, paging: Paging, since: AwareDatetime | None = None) -> Page[DatedMood]:
    """Of the messages that showed a feeling, oldest first."""
    return paging.of(me.history.moods(since))
