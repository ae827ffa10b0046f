"""Finding, correcting and withdrawing single messages."""

from zhiji.server.auth import Me
from zhiji.server.rest.common import Body, Page, Paging, Success, api_router
from zhiji.types import Emotion, Message

router = api_router("history")


class Words(Body):
    words: str


class Feeling(Body):
    label: Emotion


@router.post("/conversations/search")
def search_messages(me: Me, body: Words, paging: Paging) -> Page[Message]:
    """The messages that hold every word, newest first. A POST, so that the words are in no URL."""
    return paging.of(me.history.search(body.words))


@router.get("/messages/{id}")
def get_message(me: Me, id: str) -> Message:
    """One message."""
    return me.history.message(id)


@router.delete("/messages/{id}")
def withdraw_message(me: Me, id: str) -> Success:
    """Erases a message with its replies, and takes back what it taught."""
    me.history.withdraw(id)
    return Success()


@router.put("/messages/{id}/mood")
def correct_mood(me: Me, id: str, body: Feeling) -> Success:
    """How they really felt in a message. `neutral` takes it out of the moods."""
    me.history.set_mood(id, body.label)
    return Success()
