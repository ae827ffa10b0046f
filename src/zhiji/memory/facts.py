"""Stored facts, and the indexes over them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import ClassVar
from zlib import crc32

import msgspec

from zhiji.memory.recall.trace import Trace
from zhiji.memory.recall.traces import TraceIndex
from zhiji.records import USABLE_CONFIDENCE, Emotion, Source
from zhiji.settings import Settings
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.understand.claims import Attribute
from zhiji.zones import parse_zone


class Before(msgspec.Struct, frozen=True, gc=False):
    value: str
    confidence: float


class Statement(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One time that a fact was said."""

    quote: str
    at: datetime
    message_id: str | None = None
    session: str | None = None
    before: Before | None = None  # how the fact stood until this repeated it, for undoing


class StoredFact(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "facts"

    person_id: str | None = None  # None is the user
    attribute: str
    value: str
    key: str  # the value as it is compared
    statements: tuple[Statement, ...]  # oldest first
    source: Source
    confidence: float
    topic: str = "other"
    mood: Emotion = Emotion.NEUTRAL
    on: date | None = None
    private: bool = False
    giveaways: tuple[str, ...] = ()  # while it is private: the words that name the same thing in other messages
    withheld: tuple[str, ...] = ()  # stretches of its value and quotes that tell of a removed fact
    ended_at: datetime | None = None  # when it stopped being true
    replaced_by: str | None = None
    trace: Trace | None = None

    def words(self) -> Iterable[str]:
        return (self.value, *(said.quote for said in self.statements))

    def sources(self) -> Iterable[Ref]:
        return [("people", self.person_id)] if self.person_id else []

    @property
    def said(self) -> Statement:
        return self.statements[-1]

    @property
    def is_denial(self) -> bool:
        """It only records that a value was said to be over, and is never current or searched."""
        return self.replaced_by == self.id

    def needs_confirmation(self, attribute: Attribute) -> bool:
        return self.confidence < USABLE_CONFIDENCE or (self.source == Source.INFERRED and attribute.sensitive)

    def expires_at(self, attribute: Attribute) -> datetime | None:
        if attribute.fades_after_days is None:
            return None
        happens = datetime.combine(self.on, time(), UTC) if self.on else self.said.at
        return max(happens, self.said.at) + timedelta(days=attribute.fades_after_days)

    def is_current(self, attribute: Attribute, at: datetime) -> bool:
        expiry = self.expires_at(attribute)
        return self.ended_at is None and (expiry is None or at < expiry)

    def is_usable(self, attribute: Attribute, at: datetime) -> bool:
        """Whether it may shape a reply."""
        return not self.private and not self.needs_confirmation(attribute) and self.is_current(attribute, at)


class FactIndex:
    """Facts by subject and attribute, by value, and by meaning."""

    def __init__(self, shard: Shard) -> None:
        self._facts = shard.table(StoredFact)
        self._by_attribute: dict[tuple[str | None, str], dict[str, StoredFact]] = {}
        self._by_value: dict[tuple[str | None, str, str], dict[str, StoredFact]] = {}
        self._by_message: dict[str | None, dict[str, StoredFact]] = {}
        self.private: dict[str, StoredFact] = {}
        self.digest = 0  # changes when what is believed does
        for fact in self._facts:
            self.changed(None, fact)

    @cached_property
    def meanings(self) -> TraceIndex:
        return TraceIndex((fact.id, trace) for fact in self._facts if (trace := _searchable(fact)))

    @property
    def nbytes(self) -> int:
        return 500 * len(self._facts) + (self.meanings.nbytes if "meanings" in vars(self) else 0)

    def changed(self, old: Record | None, new: Record | None) -> None:
        meanings: TraceIndex | None = vars(self).get("meanings")
        if isinstance(old, StoredFact):
            self.digest ^= _digest(old)
            for group in self._groups(old):
                del group[old.id]
            if meanings is not None and _searchable(old):
                meanings.remove(old.id)
        if isinstance(new, StoredFact):
            self.digest ^= _digest(new)
            for group in self._groups(new):
                group[new.id] = new
            if meanings is not None and (trace := _searchable(new)):
                meanings.add(new.id, trace)

    def every(self, person_id: str | None, attribute: str) -> list[StoredFact]:
        """Ended ones too."""
        return list(self._by_attribute.get((person_id, attribute), {}).values())

    def standing(self, person_id: str | None, attribute: str) -> list[StoredFact]:
        return [fact for fact in self.every(person_id, attribute) if fact.ended_at is None]

    def with_value(self, person_id: str | None, attribute: str, key: str) -> list[StoredFact]:
        return list(self._by_value.get((person_id, attribute, key), {}).values())

    def last_said_in(self, message_id: str) -> list[StoredFact]:
        return list(self._by_message.get(message_id, {}).values())

    def about(self, person_id: str | None) -> Iterator[StoredFact]:
        for (subject, _), group in list(self._by_attribute.items()):
            if subject == person_id:
                yield from list(group.values())

    def value(self, person_id: str | None, attribute: str) -> str | None:
        """The believed value of an attribute that has one at a time."""
        sure = (fact for fact in self.standing(person_id, attribute) if fact.confidence >= USABLE_CONFIDENCE)
        return next((fact.value for fact in sure), None)

    def _groups(self, fact: StoredFact) -> list[dict[str, StoredFact]]:
        return [
            self._by_attribute.setdefault((fact.person_id, fact.attribute), {}),
            self._by_value.setdefault((fact.person_id, fact.attribute, fact.key), {}),
            self._by_message.setdefault(fact.said.message_id, {}),
            *([self.private] if fact.private else []),
        ]


def _digest(fact: StoredFact) -> int:
    is_believed = fact.ended_at is None and fact.confidence >= USABLE_CONFIDENCE
    return crc32(f"{fact.id} {fact.key}".encode()) if is_believed else 0


def _searchable(fact: StoredFact) -> Trace | None:
    return fact.trace if fact.ended_at is None and not fact.private else None


def zone_name(shard: Shard, settings: Settings) -> str | None:
    return shard.view(FactIndex).value(None, "timezone") or settings.timezone


def zone_of(shard: Shard, settings: Settings, at: datetime) -> tzinfo:
    """The person's time zone, else the operator's, else the one that `at` was given in."""
    name = zone_name(shard, settings)
    return parse_zone(name) if name else at.tzinfo or UTC


def local_day(shard: Shard, settings: Settings, at: datetime) -> date:
    return at.astimezone(zone_of(shard, settings, at)).date()
