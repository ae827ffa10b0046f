"""Stored facts and people as the public records."""

from dataclasses import replace
from datetime import UTC, datetime, time

from zhiji.memory.controls import Controls
from zhiji.memory.covering import shown, shown_label
from zhiji.memory.episodes import WITHHELD, Episode, Timeline
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.people import Contact
from zhiji.records import USER, Fact, Kind, Measurement, Person, Status
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.claims import Attribute, attributes
from zhiji.zones import is_misdated

_GROWTH = ("height", "weight")
_CONTACT = "contact"
_OWN_FIELDS = {"relationship", "name", "gender", "birthday", "phone", "email", _CONTACT, *_GROWTH}


def attribute_of(resources: Resources, name: str) -> Attribute:
    """An attribute that the data files do not list holds many values and never fades."""
    return attributes(resources).get(name) or Attribute(Kind.IDENTITY, name, name)


def last_active(shard: Shard) -> datetime:
    """The moment that "current" means when the caller names none."""
    now, episodes = datetime.now(UTC), shard.view(Timeline).episodes
    latest = shard.view(Timeline).latest_so_far(now)
    times = list(filter(None, [latest.at if latest else None, shard.state(Controls).tool_used_at]))
    so_far = [at for at in times if not is_misdated(at, now)]
    return max(so_far or [*times, *(episode.at for episode in episodes[-1:])], default=now)


def public_fact(resources: Resources, shard: Shard, fact: StoredFact) -> Fact:
    attribute = attribute_of(resources, fact.attribute)
    contact = shard.table(Contact).get(fact.person_id)
    return Fact(
        id=fact.id,
        subject=(contact.name or contact.relationship or contact.id) if contact else USER,
        attribute=fact.attribute,
        value=fact.value,
        quote=fact.said.quote,
        source=fact.source,
        confidence=fact.confidence,
        needs_confirmation=fact.needs_confirmation(attribute),
        kind=attribute.kind,
        topic=fact.topic,
        mood=fact.mood,
        said_at=fact.said.at,
        message_id=fact.said.message_id if fact.said.message_id in shard.table(Episode) else None,
        person_id=fact.person_id,
        on=fact.on,
        expires_at=fact.expires_at(attribute),
        private=fact.private,
        status=Status.CURRENT if fact.ended_at is None else Status.REPLACED,
        times_said=len(fact.statements),
    )


def shown_fact(resources: Resources, shard: Shard, fact: StoredFact) -> Fact:
    """As a model may see it. An allergy stays whole, whatever else is hidden."""
    public, contact = public_fact(resources, shard, fact), shard.table(Contact).get(fact.person_id)
    is_unlabelled = contact and not contact.name and not shown_label(resources, shard, contact, "en")
    return replace(
        public,
        subject=WITHHELD if is_unlabelled else public.subject,
        value=fact.value if fact.attribute == "allergy" else shown(shard, fact, fact.value),
        quote=shown(shard, fact, fact.said.quote),
    )


def current_facts(resources: Resources, shard: Shard, at: datetime) -> list[StoredFact]:
    facts = (fact for fact in shard.table(StoredFact) if fact.is_current(attribute_of(resources, fact.attribute), at))
    return sorted(facts, key=lambda fact: fact.said.at)


def public_person(resources: Resources, shard: Shard, contact: Contact) -> Person:
    index = shard.view(FactIndex)
    facts = sorted(index.about(contact.id), key=lambda fact: fact.said.at)
    facts = [fact for fact in facts if not fact.needs_confirmation(attribute_of(resources, fact.attribute))]
    notes = [fact for fact in facts if fact.ended_at is None and fact.attribute not in _OWN_FIELDS]
    health = [fact for fact in notes if attribute_of(resources, fact.attribute).safety]
    contacts = [fact for fact in facts if fact.attribute == _CONTACT]
    return Person(
        id=contact.id,
        name=contact.name,
        relationship=contact.relationship,
        gender=index.value(contact.id, "gender") or contact.gender,
        importance=contact.importance,
        birthday=index.value(contact.id, "birthday"),
        phone=index.value(contact.id, "phone"),
        email=index.value(contact.id, "email"),
        notes=tuple(fact.said.quote for fact in notes if fact not in health),
        health_notes=tuple(fact.said.quote for fact in health),
        growth=tuple(
            Measurement(said.at, fact.attribute, fact.value)
            for fact in facts
            if fact.attribute in _GROWTH
            for said in fact.statements
        ),
        last_contact=max(map(_happened, contacts), default=None),
        interactions=tuple(fact.said.quote for fact in contacts),
    )


def _happened(fact: StoredFact) -> datetime:
    at = fact.said.at
    return min(at, datetime.combine(fact.on, time.max, at.tzinfo)) if fact.on else at
