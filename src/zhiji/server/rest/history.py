"""Past conversations and moods."""

from pydantic import AwareDatetime

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Brief, Conversation, DatedMood, Message

router = api_router("history")


class Summary(Timed):
    session: str
    text: str


class Cleared(Success):
    messages: int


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
