"""Adds an export to what a person already has. Nothing is lost, doubled, brought back or made older."""

from collections.abc import Callable

from msgspec.structs import replace

from zhiji.facts.beliefs import merge, withdraw
from zhiji.facts.owners import resolve
from zhiji.facts.reply_preferences import set_preferences
from zhiji.privacy.copies import drop_summaries
from zhiji.privacy.covers import to_withhold
from zhiji.privacy.hiding import delete_fact, set_private
from zhiji.privacy.matches import said_in, with_sources
from zhiji.privacy.removal import remove
from zhiji.privacy.tombstones import is_buried, is_refused
from zhiji.reader.claims import Mention
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import (
    Controls,
    Erased,
    FormerSalt,
    Refused,
    ReplyPreferences,
    StoredFact,
    StoredMessage,
    StoredPerson,
    Turn,
)
from zhiji.storage.shard import Record, Salt, Shard
from zhiji.storage.store import WasDeleted
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import attribute_of, relationships
from zhiji.types import Source

# Merged by name below, or, like controls and the latest turns, only meaningful where they were made.
_NOT_COPIED = (StoredMessage, StoredFact, StoredPerson, ReplyPreferences, Controls, Turn, Salt, Erased, Refused)


def merge_export(
    resources: Resources, shard: Shard, saved: Shard, was_deleted: WasDeleted, rekey: Callable[[Record], Record]
) -> None:
    """`saved` holds the export, and is used up. `rekey` gives a record the id that it would have here."""
    tombstones = [*saved.table(Erased), *saved.table(Refused)]
    _drop_what_was_removed(resources, shard, saved, was_deleted)
    message_ids = _merge_messages(shard, saved)
    person_ids = {person.id: _merge_person(resources, shard, person) for person in saved.table(StoredPerson)}
    for fact in sorted(saved.table(StoredFact), key=lambda fact: fact.said.at):
        if fact.id not in shard.table(StoredFact) and (fact.person_id is None or fact.person_id in person_ids):
            statements = [
                replace(said, message_id=message_ids.get(said.message_id or ""))
                if said.space == shard.room.space
                else said
                for said in fact.statements
            ]
            fact = replace(fact, person_id=person_ids.get(fact.person_id or ""), statements=tuple(statements))
            _merge_fact(resources, shard, fact)
    for name, said in saved.state(ReplyPreferences).by_name.items():
        set_preferences(shard, {name: said.value}, said.said_at)
    for kind in Record.KINDS.values():
        for record in saved.table(kind) if kind not in _NOT_COPIED else ():
            _copy(shard, rekey(record), was_deleted)
    for tombstone in tombstones:
        _copy(shard, tombstone, was_deleted)
    if tombstones and saved.salt != shard.salt:
        shard.put(FormerSalt(id=shard.fingerprint(saved.salt.hex()), value=saved.salt))


def _drop_what_was_removed(resources: Resources, shard: Shard, saved: Shard, was_deleted: WasDeleted) -> None:
    """Does to the export what the person has since done to their own memory."""
    facts, here = list(saved.table(StoredFact)), shard.table(StoredMessage)
    messages = {
        message.id for message in saved.table(StoredMessage) if message.id not in here and is_buried(shard, message)
    }
    forgotten = [*said_in(saved, messages), *(fact for fact in facts if is_buried(shard, fact))]
    cleared = [message for message in saved.table(StoredMessage) if was_deleted(shard, message)]
    if gone := [*with_sources(saved, forgotten).values(), *cleared]:
        remove(saved, gone)
    for fact in saved.table(StoredFact):
        is_unwanted = all(is_refused(shard, fact.attribute, said.quote, said.at) for said in fact.statements)
        if was_deleted(shard, fact) or (is_unwanted and fact.id not in shard.table(StoredFact)):
            delete_fact(resources, saved, fact)
    for fact in saved.table(StoredFact):
        if kept := tuple(said for said in fact.statements if said.message_id not in messages):
            saved.update(fact, statements=kept)
    emptied = {fact.person_id for fact in facts} - {fact.person_id for fact in saved.table(StoredFact)}
    for person in saved.table(StoredPerson):
        if was_deleted(shard, person) or person.id in emptied:
            saved.delete(person)


def _merge_messages(shard: Shard, saved: Shard) -> dict[str, str]:
    """Returns the id that each has here. The same chat, imported in two places, may have different ids."""
    timeline = shard.view(Timeline)
    known = {(message.at, message.role, message.text): message.id for message in timeline.messages}
    ids = {}
    for message in saved.view(Timeline).messages:
        ids[message.id] = known.get((message.at, message.role, message.text), message.id)
        if ids[message.id] not in shard.table(StoredMessage):
            withheld = to_withhold(shard, message.text, message.withheld)
            shard.put(
                replace(message, withheld=withheld, order=timeline.next_order, reply_to=ids.get(message.reply_to or ""))
            )
            if withheld != message.withheld:
                drop_summaries(saved, message)
    return ids


def _merge_person(resources: Resources, shard: Shard, person: StoredPerson) -> str:
    if person.id in shard.table(StoredPerson):
        return person.id
    count = len(shard.table(StoredPerson))
    found = resolve(shard, Mention(person.relationship, person.name), relationships(resources), person.since)
    if len(shard.table(StoredPerson)) <= count:
        return found.id
    shard.delete(found)
    return shard.put(person).id


def _merge_fact(resources: Resources, shard: Shard, fact: StoredFact) -> None:
    twins = shard.view(FactIndex).with_value(fact.person_id, fact.attribute, fact.key)
    if any((said.quote, said.at) == (fact.said.quote, fact.said.at) for twin in twins for said in twin.statements):
        return
    if fact.is_denial:
        withdraw(shard, fact, attribute_of(resources, fact.attribute))
    elif fact.ended_at:
        shard.put(fact)
    else:
        # A fact entered by hand would override any other, but an old one must yield to what was said since.
        dated = fact if fact.source == Source.INFERRED else replace(fact, source=Source.STATED)
        is_repeat = any(twin.ended_at is None for twin in twins)
        merge(shard, dated, attribute_of(resources, fact.attribute), change=not is_repeat)
    if stored := shard.table(StoredFact).get(fact.id):
        shard.update(stored, source=fact.source)
    for same in shard.view(FactIndex).with_value(fact.person_id, fact.attribute, fact.key) if fact.private else ():
        set_private(resources, shard, same, True)


def _copy(shard: Shard, record: Record, was_deleted: WasDeleted) -> None:
    if record.id not in shard.table(type(record)) and not was_deleted(shard, record):
        shard.put(record)
