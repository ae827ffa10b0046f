"""Recall on request, with its filters."""

from dataclasses import dataclass
from datetime import datetime

from zhiji.memory.episodes import Episode
from zhiji.memory.facts import StoredFact, zone_of
from zhiji.memory.people import Contact, relationship_named
from zhiji.memory.profile import attribute_of
from zhiji.memory.recall.searching import search
from zhiji.pipeline.core import Core
from zhiji.records import USER, Kind, Memory, Mood
from zhiji.storage.shard import Shard
from zhiji.understand.text import fold, mentions


@dataclass(frozen=True, slots=True)
class Filters:
    kind: Kind | None = None
    topic: str | None = None
    person: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def recall(
    core: Core, user_id: str, query: str, at: datetime, limit: int, filters: Filters, mood: Mood | None
) -> list[Memory]:
    passage = core.indexer.searchable(query)
    while True:
        with core.store.read(user_id) as shard:
            if not core.indexer.is_behind(shard):
                hits = search(
                    core.resources,
                    shard,
                    passage,
                    at=at,
                    zone=zone_of(shard, core.settings, at),
                    limit=limit,
                    among=_among(core, shard, filters),
                    since=filters.since,
                    until=filters.until,
                    mood=mood,
                )
                break
        core.indexer.catch_up(user_id)
    return [_memory(hit.episode, hit.score) for hit in hits]


def _memory(episode: Episode, score: float) -> Memory:
    return Memory(episode.visible, episode.id, score, episode.at, episode.role, episode.name, episode.outdated)


def _among(core: Core, shard: Shard, filters: Filters) -> set[str] | None:
    """A message has the kinds and topics of the facts that were read from it."""
    among = None if filters.person is None else _about_person(core, shard, fold(filters.person))
    if filters.kind or filters.topic:
        stated = {
            said.message_id or ""
            for fact in shard.table(StoredFact)
            if filters.kind in (None, attribute_of(core.resources, fact.attribute).kind)
            and filters.topic in (None, fact.topic)
            for said in fact.statements
        }
        among = stated if among is None else among & stated
    return among


def _about_person(core: Core, shard: Shard, person: str) -> set[str]:
    """What they said, what names them, and what facts about them were read from."""
    kind = relationship_named(core.resources, person) or person
    contacts = [c for c in shard.table(Contact) if person in (c.id, fold(c.name or "")) or c.relationship == kind]
    ids = {None} if person == USER else {contact.id for contact in contacts}
    words = {fold(contact.name) for contact in contacts if contact.name} | ({person} - {USER})
    found = {
        said.message_id or "" for fact in shard.table(StoredFact) if fact.person_id in ids for said in fact.statements
    }
    for episode in shard.table(Episode) if words else ():
        text = fold(f"{episode.name or ''}\n{episode.visible}")
        if any(mentions(text, word) for word in words):
            found.add(episode.id)
    return found
