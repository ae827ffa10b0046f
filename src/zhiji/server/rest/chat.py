"""Chat with the connected model, and its replies as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import anyio
from pydantic import AfterValidator, Field
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from zhiji import User, Zhiji
from zhiji.chat import ReplyStream
from zhiji.errors import ChatModelError, ZhijiError
from zhiji.models.chat import without_thinking
from zhiji.server.auth import Me, Z
from zhiji.server.limits import MAX_MESSAGES
from zhiji.server.markdown import as_html
from zhiji.server.rest.common import Body, EventStream, api_router, event
from zhiji.server.rest.conversation import Said
from zhiji.text.inputs import clean_text
from zhiji.types import Brief, Line

router = api_router("chat")

_NO_MODEL = "Replies need a chat model, and none is connected. The message was still read."
_MOST_RENDERED = 100


class NewChat(Said):
    system: Annotated[str, AfterValidator(lambda text: clean_text(text, "system prompt"))] | None = None
    history: list[Line] | None = Field(
        None, max_length=MAX_MESSAGES, description="The chat so far, in place of the stored one."
    )
    again: str | None = Field(None, description="The id of `text`, to answer a stored message again.")
    only_unkept: bool = Field(False, description="Refuse the message if learning is on.")


class Replies(Body):
    texts: list[Annotated[str, AfterValidator(clean_text)]] = Field(max_length=_MOST_RENDERED)


@dataclass
class Answer:
    """`reply` is None when no chat model is connected, except in a crisis."""

    brief: Brief
    reply: str | None = None
    message_id: str | None = None


@dataclass
class Rendered:
    """Both leave out a model's thinking."""

    text: str
    html: str


class _ReplyEvents(EventStream):
    """Hangs up on the model as soon as the client leaves. Starlette would wait for the next piece."""

    def __init__(self, reply: ReplyStream) -> None:
        super().__init__(_events(reply))
        self._reply = reply

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def cancel_on_leaving() -> None:
            try:
                await self.listen_for_disconnect(receive)
            finally:
                self._reply.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_on_leaving)
            await self.stream_response(send)
            tasks.cancel_scope.cancel()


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
    (`text`, `message_id`, `cut_short`) or `error` (`code`, `message`, and a model's `reason`). With no chat model the
    code is `no_model`. In a crisis, a missing or failing model gives a kind sentence and a helpline, and then `done`.
    """
    if isinstance(reply := _reply(z, me, body), Brief):
        return EventStream(iter([event("brief", reply), event("error", {"code": "no_model", "message": _NO_MODEL})]))
    return _ReplyEvents(reply)


@router.post("/markdown")
def render_markdown(body: Replies) -> list[Rendered]:
    """Replies as HTML that fetches nothing and runs nothing. Stores nothing."""
    return [Rendered(text, as_html(text)) for text in map(without_thinking, body.texts)]


def _reply(z: Zhiji, me: User, body: NewChat) -> ReplyStream | Brief:
    """Only the brief when there is neither a model nor a crisis."""
    if body.only_unkept and me.standing().learning:
        raise HTTPException(412, "Learning is on, so the message would be kept. It was not taken.")
    if z.chat_model() or body.again:
        return me.chat(
            body.text,
            stream=True,
            session=body.session,
            at=body.at,
            system=body.system,
            history=body.history,
            again=body.again,
        )
    brief = me.turn(body.text, session=body.session, at=body.at)
    lifeline = me.lifeline(brief)
    return ReplyStream(brief, iter([lifeline]), lambda _: None) if lifeline else brief


def _events(reply: ReplyStream) -> Iterator[bytes]:
    yield event("brief", reply.brief)
    try:
        for piece in reply:
            yield event("delta", {"text": piece})
    except ChatModelError as error:
        yield event("error", {"code": "chat_model_failed", "message": str(error), "reason": error.reason})
    except ZhijiError as error:
        yield event("error", {"code": "memory_unavailable", "message": str(error)})
    else:
        yield event("done", {"text": reply.text, "message_id": reply.message_id, "cut_short": reply.is_cut_short})
