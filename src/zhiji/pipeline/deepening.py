"""With a chat model, a background pass over several messages proposes missed facts and writes the summary."""

from dataclasses import dataclass
from datetime import datetime

from zhiji.companion.brief import as_line
from zhiji.errors import InvalidInputError
from zhiji.memory.covering import shown
from zhiji.memory.episodes import CONVERSATION_GAP, WITHHELD, Episode, Timeline, time_order
from zhiji.memory.facts import Statement, StoredFact
from zhiji.memory.people import relationship_named
from zhiji.memory.profile import last_active
from zhiji.memory.summaries import Summary, put_summary
from zhiji.memory.tombstones import is_refused
from zhiji.memory.turns import Turn
from zhiji.pipeline.core import Core
from zhiji.pipeline.editing import typed_value
from zhiji.pipeline.learning import learn
from zhiji.records import Role
from zhiji.storage.shard import Shard
from zhiji.understand.claims import Claim, Someone, attributes
from zhiji.understand.passage import Passage
from zhiji.understand.text import excerpt, fold
from zhiji.understand.voice import own_words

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
    own: list[Episode]
    shown: list[Episode]  # with the assistant's messages between them
    known: list[str]
    summary: str | None


def has_batch(shard: Shard) -> bool:
    return bool(_ready(shard, last_active(shard)))


def deepen(core: Core, user_id: str, at: datetime | None = None) -> None:
    """The queue is the kept turns that it has not done. If the model cannot be reached, they stay as they are."""
    model = core.hidden_model()
    while model and not core.errands.closing:
        with core.store.read(user_id) as shard:
            batch = _next_batch(shard, at or last_active(shard)) if core.is_learning(shard) else None
        if batch is None:
            return
        passages = core.indexer.read([episode.visible for episode in batch.own])
        answer = model.ask_json(_prompt(core, batch, passages), _Answer, deadline=_DEADLINE_SECONDS)
        if core.errands.closing:
            return
        with core.store.write(user_id) as shard:
            # Something may have been hidden or forgotten while the model was thinking.
            is_stale = any(_visible_now(shard, episode) != episode.visible for episode in batch.shown)
            if answer and not is_stale and core.is_learning(shard):
                _apply(core, shard, batch, passages, answer)
            _advance(shard, batch, is_done=answer is not None and not is_stale)


def _visible_now(shard: Shard, episode: Episode) -> str | None:
    now = shard.table(Episode).get(episode.id)
    return now.visible if now else None


def _ready(shard: Shard, at: datetime) -> list[Episode]:
    """The queued messages of a conversation that has enough of them or is over."""
    sessions: dict[str, list[Episode]] = {}
    for turn in shard.table(Turn):
        if turn.deepenings < _ATTEMPTS and (episode := shard.table(Episode).get(turn.message_id)):
            sessions.setdefault(episode.session, []).append(episode)
    for session, episodes in sessions.items():
        if len(episodes) >= _WORTH_A_CALL or at - shard.view(Timeline).sessions[session][-1].at >= CONVERSATION_GAP:
            return sorted(episodes, key=time_order)[:_MOST_MESSAGES]
    return []


def _next_batch(shard: Shard, at: datetime) -> _Batch | None:
    own = _ready(shard, at)
    if not own:
        return None
    ids = {episode.id for episode in own}
    exchange = [message for episode in own for message in (episode, *shard.view(Timeline).replies_to(episode)[:1])]
    statements = ((fact, said) for fact in shard.table(StoredFact) if not fact.private for said in fact.statements)
    summary = shard.table(Summary).get(shard.fingerprint(own[0].session))
    known = [shown(shard, fact, said.quote) for fact, said in statements if said.message_id in ids]
    return _Batch(own, list(dict.fromkeys(exchange)), known, summary.text if summary else None)


def _prompt(core: Core, batch: _Batch, passages: list[Passage]) -> str:
    language = max(passages, key=lambda passage: len(passage.text)).language or "en"
    return str(
        core.templates.macros("deepen", language).prompt(
            messages=[
                (episode.role == Role.USER, as_line(excerpt(episode.visible, _MESSAGE_CHARACTERS)))
                for episode in batch.shown
            ],
            known=[as_line(quote) for quote in batch.known],
            summary=batch.summary and as_line(batch.summary),
            attributes=list(attributes(core.resources)),
        )
    )


def _apply(core: Core, shard: Shard, batch: _Batch, passages: list[Passage], answer: _Answer) -> None:
    taken = [fold(quote) for quote in batch.known]
    for proposal in answer.facts[:_MOST_PROPOSALS]:
        for episode, passage in zip(batch.own, passages, strict=True):
            claim = _verified(core, proposal, passage, episode.at)
            if claim is None or is_refused(shard, claim.attribute, claim.quote, episode.at):
                continue
            # The rules have the last word on what they read, a joke that they doubted included.
            if not any(quote in fold(claim.quote) or fold(claim.quote) in quote for quote in taken):
                taken.append(fold(claim.quote))
                said = Statement(claim.quote, episode.at, episode.id, episode.session)
                learn(core, shard, claim, passage, said, mood=episode.mood)
            break
    if summary := excerpt(answer.summary or "", _SUMMARY_CHARACTERS):
        put_summary(shard, batch.own[-1].session, summary, batch.own[-1].at)


def _verified(core: Core, proposal: _Proposal, passage: Passage, at: datetime) -> Claim | None:
    """The quote must be the person's own words, and the value must stand in the quote."""
    wanted = fold(proposal.quote.strip())
    start = passage.folded.find(wanted)
    end = start + len(wanted)
    if start < 0 or not 2 < len(wanted) <= _QUOTE_CHARACTERS or WITHHELD in wanted or "?" in wanted:
        return None
    if not any(span.start <= start and end <= span.end + 1 for span in own_words(core.resources, passage)):
        return None
    about = _someone(core, proposal.about)
    if about and about.name and fold(about.name) not in passage.folded:
        return None
    quote = passage.text[start:end]
    found = wanted.find(fold(proposal.value)) if proposal.value else -1
    if found >= 0 and proposal.value and proposal.attribute in attributes(core.resources):
        try:
            value = typed_value(core, proposal.attribute, quote[found : found + len(proposal.value)], at)
            return Claim(proposal.attribute, value, quote, _CONFIDENCE, about=about)
        except InvalidInputError:
            pass
    return Claim("note", quote, quote, _CONFIDENCE, about=about)


def _someone(core: Core, about: str | None) -> Someone | None:
    if not about or fold(about) == Role.USER:
        return None
    relationship = relationship_named(core.resources, about)
    return Someone(relationship) if relationship else Someone(name=about)


def _advance(shard: Shard, batch: _Batch, *, is_done: bool) -> None:
    """A model that keeps answering nonsense is not asked about the same messages for ever."""
    ids = {episode.id for episode in batch.own}
    for turn in shard.table(Turn):
        if turn.message_id in ids:
            shard.update(turn, deepenings=_ATTEMPTS if is_done else turn.deepenings + 1)
