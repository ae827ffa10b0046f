"""Taking back what a reader got wrong. The person asked for nothing, so no word is covered and none is refused."""

from zhiji.privacy.copies import drop_briefs
from zhiji.privacy.removal import discard
from zhiji.reader.claims import DOUBTFUL
from zhiji.resources import Resources
from zhiji.storage.fact_history import reinstate_predecessors, relabel
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import (
    Awaited,
    Evidence,
    Sent,
    Statement,
    StoredFact,
    StoredItem,
    StoredMessage,
    StoredPerson,
    Touch,
)
from zhiji.storage.shard import Record, Shard
from zhiji.text.attributes import attribute_of, relationships
from zhiji.text.spelling import fold
from zhiji.types import Source

_VOUCHED = (Source.CONFIRMED, Source.MANUAL)
# Rereading drops many facts, too many to look through every message for each.
_RESTING_ON_FACTS: tuple[type[Record], ...] = (Awaited, Evidence, StoredItem, Touch)


def is_settled(shard: Shard, fact: StoredFact) -> bool:
    """The person has had their say on it, so no reader changes it."""
    successor = shard.table(StoredFact).get(fact.replaced_by)
    is_overruled = successor.source in _VOUCHED if successor else fact.ended_at is not None
    return fact.private or fact.source in _VOUCHED or is_overruled


def doubt(shard: Shard, fact: StoredFact) -> None:
    """It waits for the person's confirmation."""
    shard.update(fact, confidence=min(fact.confidence, DOUBTFUL))
    drop_briefs(shard)


def unread(resources: Resources, shard: Shard, fact: StoredFact, message_id: str, *, is_moved: bool = False) -> None:
    """That message did not say it. What keeps them safe is only doubted, unless it `is_moved` to someone else."""
    if others := tuple(said for said in fact.statements if said.message_id != message_id):
        shard.update(fact, statements=others)
    elif attribute_of(resources, fact.attribute).safety and not is_moved and not fact.is_denial:
        doubt(shard, fact)
    else:
        reinstate_predecessors(shard, fact)
        drop(shard, fact)
        if person := shard.table(StoredPerson).get(fact.person_id):
            _unmeet(resources, shard, person, fact.statements[0])
        relabel(shard, fact)


def drop(shard: Shard, fact: StoredFact) -> None:
    """A check-in that raised it stays in the transcript."""
    for sent in shard.table(Sent):
        if sent.fact_id == fact.id and (checkin := shard.table(StoredMessage).get(sent.id)):
            shard.update(checkin, fact_id=None)
    resting = [one for kind in _RESTING_ON_FACTS for one in shard.table(kind) if fact.ref in one.sources()]
    discard(shard, [fact, *resting])
    drop_briefs(shard)


def _unmeet(resources: Resources, shard: Shard, person: StoredPerson, said: Statement) -> None:
    """Only someone who is still exactly as that reading made them: anything else was done by hand."""
    index, message = shard.view(FactIndex), shard.table(StoredMessage).get(said.message_id)
    kind = relationships(resources).get(person.relationship or "")
    importance = kind.importance if kind else StoredPerson(id="", since=said.at).importance
    is_named_there = message is not None and fold(person.name or "") in fold(message.text)
    if person.since != said.at or person.importance != importance or not is_named_there:
        return
    if not any(index.about(person.id)):
        shard.delete(person)
