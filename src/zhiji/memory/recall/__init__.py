"""Finds the messages and facts that bear on a query."""

from zhiji.memory.recall.index import RecallIndex
from zhiji.memory.recall.relevance import related
from zhiji.memory.recall.searching import Hit, search
from zhiji.memory.recall.trace import Trace, trace_of
from zhiji.memory.recall.traces import TraceIndex

__all__ = ["Hit", "RecallIndex", "Trace", "TraceIndex", "related", "search", "trace_of"]
