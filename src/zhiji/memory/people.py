"""The people in the user's life, and which of them a mention means."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from zhiji.memory.facts import FactIndex
from zhiji.resources import Resources
from zhiji.storage.shard import Record, Shard, new_id
from zhiji.understand.claims import Relationship, Someone, relationships
from zhiji.understand.text import fold

RELATIONSHIP = "relationship"  # the attribute
CLOSE_FAMILY = 5
_FAMILY = 4


class Contact(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "people"

    name: str | None = None
    relationship: str | None = None
    gender: str | None = None
    importance: int = 3
    since: datetime  # when they last took on this relationship

    def words(self) -> Iterable[str]:
        return filter(None, (self.name, self.relationship))


def label_of(contact: Contact, kinds: dict[str, Relationship], language: str) -> str:
    """Their relationship, as a word of the language."""
    kind = kinds.get(contact.relationship or "")
    return (kind.zh if language == "zh" else kind.en)[0] if kind else contact.relationship or ""


def words_for(resources: Resources, relationship: str | None) -> list[str]:
    kind = relationships(resources).get(relationship or "")
    return [*kind.en, *kind.zh] if kind else [fold(relationship)] if relationship else []


def relationship_named(resources: Resources, word: str) -> str | None:
    """女儿 and "Daughter" are the one relationship."""
    word = fold(word)
    return next((key for key, kind in relationships(resources).items() if word in (key, *kind.en, *kind.zh)), None)


def known_names(shard: Shard) -> dict[str, str]:
    return {fold(contact.name): contact.relationship or "" for contact in shard.table(Contact) if contact.name}


def resolve(shard: Shard, someone: Someone, kinds: dict[str, Relationship], at: datetime) -> Contact:
    """Finds or adds the person, joining a name and a relationship that were first heard apart."""
    contacts = list(shard.table(Contact))
    related = [contact for contact in contacts if _compatible(contact.relationship, someone.relationship, kinds)]
    kind = kinds.get(someone.relationship or "")
    unnamed = next((contact for contact in related if contact.name is None), None)
    is_unique = kind is not None and (kind.single or (kind.importance >= _FAMILY and len(related) == 1))
    if someone.name is None:
        found = max(related, key=lambda contact: contact.since, default=None) if is_unique else unnamed
    else:
        namesakes = [contact for contact in contacts if contact.name and fold(contact.name) == fold(someone.name)]
        found = next((contact for contact in namesakes if contact in related), next(iter(namesakes), None))
        if found and unnamed and is_unique:
            _absorb(shard, found, unnamed)
        found = found or (unnamed if is_unique else None)
    found = found or Contact(id=new_id(), since=at)
    changes: dict[str, object] = {"name": found.name or someone.name}
    if someone.relationship and found.relationship in (None, kind and kind.broader):
        changes |= {"relationship": someone.relationship, "since": at}
        if kind:
            changes |= {"gender": found.gender or kind.gender, "importance": kind.importance}
    return shard.update(found, **changes)


def _compatible(known: str | None, said: str | None, kinds: dict[str, Relationship]) -> bool:
    if known is None or said is None:
        return False
    return known == said or any(a in kinds and kinds[a].broader == b for a, b in ((known, said), (said, known)))


def _absorb(shard: Shard, kept: Contact, duplicate: Contact) -> None:
    for fact in list(shard.view(FactIndex).about(duplicate.id)):
        shard.update(fact, person_id=kept.id)
    shard.delete(duplicate)
