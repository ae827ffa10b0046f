"""Which person a fact is about."""

from datetime import datetime

from zhiji.reader.claims import Mention
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import Relationship
from zhiji.text.spelling import fold

_FAMILY = 4


def known_names(shard: Shard) -> set[str]:
    return {fold(person.name) for person in shard.table(StoredPerson) if person.name}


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
        namesakes = [person for person in people if person.name and fold(person.name) == fold(mention.name)]
        found = next((person for person in namesakes if person in related), next(iter(namesakes), None))
        if found and unnamed and is_unique:
            _absorb(shard, found, unnamed)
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


def _absorb(shard: Shard, kept: StoredPerson, duplicate: StoredPerson) -> None:
    for fact in list(shard.view(FactIndex).about(duplicate.id)):
        shard.update(fact, person_id=kept.id)
    shard.delete(duplicate)
