"""Recall on request, with its filters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from zhiji.reader.passage import Passage
from zhiji.recall.indexer import Indexer
from zhiji.recall.search import search
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.fact_index import zone_of
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of, relationship_named
from zhiji.text.spelling import fold, mentions
from zhiji.types import USER, Kind, Memory, Mood


@dataclass(frozen=True, slots=True)
class Filters:
    kind: Kind | None = None
    topic: str | None = None
    person: str | None = None
    since: datetime | None = None
    until: datetime | None = None


@contextmanager
def caught_up(account: Account, indexer: Indexer) -> Iterator[Shard]:
    """A read in which every message can be searched."""
    while True:
        with account.read() as shard:
            if not indexer.is_behind(shard):
                yield shard
                return
        indexer.catch_up(account)


def recall_messages(
    account: Account, shard: Shard, query: Passage, at: datetime, limit: int, filters: Filters, mood: Mood | None
) -> list[Memory]:
    hits = search(
        account.resources,
        shard,
        query,
        at=at,
        zone=zone_of(shard, account.settings, at),
        limit=limit,
        among=_among(account.resources, shard, filters),
        since=filters.since,
        until=filters.until,
        mood=mood,
        judged=False,
    )
    return [_memory(hit.message, hit.score) for hit in hits]


def _memory(message: StoredMessage, score: float) -> Memory:
    return Memory(message.visible, message.id, score, message.at, message.role, message.name, message.outdated)


def _among(resources: Resources, shard: Shard, filters: Filters) -> set[str] | None:
    """A message has the kinds and topics of the facts that were read from it."""
    among = None if filters.person is None else _about_person(resources, shard, fold(filters.person))
    if filters.kind or filters.topic:
        stated = {
            said.message_id or ""
            for fact in shard.table(StoredFact)
            if filters.kind in (None, attribute_of(resources, fact.attribute).kind)
            and filters.topic in (None, fact.topic)
            for said in fact.statements
        }
        among = stated if among is None else among & stated
    return among


def _about_person(resources: Resources, shard: Shard, person: str) -> set[str]:
    """What they said, what names them, and what facts about them were read from."""
    ids = people_meant(resources, shard, person)
    people = filter(None, map(shard.table(StoredPerson).get, ids))
    words = {fold(stored.name) for stored in people if stored.name} | ({person} - {USER})
    found = {
        said.message_id or "" for fact in shard.table(StoredFact) if fact.person_id in ids for said in fact.statements
    }
    for message in shard.table(StoredMessage) if words else ():
        text = fold(f"{message.name or ''}\n{message.visible}")
        if any(mentions(text, word) for word in words):
            found.add(message.id)
    return found


def people_meant(resources: Resources, shard: Shard, person: str) -> set[str | None]:
    if person in (USER, ""):
        return {None}
    kind, people = relationship_named(resources, person) or person, shard.table(StoredPerson)
    return {one.id for one in people if person in (one.id, fold(one.name or "")) or one.relationship == kind}
