"""Finds the messages and facts that bear on a query."""

from zhiji.memory.recall.index import Hit, RecallIndex, TraceIndex, related, search
from zhiji.memory.recall.trace import Trace, trace_of

__all__ = ["Hit", "RecallIndex", "Trace", "TraceIndex", "related", "search", "trace_of"]
