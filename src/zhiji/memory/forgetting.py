"""Finds every record that concerns a subject, and erases it."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from zhiji.memory.episodes import Episode, Timeline, Unread
from zhiji.memory.exporting import as_data
from zhiji.memory.facts import StoredFact
from zhiji.memory.forget_subject import Subject
from zhiji.memory.items import strings_in
from zhiji.memory.people import Contact
from zhiji.memory.privacy import drop_copies
from zhiji.memory.ratings import StoredRating
from zhiji.memory.summaries import drop_summaries
from zhiji.memory.turns import Turn
from zhiji.records import Role
from zhiji.storage.shard import Record, Shard
from zhiji.understand.text import fold, sentences

_SHORT_ANSWER = 30

Doomed = dict[tuple[str, str], Record]


class Erased(Record, frozen=True, kw_only=True):
    """The fingerprint of a forgotten message, fact or request, so that resent history cannot bring it back."""

    KIND: ClassVar[str] = "erased"


def erased_message_id(shard: Shard, role: str, text: str) -> str:
    return shard.fingerprint(f"{role} {' '.join(fold(text).split())}")


def erased_fact_id(shard: Shard, fact_id: str) -> str:
    return shard.fingerprint(f"fact {fact_id}")


def concerning(shard: Shard, subject: Subject) -> Doomed:
    facts = (
        fact
        for fact in shard.table(StoredFact)
        if fact.id in subject.fact_ids or any(subject.is_in(said.quote) for said in fact.statements)
    )
    episodes = [episode for episode in shard.table(Episode) if subject.is_in(episode.text)]
    answers = {answer.id for episode in episodes if (answer := _short_answer(shard, episode, subject))}
    return with_dependants(
        shard,
        [
            *facts,
            *episodes,
            *said_in(shard, answers),
            *(shard.table(Contact)[contact_id] for contact_id in subject.contact_ids),
            *(record for record in _other_records(shard) if any(map(subject.is_in, strings_in(as_data(record))))),
        ],
    )


def said_in(shard: Shard, message_ids: set[str]) -> list[Record]:
    """The messages, and the facts that rest on them alone."""
    facts = [fact for fact in shard.table(StoredFact) if all(s.message_id in message_ids for s in fact.statements)]
    return [*facts, *(episode for episode in shard.table(Episode) if episode.id in message_ids)]


def with_dependants(shard: Shard, records: Iterable[Record]) -> Doomed:
    """Adds the messages that facts were read from, the replies to messages, and whatever refers to any of them."""
    doomed: Doomed = {}

    def add(more: Iterable[Record | None]) -> None:
        doomed.update([((record.KIND, record.id), record) for record in more if record])

    add(records)
    statements = [said for fact in doomed.values() if isinstance(fact, StoredFact) for said in fact.statements]
    add(shard.table(Episode).get(said.message_id) for said in statements)
    own = [episode for episode in doomed.values() if isinstance(episode, Episode) and episode.role == Role.USER]
    add(reply for episode in own for reply in shard.view(Timeline).replies_to(episode))
    ids = {record_id for _, record_id in doomed}
    add(record for record in _other_records(shard) if not ids.isdisjoint(strings_in(as_data(record))))
    return doomed


def remove_message(shard: Shard, episode: Episode) -> None:
    """With what is filed under its id. Unlike forgetting, this does not stop it from being imported again."""
    shard.delete(episode)
    for kind in (Unread, StoredRating):
        if attached := shard.table(kind).get(episode.id):
            shard.delete(attached)


def erase_records(shard: Shard, records: Iterable[Record]) -> None:
    for record in records:
        shard.delete(record)
        if isinstance(record, StoredFact):
            shard.put(Erased(id=erased_fact_id(shard, record.id)))
        if isinstance(record, Episode):
            remove_message(shard, record)
            drop_summaries(shard, record)
            shard.put(Erased(id=erased_message_id(shard, record.role, record.text)))
            if record.request:
                shard.put(Erased(id=record.request))
    drop_copies(shard)
    shard.scrub()


def _short_answer(shard: Shard, episode: Episode, subject: Subject) -> Episode | None:
    """After "What is your cat called?", "Miso" is about the cat without saying so."""
    if episode.role != Role.ASSISTANT:
        return None
    folded = fold(episode.text)
    asks = any(folded[end - 1] == "?" and subject.is_in(folded[start:end]) for start, end in sentences(folded))
    answer = next(shard.view(Timeline).after(episode), None)
    return answer if asks and answer and len(answer.text) <= _SHORT_ANSWER else None


def _other_records(shard: Shard) -> Iterator[Record]:
    """Every other kind is searched without being named here, so that a new kind cannot be overlooked."""
    for kind in Record.KINDS.values():
        if kind not in (Episode, StoredFact, Contact, Turn, Erased, Unread):
            yield from (record for record in shard.table(kind) if record.id)
