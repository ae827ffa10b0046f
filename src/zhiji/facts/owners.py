"""Which person a fact is about."""

from datetime import datetime

from zhiji.reader.claims import Mention
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import Relationship, relationships
from zhiji.text.spelling import fold

_FAMILY = 4


def known_names(shard: Shard) -> set[str]:
    return {name for person in shard.table(StoredPerson) for name in names_of(shard, person)}


def names_of(shard: Shard, person: StoredPerson) -> list[str]:
    """Folded."""
    nicknames = (fact.value for fact in shard.view(FactIndex).standing(person.id, "nickname"))
    return [fold(name) for name in (person.name, *nicknames) if name]


def is_meant(resources: Resources, shard: Shard, mention: Mention | None, person_id: str | None) -> bool:
    person = shard.table(StoredPerson).get(person_id)
    if mention is None or person is None:
        return mention is None and person is None
    if mention.name:
        return fold(mention.name) in names_of(shard, person)
    return _compatible(person.relationship, mention.relationship, relationships(resources))


def resolve(shard: Shard, mention: Mention, kinds: dict[str, Relationship], at: datetime) -> StoredPerson:
    """Finds or adds the person, joining a name and a relationship that were first heard apart."""
    people = list(shard.table(StoredPerson))
    related = [person for person in people if _compatible(person.relationship, mention.relationship, kinds)]
    kind = kinds.get(mention.relationship or "")
    unnamed = next((person for person in related if person.name is None), None)
    is_unique = kind is not None and (kind.single or (kind.importance >= _FAMILY and len(related) == 1))
    if mention.name is None:
        found = max(related, key=lambda person: person.since, default=None) if is_unique else unnamed
    else:
        namesakes = [person for person in people if fold(mention.name) in names_of(shard, person)]
        found = next((person for person in namesakes if person in related), next(iter(namesakes), None))
        if found and unnamed and is_unique:
            found = absorb(shard, found, unnamed)
        found = found or (unnamed if is_unique else None)
    found = found or StoredPerson(id=new_id(), since=at)
    changes: dict[str, object] = {"name": found.name or mention.name}
    if mention.relationship and found.relationship in (None, kind and kind.broader):
        changes |= {"relationship": mention.relationship, "since": at}
        if kind:
            changes |= {"gender": found.gender or kind.gender, "importance": kind.importance}
    return shard.update(found, **changes)


def _compatible(known: str | None, said: str | None, kinds: dict[str, Relationship]) -> bool:
    if known is None or said is None:
        return False
    return known == said or any(a in kinds and kinds[a].broader == b for a, b in ((known, said), (said, known)))


def could_be_one(one: StoredPerson, other: StoredPerson, kinds: dict[str, Relationship]) -> bool:
    return not (one.relationship and other.relationship) or _compatible(one.relationship, other.relationship, kinds)


def absorb(shard: Shard, kept: StoredPerson, duplicate: StoredPerson) -> StoredPerson:
    for fact in list(shard.view(FactIndex).about(duplicate.id)):
        shard.update(fact, person_id=kept.id)
    shard.delete(duplicate)
    return shard.update(
        kept,
        name=kept.name or duplicate.name,
        relationship=kept.relationship or duplicate.relationship,
        gender=kept.gender or duplicate.gender,
        importance=max(kept.importance, duplicate.importance),
    )
