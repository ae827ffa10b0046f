"""A person as the public value, put together from their facts."""

from datetime import datetime, time

from zhiji.people.growth import growth_of
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.text.attributes import GROWTH, NAMES, attribute_of, relationships
from zhiji.types import Person

_CONTACT = "contact"
_OWN_FIELDS = {"relationship", "name", "gender", "birthday", "phone", "email", _CONTACT, *GROWTH}


def public_person(resources: Resources, shard: Shard, person: StoredPerson) -> Person:
    index = shard.view(FactIndex)
    facts = sorted(index.about(person.id), key=lambda fact: fact.said.at)
    facts = [fact for fact in facts if not fact.needs_confirmation(attribute_of(resources, fact.attribute))]
    notes = [fact for fact in facts if fact.ended_at is None and fact.attribute not in _OWN_FIELDS]
    health = [fact for fact in notes if attribute_of(resources, fact.attribute).safety]
    people = [fact for fact in facts if fact.attribute == _CONTACT]
    kind = relationships(resources).get(person.relationship or "")
    return Person(
        id=person.id,
        name=person.name,
        relationship=person.relationship,
        gender=index.value(person.id, "gender") or person.gender or (kind.gender if kind else None),
        importance=person.importance,
        birthday=index.value(person.id, "birthday"),
        phone=index.value(person.id, "phone"),
        email=index.value(person.id, "email"),
        notes=tuple(fact.said.quote for fact in notes if fact not in health),
        health_notes=tuple(fact.said.quote for fact in health),
        growth=growth_of(shard, person.id),
        last_contact=max(map(_happened, people), default=None),
        interactions=tuple(fact.said.quote for fact in people),
        other_names=tuple(fact.value for fact in facts if fact.attribute in NAMES and fact.ended_at is None),
        height=index.value(person.id, "height"),
        weight=index.value(person.id, "weight"),
    )


def _happened(fact: StoredFact) -> datetime:
    at = fact.said.at
    return min(at, datetime.combine(fact.on, time.max, at.tzinfo)) if fact.on else at
