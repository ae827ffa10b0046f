"""Facts by subject, attribute and value, and what follows from them directly."""

from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, tzinfo
from zlib import crc32

from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.records import Controls, StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import NAMES, attribute_of
from zhiji.text.spelling import fold
from zhiji.text.zones import is_misdated, parse_zone
from zhiji.types import USER, Fact, Status


class FactIndex:
    """Facts by subject and attribute, by value, and by message."""

    def __init__(self, shard: Shard) -> None:
        self._facts = shard.table(StoredFact)
        self._by_attribute: dict[tuple[str | None, str], dict[str, StoredFact]] = {}
        self._by_value: dict[tuple[str | None, str, str], dict[str, StoredFact]] = {}
        self._by_message: dict[str | None, dict[str, StoredFact]] = {}
        self.private: dict[str, StoredFact] = {}
        self.digest = 0  # changes when what is believed does
        for fact in self._facts:
            self.changed(None, fact)

    @property
    def nbytes(self) -> int:
        return 500 * len(self._facts)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredFact):
            self.digest ^= _digest(old)
            for group in self._groups(old):
                del group[old.id]
        if isinstance(new, StoredFact):
            self.digest ^= _digest(new)
            for group in self._groups(new):
                group[new.id] = new

    def every(self, person_id: str | None, attribute: str) -> list[StoredFact]:
        """Ended ones too."""
        return list(self._by_attribute.get((person_id, attribute), {}).values())

    def standing(self, person_id: str | None, attribute: str) -> list[StoredFact]:
        return [fact for fact in self.every(person_id, attribute) if fact.ended_at is None]

    def with_value(self, person_id: str | None, attribute: str, key: str) -> list[StoredFact]:
        return list(self._by_value.get((person_id, attribute, key), {}).values())

    def last_said_in(self, message_id: str | None) -> list[StoredFact]:
        return list(self._by_message.get(message_id, {}).values())

    def about(self, person_id: str | None) -> Iterator[StoredFact]:
        for (subject, _), group in list(self._by_attribute.items()):
            if subject == person_id:
                yield from list(group.values())

    def of_anyone(self, attributes: Collection[str]) -> list[StoredFact]:
        """Ended ones too."""
        groups = (group for (_, attribute), group in self._by_attribute.items() if attribute in attributes)
        return [fact for group in groups for fact in group.values()]

    def value(self, person_id: str | None, attribute: str) -> str | None:
        """The believed value of an attribute that has one at a time."""
        sure = (fact for fact in self.standing(person_id, attribute) if fact.is_believed)
        latest = max(sure, key=lambda fact: fact.said.at, default=None)
        return latest.value if latest else None

    def _groups(self, fact: StoredFact) -> list[dict[str, StoredFact]]:
        return [
            self._by_attribute.setdefault((fact.person_id, fact.attribute), {}),
            self._by_value.setdefault((fact.person_id, fact.attribute, fact.key), {}),
            self._by_message.setdefault(fact.said.message_id, {}),
            *([self.private] if fact.private else []),
        ]


def _digest(fact: StoredFact) -> int:
    is_believed = fact.ended_at is None and fact.is_believed
    return crc32(f"{fact.id} {fact.key}".encode()) if is_believed else 0


def names_of(shard: Shard, person: StoredPerson) -> list[str]:
    """Folded."""
    others = (fact.value for name in NAMES for fact in shard.view(FactIndex).standing(person.id, name))
    return [fold(name) for name in (person.name, *others) if name]


def zone_name(shard: Shard, settings: Settings) -> str | None:
    return shard.view(FactIndex).value(None, "timezone") or settings.timezone


def zone_of(shard: Shard, settings: Settings, at: datetime) -> tzinfo:
    """The person's time zone, else the operator's, else the one that `at` was given in."""
    name = zone_name(shard, settings)
    return parse_zone(name) if name else at.tzinfo or UTC


def local_day(shard: Shard, settings: Settings, at: datetime) -> date:
    return at.astimezone(zone_of(shard, settings, at)).date()


def last_active(shard: Shard) -> datetime:
    """The moment that "current" means when the caller names none."""
    now, messages = datetime.now(UTC), shard.view(Timeline).messages
    latest = shard.view(Timeline).latest_so_far(now)
    times = list(filter(None, [latest.at if latest else None, shard.state(Controls).tool_used_at]))
    so_far = [at for at in times if not is_misdated(at, now)]
    return max(so_far or [*times, *(message.at for message in messages[-1:])], default=now)


def quote_of(shard: Shard, fact: StoredFact) -> str:
    """Of a fact from another space, only the value is shared, and not what was said around it."""
    is_from_elsewhere = fact.is_shared and fact.said.space != shard.room.space and not shard.room.speaker
    return fact.value if is_from_elsewhere else fact.said.quote


def subject_of(shard: Shard, fact: StoredFact) -> str:
    person = shard.table(StoredPerson).get(fact.person_id)
    return (person.name or person.relationship or person.id) if person else USER


def public_fact(resources: Resources, shard: Shard, fact: StoredFact) -> Fact:
    attribute = attribute_of(resources, fact.attribute)
    return Fact(
        id=fact.id,
        subject=subject_of(shard, fact),
        attribute=fact.attribute,
        value=fact.value,
        quote=quote_of(shard, fact),
        source=fact.source,
        confidence=fact.confidence,
        needs_confirmation=fact.needs_confirmation(attribute),
        kind=attribute.kind,
        topic=fact.topic,
        mood=fact.mood,
        said_at=fact.said.at,
        message_id=fact.said.message_id if fact.said.message_id in shard.table(StoredMessage) else None,
        person_id=fact.person_id,
        on=fact.on,
        expires_at=fact.expires_at(attribute),
        private=fact.private,
        status=Status.CURRENT if fact.ended_at is None else Status.REPLACED,
        times_said=len(fact.statements),
        shared=fact.is_shared and not shard.room.speaker,
    )


def current_facts(resources: Resources, shard: Shard, at: datetime) -> list[StoredFact]:
    facts = (fact for fact in shard.table(StoredFact) if fact.is_current(attribute_of(resources, fact.attribute), at))
    return sorted(facts, key=lambda fact: fact.said.at)
