"""Drops what repeats memory in other words, and so cannot be covered or searched."""

from collections.abc import Iterable

from zhiji.storage.records import (
    ReplyPreferences,
    StoredFact,
    StoredItem,
    StoredMessage,
    Summary,
    Turn,
)
from zhiji.storage.shard import Record, Shard
from zhiji.storage.shelves import Shelves


def drop_copies(shard: Shard, changed: Iterable[Record], erased: Iterable[str] = ()) -> None:
    """Summaries, briefs and a host's profile items put memory into other words, so they cannot be covered."""
    for record in changed:
        if isinstance(record, StoredMessage):
            drop_summaries(shard, record)
    drop_overruled_items(shard)
    drop_briefs(shard, erased)


def drop_briefs(shard: Shard, erased: Iterable[str] = ()) -> None:
    """`erased` holds the ids of whatever is gone for good."""
    gone = set(erased)
    for room in shard.rooms():  # Spaces share some facts, and the speakers of a group are quoted to each other.
        for turn in room.table(Turn):
            if turn.brief:
                told = [*(part.ref for part in turn.brief.parts), *(fact.id for fact in turn.brief.learnt)]
                room.update(turn, brief=None, is_void=not gone.isdisjoint(told))
            elif gone and room is shard:  # What it told is no longer known.
                room.update(turn, is_void=True)


def drop_summaries(shard: Shard, message: StoredMessage) -> None:
    """A written summary may paraphrase any message of its conversation, so it goes when one is hidden."""
    if summary := shard.table(Summary).get(shard.fingerprint(message.session)):
        shard.delete(summary)


def overruled_items(shard: Shard) -> list[StoredItem]:
    """Those whose part of the profile has since been deleted or changed by the person. Another item overrules none."""
    items = list(shard.view(Shelves).perishable.values())
    times, facts, held = {item.at for item in items}, shard.table(StoredFact), shard.state(ReplyPreferences).by_name

    def is_overruled(item: StoredItem) -> bool:
        if item.preference:
            said = held.get(item.preference)
            return said is None or said.said_at not in times
        if item.summary:
            summary = summary_of(shard, item)
            return summary is None or summary.text != item.summary
        linked = [facts.get(fact_id) for fact_id in item.fact_ids]
        return any(fact is None or (fact.ended_at or item.at) not in times for fact in linked)

    return list(filter(is_overruled, items))


def drop_overruled_items(shard: Shard) -> None:
    """An item holds its own copy of the words."""
    for item in overruled_items(shard):
        shard.delete(item)


def summary_of(shard: Shard, item: StoredItem) -> Summary | None:
    return shard.table(Summary).get(shard.fingerprint(item.key))
