"""What else was said about the same thing."""

import numpy as np

from zhiji.recall.index import RecallIndex
from zhiji.recall.trace import TERM, Mark, has
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import Shard

_RARE = 0.55
_ALIKE = 0.3
_NEWEST = 12


def latest_word(shard: Shard, message: StoredMessage) -> list[StoredMessage]:
    """Their newest piece of news that shares a rare word with the message and is alike in meaning, if there is one."""
    index = shard.view(RecallIndex)
    if message.trace is None:
        return []
    which, rows, rarity = index.traces.occurrences(np.frombuffer(message.trace.terms, TERM))
    (own,), rows = index.rows_of([message.id]), np.unique(rows[rarity[which] >= _RARE])
    rows = rows[(index["at"][rows] > index["at"][own]) & ~has(index["marks"][rows], Mark.ASSISTANT)]
    rows = rows[np.argsort(-index["at"][rows])[:_NEWEST]]
    vectors = index.traces.vectors(np.append(rows, own))
    return [later for later in index.messages_at(rows[vectors[:-1] @ vectors[-1] >= _ALIKE]) if later.is_news][:1]


def other_occasions(shard: Shard, message: StoredMessage) -> list[StoredMessage]:
    """Said on another day, "I ran today" is another run. Search keeps only one or two such copies."""
    index = shard.view(RecallIndex)
    (own,) = index.rows_of([message.id])
    if not index["marks"][own] & Mark.TIME.value:
        return []
    rows = np.flatnonzero((index["saying"] == index["saying"][own]) & index.traces.filled)
    _, firsts = np.unique(index["day"][rows], return_index=True)
    return [one for one in index.messages_at(rows[firsts][::-1][:_NEWEST]) if one.at.date() != message.at.date()]


def shares_a_rare_word(shard: Shard, terms: list[int], message: StoredMessage) -> bool:
    shared = np.intersect1d(np.array(terms, TERM), np.frombuffer(message.trace.terms if message.trace else b"", TERM))
    return bool(len(shared) and shard.view(RecallIndex).traces.occurrences(shared)[2].max() >= _RARE)
