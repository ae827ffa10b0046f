"""Learns from history in bulk."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from zhiji.checkins.follow_ups import close_past_events
from zhiji.facts.intake import context_of
from zhiji.facts.owners import known_names
from zhiji.interests.mentions import notice_interests
from zhiji.messages.speakers import other_speaker
from zhiji.messages.transcript import remember
from zhiji.privacy.masker import Masker
from zhiji.privacy.tombstones import is_bare, is_buried
from zhiji.reader.passage import Context, Passage
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import MESSAGE_TOKENS, Indexer, Progress
from zhiji.storage.account import Account
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline
from zhiji.text.inputs import checked_time
from zhiji.text.spelling import fold
from zhiji.transfer.given import Given
from zhiji.transfer.resent import with_ids
from zhiji.transfer.second_speaker import meet_speaker
from zhiji.types import Message, Observed, Role

_BATCH_MESSAGES = 64
_BATCH_CHARACTERS = 100_000

# For each new message: its passage, and that passage as recall's encoder read it.
_Encoded = dict[Message, tuple[Passage, Passage]]


def observe(
    account: Account,
    indexer: Indexer,
    reader: Reader,
    masker: Masker,
    given: Given,
    progress: Progress | None = None,
) -> Observed:
    """Each batch is a transaction of its own."""
    checked = list(_masked(account, masker, given.messages))
    if given.unmarked:
        with account.read() as shard:
            checked = with_ids(shard, checked, given.unmarked)
    log = _Log(account, indexer, reader)
    done, batches = 0, list(_batches(checked))
    with account.importing() if batches[1:] else nullcontext():
        for batch, encoded in zip(batches, _encoded_ahead(account, indexer, reader, batches), strict=True):
            log.store(batch, encoded)
            done += len(batch)
            if progress:
                progress(done, len(checked))
    indexer.catch_up(account)
    return Observed(len(log.added), given.count - len(log.added), len(log.learnt))


def _masked(account: Account, masker: Masker, messages: list[Message]) -> Iterator[Message]:
    with account.read() as shard:
        previous: StoredMessage | Message | None = shard.view(Timeline).latest(messages[0].at) if messages else None
    for message in messages:
        masked = replace(message, text=masker.mask(account.user_id, message.role, message.text, previous))
        previous = masked if masked.text else previous
        yield masked


def _batches(messages: list[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    characters = 0
    for message in messages:
        batch.append(message)
        characters += len(message.text)
        if len(batch) == _BATCH_MESSAGES or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _id_of(shard: Shard, message: Message) -> str:
    return message.id or shard.fingerprint(f"{message.at.timestamp()} {message.role} {message.name} {message.text}")


def _is_new(shard: Shard, message: Message) -> bool:
    message_id = _id_of(shard, message)
    is_known = not message.text or message_id in shard.table(StoredMessage)
    return not is_known and not is_buried(shard, replace(message, id=message_id))


def _encoded_ahead(
    account: Account, indexer: Indexer, reader: Reader, batches: list[list[Message]]
) -> Iterator[_Encoded]:
    """Each batch's new messages. Storing uses one core, so the next batch is encoded and read meanwhile."""
    with ThreadPoolExecutor(1) as encoder:
        waiting: list[Future[_Encoded]] = []
        for batch in batches:
            waiting.append(encoder.submit(_encode, indexer, reader, _new_in(account, batch)))
            if len(waiting) > 1:
                yield waiting.pop(0).result()
        yield from (last.result() for last in waiting)


def _new_in(account: Account, batch: list[Message]) -> dict[Message, Context]:
    """Each with the context that it will probably have once those before it are stored."""
    with account.read() as shard:
        account.require_learning(shard)
        new, latest, names = {}, dict[str | None, Message](), known_names(shard)
        for message in batch:
            before, latest[message.session] = latest.get(message.session), message
            if _is_new(shard, message):
                reply = before.text if before and before.role == Role.ASSISTANT else None
                new[message] = Context(message.at, last_reply=reply, known_names=names)
        return new


def _encode(indexer: Indexer, reader: Reader, new: dict[Message, Context]) -> _Encoded:
    passages = indexer.read([message.text for message in new], MESSAGE_TOKENS) if new else []
    own = [(passage, new[message]) for message, passage in zip(new, passages, strict=True) if message.role == Role.USER]
    reader.prepare([passage for passage, _ in own], [context for _, context in own])
    return dict(zip(new, zip(passages, indexer.for_recall(passages, MESSAGE_TOKENS), strict=True), strict=True))


@dataclass
class _Log:
    """Stores the batches of one call, and ties each reply to the message above it."""

    account: Account
    indexer: Indexer
    reader: Reader
    learnt: set[str] = field(default_factory=set)
    added: set[str | None] = field(default_factory=set)
    # By session: the person's latest, if an earlier call stored it. Other messages may have been stored since.
    _resent: dict[str | None, Message | None] = field(default_factory=dict)
    _was_forgotten: dict[str | None, bool] = field(default_factory=dict)  # by session: of the latest of either side

    def store(self, batch: list[Message], encoded: _Encoded) -> None:
        with self.account.learning() if encoded else self.account.read() as shard:
            if encoded:
                self.indexer.adopt(shard)
            for message in batch:
                placed, session = replace(message, id=_id_of(shard, message)), message.session
                is_dependent = placed.role == Role.ASSISTANT or is_bare(placed.text)
                if (
                    message in encoded
                    and _is_new(shard, message)
                    and not (is_dependent and self._was_forgotten.get(session))
                ):
                    self._add(shard, placed, *encoded[message])
                if placed.text:
                    is_gone = placed.id not in shard.table(StoredMessage)
                    self._was_forgotten[session] = is_gone and (
                        placed.role == Role.USER or "?" in fold(placed.text[-80:])
                    )
                    if placed.role == Role.USER:
                        self._resent[session] = None if placed.id in self.added else placed

    def _add(self, shard: Shard, message: Message, passage: Passage, searchable: Passage) -> None:
        session = message.session or shard.view(Timeline).session_at(message.at)
        other, reading, reply_to = None, None, None
        if message.role == Role.USER:
            if message.name:
                meet_speaker(self.account, shard, self.indexer, self.reader, message.name, session)
            other = other_speaker(shard, self.account.user_id, message.name)
            context = context_of(self.account, shard, message.at, session)
            reading = self.reader.read_from_log(passage, context, other)
        else:
            reply_to = self._answered_by(shard, message, session)
        placed = replace(message, session=session)
        stored, facts = remember(self.account, shard, placed, searchable, reading, reply_to=reply_to, is_history=True)
        if reading and not other:
            notice_interests(self.account.resources, shard, stored, reading, facts)
        close_past_events(shard, facts, checked_time(None).date())
        self.added.add(message.id)
        self.learnt.update(fact.id for fact in facts)

    def _answered_by(self, shard: Shard, reply: Message, session: str) -> str | None:
        earlier = (one.public for one in shard.view(Timeline).before(reply.at, session) if not one.is_assistant)
        asked = self._resent.get(reply.session) or next(earlier, None)
        return asked.id if asked and (reply.session or reply.at - asked.at < CONVERSATION_GAP) else None
