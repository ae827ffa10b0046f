"""Forgetting a subject: what certainly concerns it, and what only resembles it."""

from dataclasses import dataclass
from datetime import datetime

from zhiji.memory.episodes import Episode
from zhiji.memory.facts import FactIndex, StoredFact, zone_of
from zhiji.memory.forget_subject import subject_of
from zhiji.memory.forgetting import Doomed, concerning, with_dependants
from zhiji.memory.profile import public_fact
from zhiji.memory.recall.relevance import related
from zhiji.memory.recall.searching import search
from zhiji.pipeline.core import Core
from zhiji.records import Forgotten
from zhiji.storage.shard import Record, Shard
from zhiji.understand.text import excerpt, fold

_MOST_SIMILAR = 5
# Stricter than the brief's bar, which ramen would clear for a question about nuts.
_ALIKE = 0.55
_COMPARED_CHARACTERS = 300
_EXCERPT_CHARACTERS = 80


@dataclass(frozen=True)
class Matches:
    certain: Doomed
    similar: Doomed


def find_matches(core: Core, shard: Shard, about: str, at: datetime) -> Matches:
    def likeness(first: str, second: str) -> float:
        one, other = core.indexer.encoder.encode([first[:_COMPARED_CHARACTERS], second[:_COMPARED_CHARACTERS]])
        return float(one.vector @ other.vector)

    certain = concerning(shard, subject_of(core.resources, shard, about, likeness))
    query = core.indexer.read([about])
    facts = related(core.resources, shard.view(FactIndex).meanings, query[0], limit=_MOST_SIMILAR)
    hits = search(
        core.resources,
        shard,
        core.indexer.for_recall(query)[0],
        at=at,
        zone=zone_of(shard, core.settings, at),
        limit=_MOST_SIMILAR,
        exclude={record_id for kind, record_id in certain if kind == Episode.KIND},
    )
    near: list[StoredFact | Episode] = [
        *(shard.table(StoredFact)[fact_id] for fact_id, _ in facts),
        *(hit.episode for hit in hits if hit.relevant),
    ]
    near = [record for record in near if likeness(fold(about), _wording(record)) >= _ALIKE]
    return Matches(certain, {key: record for key, record in with_dependants(shard, near).items() if key not in certain})


def _wording(record: StoredFact | Episode) -> str:
    return fold(excerpt(record.value if isinstance(record, StoredFact) else record.visible, _COMPARED_CHARACTERS))


def examples(records: Doomed) -> tuple[str, ...]:
    """Enough of their words for the person to tell what they are."""
    quotes = [fact.said.quote for fact in records.values() if isinstance(fact, StoredFact) and not fact.private]
    texts = [episode.visible for episode in records.values() if isinstance(episode, Episode)]
    return tuple(dict.fromkeys(excerpt(text, _EXCERPT_CHARACTERS) for text in quotes + texts))


def describe(core: Core, shard: Shard, records: list[Record], similar: Doomed) -> Forgotten:
    facts = tuple(public_fact(core.resources, shard, fact) for fact in records if isinstance(fact, StoredFact))
    messages = tuple(episode.message for episode in records if isinstance(episode, Episode))
    return Forgotten(facts, messages, len(records) - len(facts) - len(messages), examples(similar))
