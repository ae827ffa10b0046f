"""With a chat model, a background pass over several messages mends what was read from them and writes the summary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice

from zhiji.messages.proposals import Change, Known, Proposal, own_quote
from zhiji.messages.speakers import other_speaker
from zhiji.messages.summaries import put_summary
from zhiji.models.chat import ChatModel
from zhiji.privacy.covers import shown_fact, shown_label
from zhiji.reader.passage import Context
from zhiji.reader.reading import Reader, Reading
from zhiji.recall.indexer import Indexer, Progress
from zhiji.storage.account import Account
from zhiji.storage.background import Background
from zhiji.storage.fact_index import current_facts, last_active
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson, Summary, Turn
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, time_order
from zhiji.text.attributes import attributes
from zhiji.text.spelling import estimate_tokens, excerpt, fold, language_of
from zhiji.text.templates import Templates, as_line
from zhiji.types import Source

_WORTH_A_CALL = 6
_MOST_MESSAGES = 12
_MOST_FACTS, _MOST_PEOPLE = 40, 20
_MESSAGE_CHARACTERS = 1200
_SUMMARY_CHARACTERS = 400
_VALUE_CHARACTERS = 80
_ANSWER_TOKENS = 250
_MOST_PROPOSALS = 30
_ATTEMPTS = 2
_DEADLINE_SECONDS = 90


@dataclass(frozen=True)
class _Answer:
    facts: list[Proposal]
    summary: str | None = None


@dataclass(frozen=True)
class _Batch:
    own: list[StoredMessage]
    shown: list[StoredMessage]  # with the assistant's messages between them
    known: list[Known]
    prompt: str


def has_batch(shard: Shard) -> bool:
    return bool(_ready(shard, last_active(shard)))


@dataclass(frozen=True)
class SecondReading:
    """If the model cannot be reached, what it has not read stays queued."""

    account: Account
    indexer: Indexer
    reader: Reader
    templates: Templates
    errands: Background

    def recent(self, model: ChatModel, at: datetime | None = None) -> None:
        """The queue is the kept turns that it has not done."""
        while self._step(model, lambda shard: _ready(shard, at or last_active(shard))):
            pass

    def history(self, model: ChatModel, progress: Progress | None = None) -> None:
        """Every message that it has not read yet, however old."""
        with self.account.read() as shard:
            batches = list(self._unread(shard))
        for done, batch in enumerate(batches, 1):
            self._step(model, partial(_still_there, batch))
            if progress:
                progress(done, len(batches))

    def history_tokens(self) -> int:
        """About how many `history` would send and get back."""
        with self.account.read() as shard:
            return sum(estimate_tokens(self._batch(shard, own).prompt) + _ANSWER_TOKENS for own in self._unread(shard))

    def _unread(self, shard: Shard) -> Iterator[list[StoredMessage]]:
        for messages in shard.view(Timeline).sessions.values():
            own = (
                one
                for one in messages
                if not (one.is_assistant or one.is_deepened or other_speaker(shard, self.account.user_id, one.name))
            )
            while batch := list(islice(own, _MOST_MESSAGES)):
                yield batch

    def _step(self, model: ChatModel, pick: Callable[[Shard], list[StoredMessage]]) -> bool:
        with self.account.read() as shard:
            own = pick(shard) if self.account.is_learning(shard) and not self.errands.closing else []
            if not own:
                return False
            batch = self._batch(shard, own)
        answer = model.ask_json(batch.prompt, _Answer, deadline=_DEADLINE_SECONDS)
        if self.errands.closing:
            return False
        passages = self.indexer.read([message.visible for message in own])
        readings = [self.reader.read(passage, Context(one.at)) for one, passage in zip(own, passages, strict=True)]
        with self.account.write() as shard:
            # Something may have been hidden or forgotten while the model was thinking.
            is_done = answer is not None and all(_is_unchanged(shard, message) for message in batch.shown)
            if answer and is_done and self.account.is_learning(shard):
                self._apply(shard, batch, readings, answer)
            _advance(shard, own, is_done=is_done)
        return True

    def _batch(self, shard: Shard, own: list[StoredMessage]) -> _Batch:
        shown = list(dict.fromkeys(one for said in own for one in (said, *shard.view(Timeline).replies_to(said)[:1])))
        lines = [(not one.is_assistant, as_line(excerpt(one.visible, _MESSAGE_CHARACTERS))) for one in shown]
        language = language_of(fold(max((text for is_user, text in lines if is_user), key=len))) or "en"
        known = self._known(shard, own, fold("\n".join(text for _, text in lines)))
        summary = shard.table(Summary).get(shard.fingerprint(own[0].session))
        prompt = self.templates.macros("deepen", language).prompt(
            messages=lines,
            known=[as_line(f"{number}. {self._line(shard, one, language)}") for number, one in enumerate(known, 1)],
            summary=summary and as_line(summary.text),
            attributes=list(attributes(self.account.resources)),
        )
        return _Batch(own, shown, known, str(prompt))

    def _known(self, shard: Shard, own: list[StoredMessage], folded: str) -> list[Known]:
        """First what these messages taught or speak of, and then the latest."""
        ids, resources = {message.id for message in own}, self.account.resources

        def closeness(fact: StoredFact) -> tuple[bool, bool, datetime]:
            return any(said.message_id in ids for said in fact.statements), fact.key in folded, fact.said.at

        current = current_facts(resources, shard, own[0].at)
        facts = sorted((one for one in current if not one.private and one.source != Source.INFERRED), key=closeness)
        people = [one for one in shard.table(StoredPerson) if one.name or shown_label(resources, shard, one, "en")]
        people.sort(key=lambda person: (fold(person.name or "") in folded, person.importance))
        return [*people[-_MOST_PEOPLE:], *facts[-_MOST_FACTS:]]

    def _line(self, shard: Shard, known: Known, language: str) -> str:
        resources = self.account.resources
        if isinstance(known, StoredPerson):
            return " ".join(filter(None, [shown_label(resources, shard, known, language), known.name]))
        fact = shown_fact(resources, shard, known)
        return f"{fact.subject}, {fact.attribute}: {excerpt(fact.value, _VALUE_CHARACTERS)}"

    def _apply(self, shard: Shard, batch: _Batch, readings: list[Reading], answer: _Answer) -> None:
        for proposal in answer.facts[:_MOST_PROPOSALS]:
            for message, reading in zip(batch.own, readings, strict=True):
                if quote := own_quote(proposal, reading):
                    Change(self.account.resources, shard, batch.known, proposal, quote, message, reading).make()
                    break
        for message in batch.own:
            shard.update(shard.table(StoredMessage)[message.id], is_deepened=True)
        if summary := excerpt(answer.summary or "", _SUMMARY_CHARACTERS):
            put_summary(shard, batch.own[-1].session, summary, batch.own[-1].at)


def _is_unchanged(shard: Shard, message: StoredMessage) -> bool:
    now = shard.table(StoredMessage).get(message.id)
    return now is not None and now.visible == message.visible


def _still_there(messages: list[StoredMessage], shard: Shard) -> list[StoredMessage]:
    return list(filter(None, (shard.table(StoredMessage).get(message.id) for message in messages)))


def _ready(shard: Shard, at: datetime) -> list[StoredMessage]:
    """The queued messages of a conversation that has enough of them or is over."""
    sessions: dict[str, list[StoredMessage]] = {}
    for turn in shard.table(Turn):
        if turn.deepenings < _ATTEMPTS and (message := shard.table(StoredMessage).get(turn.message_id)):
            sessions.setdefault(message.session, []).append(message)
    for session, messages in sessions.items():
        if len(messages) >= _WORTH_A_CALL or at - shard.view(Timeline).sessions[session][-1].at >= CONVERSATION_GAP:
            return sorted(messages, key=time_order)[:_MOST_MESSAGES]
    return []


def _advance(shard: Shard, own: list[StoredMessage], *, is_done: bool) -> None:
    """A model that keeps answering nonsense is not asked about the same messages for ever."""
    ids = {message.id for message in own}
    for turn in shard.table(Turn):
        if turn.message_id in ids:
            shard.update(turn, deepenings=_ATTEMPTS if is_done else turn.deepenings + 1)
