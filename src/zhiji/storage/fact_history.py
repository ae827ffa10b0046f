"""Ending a fact, and bringing one back. Its messages are marked as outdated for as long as it is over."""

from datetime import datetime

from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import RELATIONSHIP
from zhiji.text.spelling import fold, mentions


def end_fact(shard: Shard, fact: StoredFact, at: datetime, successor: str | None, *, is_outdated: bool = True) -> None:
    """A plan that is moved or carried out is replaced, but most of what was said of it still holds."""
    shard.update(fact, ended_at=at, replaced_by=successor)
    _mark_sources(shard, fact, outdated=is_outdated)
    relabel(shard, fact)


def relabel(shard: Shard, changed: StoredFact) -> None:
    """How someone is related is said by their fact alone. The person carries it only so that it is quick to find."""
    person = shard.table(StoredPerson).get(changed.person_id)
    if person and changed.attribute == RELATIONSHIP:
        label = shard.view(FactIndex).value(person.id, RELATIONSHIP)
        shard.update(person, relationship=label, gender=person.gender if label == person.relationship else None)


def reinstate_predecessors(shard: Shard, mistake: StoredFact) -> None:
    """What a mistaken fact replaced holds again, or passes to whatever replaced the mistake."""
    successor = None if mistake.is_denial else mistake.replaced_by
    for fact in shard.table(StoredFact):
        if fact.replaced_by == mistake.id != fact.id:
            shard.update(fact, ended_at=mistake.ended_at if successor else None, replaced_by=successor)
            _mark_sources(shard, fact, outdated=successor is not None)
            relabel(shard, fact)


def _mark_sources(shard: Shard, fact: StoredFact, *, outdated: bool) -> None:
    for said in fact.statements:
        if message := shard.table(StoredMessage).get(said.message_id):
            replies = shard.view(Timeline).replies_to(message)
            for source in (message, *(reply for reply in replies if mentions(fold(reply.text), fact.key))):
                shard.update(source, outdated=outdated)
