"""Whether a text bears on a query at all, which its rank among others cannot tell. `training/recall.py` fits it."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhiji.models.encoder import Vector
from zhiji.reader.passage import Passage
from zhiji.recall.postings import Rows
from zhiji.recall.query import Query, intent_of, read_query
from zhiji.recall.subjects import shared_subjects
from zhiji.recall.trace import Mark, has
from zhiji.recall.trace_index import TraceIndex, best
from zhiji.resources import Resources

_SHORTLIST = 32
_LONG_HISTORY = 300  # More texts give more chance matches, but the bar must not rise without end.
_ROUGH_SUBJECT = 0.25


@cache
def _weights(resources: Resources) -> dict[str, float]:
    return resources.load("recall/relevance.toml", dict[str, float])


def signs_of_relevance(
    index: TraceIndex, query: Query, rows: Rows, likeness: Vector
) -> dict[str, NDArray[Any] | float]:
    """By name: a number for each row, or one for all."""
    vectors = index.vectors(rows)
    marks = np.array([index.trace(row).marks for row in rows.tolist()], np.uint8)
    subjects = index.subjects[rows]
    shared = shared_subjects(query.subjects, subjects)
    terms = np.minimum(query.overlap[:, rows].max(axis=0), 1)
    asks_about_self = query.intent.about_self and bool(query.intent.questions)
    return {
        "bias": 1.0,
        "cosine": np.vecdot(vectors, query.vector),
        "meaning": np.vecdot(query.meanings[:, None], vectors).max(axis=0),
        "best_word": np.sqrt(likeness.max(axis=0)),
        "terms": terms,
        "terms_asked_for": terms * asks_about_self,
        "subject": shared,
        "other_subject": ((shared == 0) & (subjects > 0) & (query.subjects > 0)) * (1 - terms),
        "any_subject": subjects > 0,
        "length": np.log([len(index.trace(row).words) / len(query.vector) for row in rows.tolist()]),
        "about_self": has(marks, Mark.ABOUT_SELF),
        "question": has(marks, Mark.QUESTION),
        "query_has_subject": query.subjects > 0,
        "query_asks_about_self": asks_about_self,
        "query_wants_advice": query.intent.wants_advice,
        "query_words": np.log(len(query.words)),
        "size": np.log(min(len(index), _LONG_HISTORY)),
    }


def log_odds(resources: Resources, index: TraceIndex, query: Query, rows: Rows, likeness: Vector) -> Vector:
    """Above zero for the rows that clear the bar."""
    weights = _weights(resources)
    signs = signs_of_relevance(index, query, rows, likeness)
    return np.asarray(sum(weights.get(name, 0) * sign for name, sign in signs.items()), np.float32)


def worth_telling(query: Query, marks: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Small talk, a bare request and the assistant's own words say nothing about the person."""
    empty = has(marks, Mark.SMALL_TALK) | query.intent.is_small_talk
    if query.intent.wants_reply:
        return ~empty
    return ~(empty | has(marks, Mark.ASSISTANT) | (has(marks, Mark.QUESTION) & ~has(marks, Mark.ABOUT_SELF)))


def nearest(index: TraceIndex, query: Query, count: int) -> Rows:
    rough = index.cosines(query.meanings[0]) + query.overlap.max(axis=0)
    rough += _ROUGH_SUBJECT * shared_subjects(query.subjects, index.subjects)
    return best(np.where(index.filled, rough, np.float32(-np.inf)), count)


def related(resources: Resources, index: TraceIndex, query: Passage, *, limit: int = 10) -> list[tuple[str, float]]:
    """The keys of the traces that clear the bar, best first, each with a score from 0.5 to 1."""
    if not len(index) or limit < 1 or intent_of(resources, query).is_small_talk:
        return []
    asked = read_query(resources, index, query)
    rows = nearest(index, asked, limit + _SHORTLIST)
    odds = log_odds(resources, index, asked, rows, index.word_likeness(asked.words, rows))
    return [(index.keys[rows[at]], float(1 / (1 + np.exp(-odds[at])))) for at in best(odds, limit) if odds[at] > 0]
