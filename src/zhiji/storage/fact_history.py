"""Ending a fact, and bringing one back. Its messages are marked as outdated for as long as it is over."""

from datetime import datetime

from zhiji.storage.records import StoredFact, StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold, mentions


def end_fact(shard: Shard, fact: StoredFact, at: datetime, successor: str | None) -> None:
    shard.update(fact, ended_at=at, replaced_by=successor)
    _mark_sources(shard, fact, outdated=True)


def reinstate_predecessors(shard: Shard, mistake: StoredFact) -> None:
    """What a mistaken fact replaced holds again, or passes to whatever replaced the mistake."""
    successor = None if mistake.is_denial else mistake.replaced_by
    for fact in shard.table(StoredFact):
        if fact.replaced_by == mistake.id != fact.id:
            shard.update(fact, ended_at=mistake.ended_at if successor else None, replaced_by=successor)
            _mark_sources(shard, fact, outdated=successor is not None)


def _mark_sources(shard: Shard, fact: StoredFact, *, outdated: bool) -> None:
    for said in fact.statements:
        if message := shard.table(StoredMessage).get(said.message_id):
            replies = shard.view(Timeline).replies_to(message)
            for source in (message, *(reply for reply in replies if mentions(fold(reply.text), fact.key))):
                shard.update(source, outdated=outdated)
