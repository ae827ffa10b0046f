"""Writes a reply with the configured model."""

import logging
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from zhiji.brief.placing import with_brief
from zhiji.checkins.review import Reviewer
from zhiji.errors import ChatModelError
from zhiji.facts.reply_preferences import current_preferences
from zhiji.messages.scene import scene_of
from zhiji.models.chat import ChatMessage, ChatModel, without_thinking
from zhiji.mood.helplines import lifeline_for
from zhiji.reader.passage import Context
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.timeline import Timeline
from zhiji.text.templates import Templates
from zhiji.types import Brief, Role

log = logging.getLogger("zhiji")

_HISTORY_MESSAGES = 20
_HISTORY_CHARACTERS = 24_000


class ReplyStream:
    """The reply's text as it arrives. It is recorded, as `message_id`, once it has been read to the end.

    With a `lifeline`, a reply that fails or is empty ends with that instead of an error.
    """

    def __init__(
        self, brief: Brief, pieces: Iterator[str], record: Callable[[str], str | None], lifeline: str | None = None
    ) -> None:
        self.brief = brief
        self.text = ""
        self.message_id: str | None = None
        self._lifeline = lifeline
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

    def close(self) -> None:
        """Cancels the model's call."""
        self._pieces.close()

    def _relay(self, pieces: Iterator[str], record: Callable[[str], str | None]) -> Generator[str, None, None]:
        has_failed = False
        try:
            for piece in pieces:
                self.text += piece
                yield piece
        except ChatModelError:
            if self._lifeline is None:
                raise
            has_failed = True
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


def prompt_for(account: Account, brief: Brief, text: str, at: datetime, system: str | None) -> list[ChatMessage]:
    with account.read() as shard:
        recent = list(islice(shard.view(Timeline).before(at, brief.session), _HISTORY_MESSAGES))
    messages: list[ChatMessage] = [{"role": Role.USER, "content": text}]
    spare = _HISTORY_CHARACTERS
    for message in recent:
        if message.id == brief.message_id:
            continue
        if (spare := spare - len(message.text)) < 0:
            break
        # Strict chat templates refuse two messages running from one side, and a chat that the assistant opens.
        if messages[0]["role"] != message.role:
            messages.insert(0, {"role": message.role, "content": message.visible})
    if messages[0]["role"] == Role.ASSISTANT:
        messages.insert(0, {"role": Role.USER, "content": "…"})
    return with_brief([{"role": "system", "content": system}, *messages] if system else messages, brief.text)
