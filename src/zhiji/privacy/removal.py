"""Removing records. What goes with one follows from what the others declare that they rest on."""

from collections.abc import Iterable, Iterator

from zhiji.privacy.copies import drop_copies
from zhiji.storage.fact_history import relabel
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.storage.timeline import Timeline

Records = dict[Ref, Record]


def placed(shard: Shard, space: Shard, records: Records) -> Records:
    """The records of `space`, as `shard` refers to them: with that space's name before the kind, if it is another."""
    prefix = "" if space is shard else f"{space.room.space}/"
    return {(kind if record.is_shared else prefix + kind, key): record for (kind, key), record in records.items()}


def by_space(shard: Shard, refs: Iterable[Ref]) -> Iterator[tuple[Shard, list[Record]]]:
    """The reverse of `placed`, for the records that are still there."""
    spaces = {f"{space.room.space}/": space for space in shard.spaces()} | {"": shard}
    found: dict[Shard, list[Record]] = {}
    for placed_kind, key in refs:
        name, slash, kind = placed_kind.rpartition("/")
        if (space := spaces.get(name + slash)) and (record := space.table(Record.KINDS[kind]).get(key)):
            found.setdefault(space, []).append(record)
    return iter(found.items())


def is_elsewhere(ref: Ref) -> bool:
    return "/" in ref[0]


def with_dependants(shard: Shard, records: Iterable[Record]) -> Records:
    """The records, and whatever rests on any of them, however indirectly."""
    resting: dict[Ref, list[Record]] = {}
    for record in shard.records():
        for source in record.sources():
            resting.setdefault(source, []).append(record)
    found: Records = {}
    waiting = list(records)
    for record in waiting:
        if record.ref not in found:
            found[record.ref] = record
            waiting += resting.get(record.ref, ())
            if isinstance(record, StoredMessage):
                waiting += shard.view(Timeline).replies_to(record)
    return found


def discard(shard: Shard, records: Iterable[Record]) -> None:
    """For what is merely out of date, such as a regenerated reply."""
    for record in records:
        if remains := record.remains():
            shard.put(remains)
        else:
            shard.delete(record)


def remove(shard: Shard, records: Iterable[Record], *, for_good: bool = True) -> None:
    """Every removal that a person asks for ends here. `for_good` also clears the database's free pages."""
    records = list(records)
    discard(shard, records)
    for record in records:
        if isinstance(record, StoredFact):
            relabel(shard, record)
    unmeet(shard, records)
    drop_copies(shard, records, erased={record.id for record in records} if for_good else set())
    if for_good:
        shard.scrub()


def unmeet(shard: Shard, gone: list[Record]) -> None:
    """Someone of whom nothing is left goes with the message that first spoke of them, or with their only label."""
    message_ids = {record.id for record in gone if isinstance(record, StoredMessage)}
    for person in shard.table(StoredPerson):
        is_unfounded = person.met_in in message_ids or not (person.name or person.relationship)
        if is_unfounded and not any(shard.view(FactIndex).about(person.id)):
            shard.delete(person)
