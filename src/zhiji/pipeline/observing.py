"""Learns from history in bulk."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from zhiji.companion.agenda import close_past_events
from zhiji.companion.noticing import notice_interests
from zhiji.errors import InvalidInputError
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.facts import FactIndex
from zhiji.memory.forgetting import Erased, erased_message_id
from zhiji.pipeline.core import Core
from zhiji.pipeline.indexing import MESSAGE_TOKENS, Progress
from zhiji.pipeline.inputs import checked_choice, checked_id, checked_time, clean_text, optional_id
from zhiji.pipeline.learning import context_of, remember
from zhiji.records import Message, Observed, Role
from zhiji.storage.shard import Shard
from zhiji.understand.passage import Passage
from zhiji.understand.text import fold

_BATCH_MESSAGES = 64
_BATCH_CHARACTERS = 100_000

# A message, its passage, and that passage as recall's encoder read it.
_Encoded = tuple[Message, Passage, Passage]


def observe(core: Core, user_id: str, messages: Iterable[Message], progress: Progress | None = None) -> Observed:
    """Everything is checked before anything is stored; then each batch is a transaction of its own."""
    checked = [_checked(message, number) for number, message in enumerate(messages, 1)]
    checked = list(_masked(core, user_id, sorted(checked, key=lambda message: message.at)))
    speakers = {fold(message.name) for message in checked if message.name and message.role == Role.USER}
    added, facts, done, batches = 0, set[str](), 0, list(_batches(checked))
    for batch, encoded in zip(batches, _encoded_ahead(core, user_id, batches), strict=True):
        stored, learnt = _store(core, user_id, encoded, speakers) if encoded else (0, set())
        added, facts, done = added + stored, facts | learnt, done + len(batch)
        if progress:
            progress(done, len(checked))
    core.indexer.catch_up(user_id)
    return Observed(added, len(checked) - added, len(facts))


def _checked(message: Message, number: int) -> Message:
    try:
        if not isinstance(message, Message) or message.at is None:
            raise InvalidInputError("It must be a zhiji.Message with a role, a text and a time.")
        return Message(
            role=checked_choice(message.role, Role, "role"),
            text=clean_text(message.text),
            at=checked_time(message.at),
            session=optional_id(message.session, "session"),
            name=optional_id(message.name, "name"),
            id=None if message.id is None else checked_id(message.id, "id"),
        )
    except InvalidInputError as error:
        raise type(error)(f"Message {number}: {error}") from None


def _masked(core: Core, user_id: str, messages: list[Message]) -> Iterator[Message]:
    with core.store.read(user_id) as shard:
        previous: Episode | Message | None = shard.view(Timeline).latest(messages[0].at) if messages else None
    for message in messages:
        yield (previous := replace(message, text=core.masker.mask(user_id, message.role, message.text, previous)))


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
    if not message.text or _id_of(shard, message) in shard.table(Episode):
        return False
    erased = shard.table(Erased)
    return not len(erased) or erased_message_id(shard, message.role, message.text) not in erased


def _encoded_ahead(core: Core, user_id: str, batches: list[list[Message]]) -> Iterator[list[_Encoded]]:
    """Each batch's new messages. The rules use one core, so the next batch is encoded meanwhile."""
    with ThreadPoolExecutor(1) as encoder:
        waiting: list[Future[list[_Encoded]]] = []
        for batch in batches:
            waiting.append(encoder.submit(_encode, core, _new_in(core, user_id, batch)))
            if len(waiting) > 1:
                yield waiting.pop(0).result()
        yield from (last.result() for last in waiting)


def _new_in(core: Core, user_id: str, batch: list[Message]) -> list[Message]:
    with core.store.read(user_id) as shard:
        core.require_learning(shard)
        return [message for message in batch if _is_new(shard, message)]


def _encode(core: Core, messages: list[Message]) -> list[_Encoded]:
    passages = core.indexer.read([message.text for message in messages], MESSAGE_TOKENS) if messages else []
    return list(zip(messages, passages, core.indexer.for_recall(passages, MESSAGE_TOKENS), strict=True))


def _store(core: Core, user_id: str, batch: list[_Encoded], speakers: set[str]) -> tuple[int, set[str]]:
    added, learnt = 0, set[str]()
    with core.learning(user_id) as shard:
        core.indexer.adopt(shard)
        timeline, today = shard.view(Timeline), checked_time(None).date()
        for message, passage, searchable in batch:
            if not _is_new(shard, message):
                continue
            session = message.session or timeline.session_at(message.at)
            other = message.name if message.name and not _is_the_user(shard, user_id, message.name, speakers) else None
            reading = None
            if message.role == Role.USER:
                context, reader = context_of(core, shard, message.at, session), core.reader
                reading = reader.read_other(passage, context, other) if other else reader.read_past(passage, context)
            placed = replace(message, id=_id_of(shard, message), session=session)
            episode, facts = remember(core, shard, placed, searchable, reading)
            if reading and not other:
                notice_interests(core.resources, shard, episode, reading, facts)
            close_past_events(shard, facts, today)
            added += 1
            learnt.update(fact.id for fact in facts)
    return added, learnt


def _is_the_user(shard: Shard, user_id: str, name: str, speakers: set[str]) -> bool:
    """A named speaker is the user when the name is theirs, or when the log has no other."""
    index = shard.view(FactIndex)
    own = [user_id, index.value(None, "name"), index.value(None, "nickname")]
    if fold(name) in {fold(known) for known in own if known}:
        return True
    return len(speakers | shard.view(Timeline).speakers) == 1
