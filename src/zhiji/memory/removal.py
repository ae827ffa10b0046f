"""Removing records. What goes with one follows from what the others declare that they rest on."""

from collections.abc import Iterable

from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.people import RELATIONSHIP, Contact
from zhiji.memory.profile_items import drop_overruled_items
from zhiji.memory.summaries import drop_summaries
from zhiji.memory.turns import drop_briefs
from zhiji.storage.shard import Record, Ref, Shard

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
            if isinstance(record, Episode):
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


def drop_copies(shard: Shard, changed: Iterable[Record], erased: Iterable[str] = ()) -> None:
    """Summaries, briefs and a host's profile items put memory into other words, so they cannot be covered."""
    for record in changed:
        if isinstance(record, Episode):
            drop_summaries(shard, record)
    drop_overruled_items(shard)
    drop_briefs(shard, erased)


def _unrelate(shard: Shard, fact: StoredFact) -> None:
    """A person's label is a copy of the fact that gave it."""
    contact, index = shard.table(Contact).get(fact.person_id), shard.view(FactIndex)
    if contact is None or contact.relationship != fact.value:
        return
    left = [other.value for other in index.standing(contact.id, RELATIONSHIP)]
    if contact.name or any(index.about(contact.id)):
        shard.update(contact, relationship=next(iter(left), None), gender=contact.gender if left else None)
    else:
        shard.delete(contact)
