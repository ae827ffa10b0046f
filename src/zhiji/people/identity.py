"""Making two people one, and one two."""

from datetime import datetime

from zhiji.facts.intake import set_value
from zhiji.facts.owners import absorb
from zhiji.people.growth import put_in_order
from zhiji.privacy.copies import drop_briefs
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.fact_history import relabel
from zhiji.storage.fact_index import FactIndex, names_of
from zhiji.storage.records import StoredFact, StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import NAMES, attributes
from zhiji.text.spelling import fold


def merge_people(
    resources: Resources, indexer: Indexer, shard: Shard, kept: StoredPerson, duplicate: StoredPerson, at: datetime
) -> StoredPerson:
    kept, index = absorb(shard, kept, duplicate), shard.view(FactIndex)
    if duplicate.name and fold(duplicate.name) not in names_of(shard, kept):
        set_value(resources, indexer, shard, "name", duplicate.name, at, person_id=kept.id)
    for name, attribute in attributes(resources).items():
        if attribute.single and name not in NAMES:
            put_in_order(shard, [fact for fact in index.standing(kept.id, name) if fact.is_believed])
    drop_briefs(shard)
    return kept


def split_person(
    shard: Shard, person: StoredPerson, facts: list[StoredFact], name: str | None, at: datetime
) -> StoredPerson:
    """A value that was replaced by one of the other person's holds again."""
    index = shard.view(FactIndex)
    aliases = [fact for fact in index.about(person.id) if fact.attribute in NAMES and fold(name or "") == fact.key]
    facts = [fact for fact in facts if fact not in aliases]
    for alias in aliases:
        shard.delete(alias)
    other = shard.put(StoredPerson(id=new_id(), name=name or person.name, since=at, apart_from=(person.id,)))
    moved = [shard.update(fact, person_id=other.id) for fact in facts]
    for fact in (*index.about(person.id), *moved):
        successor = shard.table(StoredFact).get(fact.replaced_by)
        if successor and successor.person_id != fact.person_id:
            shard.update(fact, ended_at=None, replaced_by=None)
    for fact in (*facts, *moved):
        relabel(shard, fact)
    drop_briefs(shard)
    return shard.table(StoredPerson)[other.id]
