"""With a chat model, a background pass over several messages proposes missed facts and writes the summary."""

from dataclasses import dataclass
from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.facts.intake import learn, typed_value
from zhiji.messages.summaries import put_summary
from zhiji.models.connection import ChatModels
from zhiji.privacy.covers import shown
from zhiji.privacy.tombstones import is_refused
from zhiji.reader.claims import Claim, Mention
from zhiji.reader.passage import Passage
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.background import Background
from zhiji.storage.fact_index import last_active
from zhiji.storage.records import WITHHELD, Statement, StoredFact, StoredMessage, Summary, Turn
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, time_order
from zhiji.text.attributes import attributes, relationship_named
from zhiji.text.spelling import Span, excerpt, fold
from zhiji.text.templates import Templates, as_line
from zhiji.types import Role

_WORTH_A_CALL = 6
_MOST_MESSAGES = 12
_MESSAGE_CHARACTERS = 1200
_SUMMARY_CHARACTERS = 400
_QUOTE_CHARACTERS = 300
_MOST_PROPOSALS = 30
_CONFIDENCE = 0.8
_ATTEMPTS = 2
_DEADLINE_SECONDS = 90


@dataclass(frozen=True)
class _Proposal:
    quote: str = ""
    attribute: str = "note"
    value: str | None = None
    about: str | None = None


@dataclass(frozen=True)
class _Answer:
    facts: list[_Proposal]
    summary: str | None = None


@dataclass(frozen=True)
class _Batch:
    own: list[StoredMessage]
    shown: list[StoredMessage]  # with the assistant's messages between them
    known: list[str]
    summary: str | None


def has_batch(shard: Shard) -> bool:
    return bool(_ready(shard, last_active(shard)))


def deepen(
    account: Account,
    indexer: Indexer,
    templates: Templates,
    models: ChatModels,
    errands: Background,
    at: datetime | None = None,
) -> None:
    """The queue is the kept turns that it has not done. If the model cannot be reached, they stay as they are."""
    model = models.hidden()
    while model and not errands.closing:
        with account.read() as shard:
            batch = _next_batch(shard, at or last_active(shard)) if account.is_learning(shard) else None
        if batch is None:
            return
        passages = indexer.read([message.visible for message in batch.own])
        answer = model.ask_json(
            _prompt(account.resources, templates, batch, passages), _Answer, deadline=_DEADLINE_SECONDS
        )
        if errands.closing:
            return
        with account.write() as shard:
            # Something may have been hidden or forgotten while the model was thinking.
            is_stale = any(_visible_now(shard, message) != message.visible for message in batch.shown)
            if answer and not is_stale and account.is_learning(shard):
                _apply(account.resources, shard, batch, passages, answer)
            _advance(shard, batch, is_done=answer is not None and not is_stale)


def _visible_now(shard: Shard, message: StoredMessage) -> str | None:
    now = shard.table(StoredMessage).get(message.id)
    return now.visible if now else None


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


def _next_batch(shard: Shard, at: datetime) -> _Batch | None:
    own = _ready(shard, at)
    if not own:
        return None
    ids = {stored.id for stored in own}
    exchange = [message for stored in own for message in (stored, *shard.view(Timeline).replies_to(stored)[:1])]
    statements = ((fact, said) for fact in shard.table(StoredFact) if not fact.private for said in fact.statements)
    summary = shard.table(Summary).get(shard.fingerprint(own[0].session))
    known = [shown(shard, fact, said.quote) for fact, said in statements if said.message_id in ids]
    return _Batch(own, list(dict.fromkeys(exchange)), known, summary.text if summary else None)


def _prompt(resources: Resources, templates: Templates, batch: _Batch, passages: list[Passage]) -> str:
    language = max(passages, key=lambda passage: len(passage.text)).language or "en"
    return str(
        templates.macros("deepen", language).prompt(
            messages=[
                (message.role == Role.USER, as_line(excerpt(message.visible, _MESSAGE_CHARACTERS)))
                for message in batch.shown
            ],
            known=[as_line(quote) for quote in batch.known],
            summary=batch.summary and as_line(batch.summary),
            attributes=list(attributes(resources)),
        )
    )


def _apply(resources: Resources, shard: Shard, batch: _Batch, passages: list[Passage], answer: _Answer) -> None:
    taken = [fold(quote) for quote in batch.known]
    for proposal in answer.facts[:_MOST_PROPOSALS]:
        for message, passage in zip(batch.own, passages, strict=True):
            claim = _verified(resources, proposal, passage, message.at)
            if claim is None or is_refused(shard, claim.attribute, claim.quote, message.at):
                continue
            # The rules have the last word on what they read, a joke that they doubted included.
            if not any(quote in fold(claim.quote) or fold(claim.quote) in quote for quote in taken):
                taken.append(fold(claim.quote))
                said = Statement(claim.quote, message.at, message.id, message.session)
                learn(resources, shard, claim, passage, said, mood=message.mood)
            break
    if summary := excerpt(answer.summary or "", _SUMMARY_CHARACTERS):
        put_summary(shard, batch.own[-1].session, summary, batch.own[-1].at)


def _verified(resources: Resources, proposal: _Proposal, passage: Passage, at: datetime) -> Claim | None:
    """The quote must be the person's own words, and the value must stand in the quote."""
    wanted = fold(proposal.quote.strip())
    start = passage.folded.find(wanted)
    end = start + len(wanted)
    if start < 0 or not 2 < len(wanted) <= _QUOTE_CHARACTERS or WITHHELD in wanted or "?" in wanted:
        return None
    if not any(span.start <= start and end <= span.end + 1 for span in [Span(0, len(passage.text))]):
        return None
    about = _mention(resources, proposal.about)
    if about and about.name and fold(about.name) not in passage.folded:
        return None
    quote = passage.text[start:end]
    found = wanted.find(fold(proposal.value)) if proposal.value else -1
    if found >= 0 and proposal.value and proposal.attribute in attributes(resources):
        try:
            value = typed_value(resources, proposal.attribute, quote[found : found + len(proposal.value)], at)
            return Claim(proposal.attribute, value, quote, _CONFIDENCE, about=about)
        except InvalidInputError:
            pass
    return Claim("note", quote, quote, _CONFIDENCE, about=about)


def _mention(resources: Resources, about: str | None) -> Mention | None:
    if not about or fold(about) == Role.USER:
        return None
    relationship = relationship_named(resources, about)
    return Mention(relationship) if relationship else Mention(name=about)


def _advance(shard: Shard, batch: _Batch, *, is_done: bool) -> None:
    """A model that keeps answering nonsense is not asked about the same messages for ever."""
    ids = {message.id for message in batch.own}
    for turn in shard.table(Turn):
        if turn.message_id in ids:
            shard.update(turn, deepenings=_ATTEMPTS if is_done else turn.deepenings + 1)
