"""Three namespaces of a person's items are their profile. This keeps the two views of it in step."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from zhiji.facts.reply_preferences import set_preferences
from zhiji.privacy.copies import drop_briefs, summary_of
from zhiji.privacy.covers import shown_fact
from zhiji.resources import Resources
from zhiji.storage.fact_history import reinstate_predecessors
from zhiji.storage.fact_index import last_active
from zhiji.storage.items import Namespace
from zhiji.storage.records import ReplyPreferences, StoredFact, StoredItem, Summary
from zhiji.storage.shard import Shard
from zhiji.storage.shelves import Shelves
from zhiji.text.attributes import attribute_of

FACTS, PREFERENCES, SESSIONS = ("facts",), ("preferences",), ("sessions",)
# Every profile item has these, so they say nothing about the person.
PROFILE_FIELDS = frozenset({"value", "confidence", "text", "source", "summary", "date"})


def learnt_items(resources: Resources, shard: Shard, namespace: Namespace) -> Iterator[StoredItem]:
    """What Zhiji learnt by itself, as items that are not stored and have no id. Guesses and private facts stay out."""
    put = shard.view(Shelves).by_namespace.get(namespace, {})
    if namespace == FACTS:
        taken, now = _put_facts(shard), last_active(shard)
        for fact in shard.table(StoredFact):
            if fact.id not in taken and fact.is_usable(attribute_of(resources, fact.attribute), now):
                shown = shown_fact(resources, shard, fact)
                value = {"text": shown.quote, "source": shown.source.value, "confidence": shown.confidence}
                value |= {"subject": shown.subject, "attribute": shown.attribute, "value": shown.value}
                trace = fact.trace and ((fact.trace.vector, fact.trace.terms),)
                yield _item(FACTS, fact.id, value, shown.said_at, fact_ids=(fact.id,), trace=trace)
    elif namespace == PREFERENCES:
        taken = {item.preference or item.key for item in put.values()}
        for name, said in shard.state(ReplyPreferences).by_name.items():
            if said.value and name not in taken:
                yield _item(PREFERENCES, name, {"value": said.value, "confidence": 1.0}, said.said_at, preference=name)
    elif namespace == SESSIONS:
        for summary in shard.table(Summary):
            if summary.session not in put:
                value = {"summary": summary.text, "date": summary.at.date().isoformat()}
                yield _item(SESSIONS, summary.session, value, summary.at, summary=summary.text)


def _item(namespace: Namespace, key: str, value: dict[str, Any], at: datetime, **links: Any) -> StoredItem:
    siblings_last = (2**62, int(at.timestamp()))
    return StoredItem(namespace=namespace, key=key, value=value, at=at, position=siblings_last, **links)


def _put_facts(shard: Shard) -> set[str]:
    return {fact_id for item in shard.view(Shelves).perishable.values() for fact_id in item.fact_ids}


def is_private(shard: Shard, item: StoredItem) -> bool:
    return any(fact.private for fact_id in item.fact_ids if (fact := shard.table(StoredFact).get(fact_id)))


def remove_item(shard: Shard, item: StoredItem, now: datetime) -> None:
    """Takes back what the item added to the profile, and no more. A learnt item goes with what it shows."""
    shard.delete(item)
    for fact in filter(None, map(shard.table(StoredFact).get, item.fact_ids)):
        _take_back(shard, fact, item)
    said = shard.state(ReplyPreferences).by_name.get(item.preference or "")
    if item.preference and said and said.said_at == item.at:
        _restore_preference(shard, item.preference, now)
    if item.summary and (summary := summary_of(shard, item)):
        shard.delete(summary)
    if item.fact_ids or item.summary:
        drop_briefs(shard)


def _take_back(shard: Shard, fact: StoredFact, item: StoredItem) -> None:
    if others := tuple(said for said in fact.statements if item.id and said.at != item.at):
        shard.update(fact, statements=others)
    else:
        reinstate_predecessors(shard, fact)
        shard.delete(fact)


def _restore_preference(shard: Shard, name: str, now: datetime) -> None:
    """Two keys, such as style and verbosity, can name one preference. Dated as the other, it does not overrule it."""
    others = [item.at for item in shard.view(Shelves).perishable.values() if item.preference == name]
    set_preferences(shard, {name: None}, max(others, default=now), force=True)
