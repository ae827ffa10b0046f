"""Writes a reply with the configured model."""

from collections.abc import Callable, Generator, Iterator
from datetime import datetime
from itertools import islice

from zhiji.companion.brief import with_brief
from zhiji.companion.feelings import feeling_strength
from zhiji.companion.review import Reviewer
from zhiji.errors import ChatModelError
from zhiji.memory.episodes import Timeline
from zhiji.models.chat import ChatMessage, ChatModel, without_thinking
from zhiji.pipeline.core import Core
from zhiji.pipeline.scenes import scene_of
from zhiji.records import Brief, Role, Valence

_HISTORY_MESSAGES = 20
_HISTORY_CHARACTERS = 24_000
_STEADY_TEMPERATURE = 0.4


class ReplyStream:
    """The reply's text as it arrives. It is recorded, as `message_id`, once it has been read to the end."""

    def __init__(self, brief: Brief, pieces: Iterator[str], record: Callable[[str], str | None]) -> None:
        self.brief = brief
        self.text = ""
        self.message_id: str | None = None
        self._pieces = self._relay(pieces, record)

    def __iter__(self) -> Iterator[str]:
        return self._pieces

    def __next__(self) -> str:
        return next(self._pieces)

    def close(self) -> None:
        """Cancels the model's call."""
        self._pieces.close()

    def _relay(self, pieces: Iterator[str], record: Callable[[str], str | None]) -> Generator[str, None, None]:
        for piece in pieces:
            self.text += piece
            yield piece
        self.text = without_thinking(self.text)
        self.message_id = record(self.text)


def temperature_for(brief: Brief) -> float | None:
    """Steadier when feelings run high; otherwise the model's own default."""
    mood = brief.mood
    runs_high = mood.crisis or mood.concern or (mood.valence == Valence.NEGATIVE and feeling_strength(mood) == "strong")
    return _STEADY_TEMPERATURE if runs_high else None


def reviewed_reply(
    core: Core, user_id: str, model: ChatModel, prompt: list[ChatMessage], brief: Brief, text: str, at: datetime
) -> str:
    """A reply with a fault gets one more try. In a crisis, asking again whether they are safe is no fault."""
    reply = model.complete(prompt, temperature=temperature_for(brief))
    with core.store.read(user_id) as shard:
        reviewer = Reviewer.of(scene_of(core, shard, user_id, at), brief, text)
    if brief.mood.crisis or not (faults := reviewer.faults(reply)):
        return reply
    note = str(core.templates.macros("retry", brief.language, brief.template).prompt(faults)).strip()
    again = [*prompt, {"role": Role.ASSISTANT, "content": reply}, {"role": Role.USER, "content": note}]
    try:
        return model.complete(again, temperature=temperature_for(brief)) or reply
    except ChatModelError:
        return reply


def prompt_for(
    core: Core, user_id: str, brief: Brief, text: str, at: datetime, system: str | None
) -> list[ChatMessage]:
    with core.store.read(user_id) as shard:
        recent = list(islice(shard.view(Timeline).before(at, brief.session), _HISTORY_MESSAGES))
    messages: list[ChatMessage] = [{"role": Role.USER, "content": text}]
    spare = _HISTORY_CHARACTERS
    for episode in recent:
        if episode.id == brief.message_id:
            continue
        if (spare := spare - len(episode.text)) < 0:
            break
        # Strict chat templates refuse two messages running from one side, and a chat that the assistant opens.
        if messages[0]["role"] != episode.role:
            messages.insert(0, {"role": episode.role, "content": episode.visible})
    if messages[0]["role"] == Role.ASSISTANT:
        messages.insert(0, {"role": Role.USER, "content": "…"})
    return with_brief([{"role": "system", "content": system}, *messages] if system else messages, brief.text)
