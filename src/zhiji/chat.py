"""Writes a reply with the configured model."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from zhiji.brief.placing import with_brief
from zhiji.checkins.review import Reviewer
from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.facts.reply_preferences import current_preferences
from zhiji.messages.scene import scene_of
from zhiji.messages.turns import record_turn
from zhiji.models.call import Call
from zhiji.models.chat import ChatMessage, ChatModel, without_thinking
from zhiji.mood.helplines import lifeline_for
from zhiji.privacy.covers import to_withhold
from zhiji.reader.passage import Context
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, find
from zhiji.storage.records import StoredMessage, Turn, covered
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import Timeline, last_turn, time_order
from zhiji.text.inputs import clean_text
from zhiji.text.templates import Templates
from zhiji.types import Brief, Line, Mood, Request, Role

log = logging.getLogger("zhiji")

_HISTORY_MESSAGES = 20
_HISTORY_CHARACTERS = 24_000


class ReplyStream:
    """The reply's text as it arrives. It is recorded, as `message_id`, once it has been read to the end.

    With a `lifeline`, a reply that fails or is empty ends with that instead of an error.
    """

    def __init__(
        self,
        brief: Brief,
        pieces: Iterator[str],
        record: Callable[[str], str | None],
        lifeline: str | None = None,
        call: Call | None = None,
    ) -> None:
        self.brief = brief
        self.text = ""
        self.message_id: str | None = None
        self._lifeline = lifeline
        self._call = call or Call()
        self._pieces = self._relay(pieces, record)

    def __iter__(self) -> Iterator[str]:
        return self._pieces

    def __next__(self) -> str:
        return next(self._pieces)

    def read(self) -> str:
        """Waits for the end, and returns the whole reply."""
        for _ in self:
            pass
        return self.text

    @property
    def is_cut_short(self) -> bool:
        """Whether the model stopped at its limit of length."""
        return self._call.finish_reason == "length"

    def cancel(self) -> None:
        """Hangs up on the model, from any thread. The text then ends, and is not recorded."""
        self._call.cancel()

    def close(self) -> None:
        """Cancels the model's call, from the thread that reads it."""
        self._pieces.close()

    def _relay(self, pieces: Iterator[str], record: Callable[[str], str | None]) -> Generator[str, None, None]:
        has_failed = False
        try:
            for piece in pieces:
                self.text += piece
                yield piece
        except ChatModelError:
            if self._lifeline is None and not self._call.is_cancelled:
                raise
            has_failed = True
        if self._call.is_cancelled:
            return
        shown, self.text = self.text, without_thinking(self.text)
        if self._lifeline and (has_failed or not self.text):
            log.warning("The chat model gave no whole reply, so a fixed one was sent.")
            self.text = f"{self.text}\n\n{self._lifeline}".lstrip()
            yield f"\n\n{self._lifeline}" if shown else self._lifeline
        self.message_id = record(self.text)


def reply_without_model(
    account: Account, indexer: Indexer, reader: Reader, templates: Templates, text: str, at: datetime
) -> ReplyStream | None:
    """The lifeline if the message shows a crisis, and else None. Nothing is stored."""
    (passage,) = indexer.read([text])
    with account.read() as shard:
        wished = current_preferences(shard).get("language")
        language = wished or passage.language or scene_of(account, shard, at).language
    mood = replace(reader.read(passage, Context(at)).mood, cause=None)
    brief = Brief("", mood, language=language, template=templates.version_for(account.user_id))
    lifeline = lifeline_for(account, templates, brief)
    return ReplyStream(brief, iter([lifeline]), lambda _: None) if lifeline else None


def reviewed_reply(
    account: Account,
    templates: Templates,
    model: ChatModel,
    prompt: list[ChatMessage],
    brief: Brief,
    text: str,
    at: datetime,
) -> str:
    """A reply with a fault gets one more try."""
    reply = model.complete(prompt)
    with account.read() as shard:
        reviewer = Reviewer.of(scene_of(account, shard, at), brief, text)
    if not (faults := reviewer.faults(reply)):
        return reply
    note = str(templates.macros("retry", brief.language, brief.template).prompt(faults)).strip()
    again = [*prompt, {"role": Role.ASSISTANT, "content": reply}, {"role": Role.USER, "content": note}]
    try:
        return model.complete(again) or reply
    except ChatModelError:
        return reply


def request_to_repeat(account: Account, message_id: str) -> tuple[str, Request]:
    """What a model may see of a stored message, and a request that `turn` takes for a repeat, whatever brought it."""
    request = Request(f"again {message_id}")
    with account.write() as shard:
        message = find(shard, StoredMessage, message_id, "message")
        if message.is_assistant:
            raise InvalidInputError("Only the person's own message can be answered again.")
        turn = last_turn(turn for turn in shard.table(Turn) if turn.message_id == message.id)
        if turn is None:
            blank = Brief("", Mood(), id=new_id(), message_id=message.id, session=message.session)
            reply_id = next((reply.id for reply in shard.view(Timeline).replies_to(message)), None)
            turn = shard.update(record_turn(shard, blank, message.at, None, None), brief=None, reply_id=reply_id)
        shard.update(turn, request=shard.fingerprint(request.key))
    return message.visible, request


def prompt_for(
    account: Account, brief: Brief, text: str, at: datetime, system: str | None, history: Sequence[Line] | None
) -> list[ChatMessage]:
    with account.read() as shard:
        earlier = _stored(shard, brief, at) if history is None else _shown(shard, brief, history)
        recent = list(islice(earlier, _HISTORY_MESSAGES))
    messages: list[ChatMessage] = [{"role": Role.USER, "content": text}]
    spare = _HISTORY_CHARACTERS
    for line in recent:
        if (spare := spare - len(line.text)) < 0:
            break
        # Strict chat templates refuse two messages running from one side, and a chat that the assistant opens.
        if messages[0]["role"] == line.role:
            messages[0]["content"] = f"{line.text}\n\n{messages[0]['content']}"
        else:
            messages.insert(0, {"role": line.role, "content": line.text})
    if messages[0]["role"] == Role.ASSISTANT:
        messages.insert(0, {"role": Role.USER, "content": "…"})
    return with_brief([{"role": "system", "content": system}, *messages] if system else messages, brief.text)


def _stored(shard: Shard, brief: Brief, at: datetime) -> Iterator[Line]:
    """What came before the brief's message, newest first."""
    asked = shard.table(StoredMessage).get(brief.message_id)
    for message in shard.view(Timeline).before(at, brief.session):
        if asked is None or time_order(message) < time_order(asked):
            yield Line(message.role, message.visible)


def _shown(shard: Shard, brief: Brief, history: Sequence[Line]) -> Iterator[Line]:
    """Newest first. A line that the host alone holds may tell what this very turn has erased."""
    has_erased = any(control.done.all or control.name in ("forgot", "erased") for control in brief.controls)
    for line in reversed(history):
        if message := shard.table(StoredMessage).get(line.id):
            yield Line(message.role, message.visible)
        elif line.id is None and not has_erased and (text := clean_text(line.text)):
            yield Line(line.role, covered(text, to_withhold(shard, text)))
