"""A person's searchable messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

import numpy as np

from zhiji.memory.recall.trace import Trace, trace_of
from zhiji.records import Mood
from zhiji.resources import Resources
from zhiji.understand.passage import Passage

if TYPE_CHECKING:
    from zhiji.memory.episodes import Episode
    from zhiji.storage.shard import Shard


class TraceIndex:
    """Traces by key."""

    def __init__(self, traces: Iterable[tuple[str, Trace]] = ()) -> None:
        self.traces = dict(traces)

    def add(self, key: str, trace: Trace) -> None:
        self.traces[key] = trace

    def remove(self, key: str) -> None:
        self.traces.pop(key, None)

    @property
    def nbytes(self) -> int:
        return 100 * len(self.traces)


def _ranked(resources: Resources, index: TraceIndex, query: Passage) -> list[tuple[str, float]]:
    if not index.traces:
        return []
    asked = trace_of(resources, query, datetime.now().astimezone().date())
    vectors = np.array([np.frombuffer(t.vector, np.int8) for t in (asked, *index.traces.values())], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    wanted = set(np.frombuffer(asked.terms, "<u4").tolist())
    shared = [wanted.intersection(np.frombuffer(t.terms, "<u4").tolist()) for t in index.traces.values()]
    counts = Counter(term for terms in shared for term in terms)
    rarity = {term: np.log(1 + len(shared) / (counts[term] + 0.5)) for term in wanted}
    overlap = np.array([sum(rarity[term] for term in terms) for terms in shared]) / (sum(rarity.values()) or 1)
    scores = vectors[1:] @ vectors[0] + 0.5 * overlap
    return sorted(zip(index.traces, scores.tolist(), strict=True), key=lambda pair: -pair[1])


def related(resources: Resources, index: TraceIndex, query: Passage, *, limit: int = 10) -> list[tuple[str, float]]:
    """The keys that clear the relevance bar, best first, with their scores."""
    return [(key, score) for key, score in _ranked(resources, index, query)[:limit] if score > 0.4]


class RecallIndex:
    def __init__(self, shard: Shard) -> None:
        from zhiji.memory.episodes import Episode

        self._type = Episode
        self.traces = TraceIndex((e.id, e.trace) for e in shard.table(Episode) if e.trace)

    def changed(self, old: object, new: object) -> None:
        if isinstance(old, self._type):
            self.traces.remove(old.id)
        if isinstance(new, self._type) and new.trace:
            self.traces.add(new.id, new.trace)

    @property
    def nbytes(self) -> int:
        return self.traces.nbytes


@dataclass(frozen=True, slots=True)
class Hit:
    episode: Episode
    score: float
    relevant: bool


def search(
    resources: Resources,
    shard: Shard,
    query: Passage,
    *,
    at: datetime,
    zone: tzinfo,
    limit: int,
    among: Collection[str] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    exclude: Collection[str] = (),
    mood: Mood | None = None,
) -> list[Hit]:
    from zhiji.memory.episodes import Episode

    episodes = shard.table(Episode)
    hits = [
        Hit(episodes[key], score, score > 0.4)
        for key, score in _ranked(resources, shard.view(RecallIndex).traces, query)
        if key not in exclude and (among is None or key in among)
    ]
    return [h for h in hits if (not since or h.episode.at >= since) and (not until or h.episode.at <= until)][:limit]
