"""The facts that a model may be told, by meaning."""

from zhiji.reader.passage import Passage
from zhiji.recall.trace import trace_of
from zhiji.recall.trace_index import TraceIndex
from zhiji.resources import Resources
from zhiji.storage.records import Statement, StoredFact, Trace
from zhiji.storage.shard import Record, Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import Span


class FactMeanings(TraceIndex):
    """A view of a shard."""

    def __init__(self, shard: Shard) -> None:
        super().__init__((fact.id, trace) for fact in shard.table(StoredFact) if (trace := _searchable(fact)))

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredFact):
            self.remove(old.id)
        if isinstance(new, StoredFact) and (trace := _searchable(new)):
            self.add(new.id, trace)


def fact_trace(resources: Resources, passage: Passage, attribute: str, said: Statement) -> Trace:
    """`passage` holds the quote."""
    labels, start = attribute_of(resources, attribute), passage.text.find(said.quote)
    span = Span(start, start + len(said.quote)) if start >= 0 else None
    return trace_of(resources, passage, said.at.date(), span=span, label=f"{labels.en} {labels.zh}")


def _searchable(fact: StoredFact) -> Trace | None:
    return fact.trace if fact.ended_at is None and not fact.private else None
