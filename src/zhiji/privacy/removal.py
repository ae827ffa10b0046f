"""Removing records. What goes with one follows from what the others declare that they rest on."""

from collections.abc import Iterable

from zhiji.privacy.copies import drop_copies
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import RELATIONSHIP

Records = dict[Ref, Record]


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
        if isinstance(record, StoredFact) and record.attribute == RELATIONSHIP:
            _unrelate(shard, record)
    drop_copies(shard, records, erased={record.id for record in records} if for_good else set())
    if for_good:
        shard.scrub()


def _unrelate(shard: Shard, fact: StoredFact) -> None:
    """A person's label is a copy of the fact that gave it."""
    person, index = shard.table(StoredPerson).get(fact.person_id), shard.view(FactIndex)
    if person is None or person.relationship != fact.value:
        return
    left = [other.value for other in index.standing(person.id, RELATIONSHIP)]
    if person.name or any(index.about(person.id)):
        shard.update(person, relationship=next(iter(left), None), gender=person.gender if left else None)
    else:
        shard.delete(person)
