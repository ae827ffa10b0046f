"""Recall of the facts that stand in no message."""

from dataclasses import replace

from zhiji.privacy.covers import shown_fact
from zhiji.reader.passage import Passage
from zhiji.recall.calls import Filters, people_meant
from zhiji.recall.fact_meanings import FactMeanings
from zhiji.recall.indexer import Indexer
from zhiji.recall.relevance import related
from zhiji.recall.terms import share_said
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex, last_active, subject_of
from zhiji.storage.records import StoredFact
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import estimate_tokens, fold
from zhiji.types import Fact, Memory

_SURELY_RELATED = 0.9
_BARE_TOKENS = 3


def with_told_facts(
    resources: Resources, indexer: Indexer, shard: Shard, query: Passage, filters: Filters, found: list[Memory]
) -> list[Memory]:
    """Only those that bear on the query come at all: before the best message if they surely do, and else after it."""
    if not shard.view(FactIndex).last_said_in(None):
        return found
    told = _told_facts(resources, indexer, shard, query, filters)
    best = found[0].score if found else 0
    sure = [replace(memory, score=best + memory.score) for memory in told if memory.score >= _SURELY_RELATED]
    likely = [replace(memory, score=best) for memory in told if memory.score < _SURELY_RELATED]
    return [*sure, *found[:1], *likely, *found[1:]]


def _told_facts(resources: Resources, indexer: Indexer, shard: Shard, query: Passage, filters: Filters) -> list[Memory]:
    """Those that were added by hand or imported."""
    now, people = last_active(shard), people_meant(resources, shard, fold(filters.person or ""))
    # Any two bare words have like vectors, so between those only the words themselves count.
    is_sentence = estimate_tokens(query.folded) > _BARE_TOKENS

    def fits(fact: StoredFact) -> bool:
        attribute, at = attribute_of(resources, fact.attribute), fact.said.at
        is_in_time = (filters.since or at) <= at <= (filters.until or at)
        is_wanted = filters.kind in (None, attribute.kind) and filters.topic in (None, fact.topic)
        return (
            is_in_time
            and is_wanted
            and (not filters.person or fact.person_id in people)
            and fact.is_usable(attribute, now)
            and (is_sentence or fact.said.quote != fact.value or _is_named(resources, shard, fact, query))
        )

    told = {fact.id: fact for fact in shard.view(FactIndex).last_said_in(None) if fits(fact)}
    alike = related(resources, shard.view(FactMeanings), indexer.for_facts(query)) if told else []
    shown = ((shown_fact(resources, shard, told[key]), score) for key, score in alike if key in told)
    return [Memory(_worded(fact), fact.id, score, fact.said_at) for fact, score in shown]


def _is_named(resources: Resources, shard: Shard, fact: StoredFact, query: Passage) -> bool:
    attribute = attribute_of(resources, fact.attribute)
    words = fold(f"{subject_of(shard, fact)} {attribute.en} {attribute.zh} {fact.value}")
    return share_said(resources, query.folded, words) > 0


def _worded(fact: Fact) -> str:
    """A value that was set has no sentence of its own."""
    return fact.quote if fact.quote != fact.value else f"{fact.subject}, {fact.attribute}: {fact.value}"
