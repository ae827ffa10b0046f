"""The second step of a search: word vectors and each message's surroundings score the shortlist."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhiji.models.encoder import Vector
from zhiji.recall.index import RecallIndex
from zhiji.recall.postings import Rows
from zhiji.recall.query import Query
from zhiji.recall.shortlist import Shortlist
from zhiji.recall.weights import Weights


@dataclass(frozen=True, slots=True)
class Ranking:
    """Each array has an entry for each row of the shortlist."""

    rows: Rows
    scores: Vector
    vectors: Vector
    likeness: Vector  # for each query word: how well the message, or the question that it answers, holds it


def rank(weights: Weights, index: RecallIndex, query: Query, priors: Vector, listed: Shortlist) -> Ranking:
    traces, rows = index.traces, listed.rows
    own = traces.word_likeness(query.words, rows)
    exchange, answered = _from_neighbours(index, rows, own)
    linked = np.maximum.reduce([own, *(own[:, seed, None] * ties for seed, ties in listed.links.items())])
    by_word = (
        weights.link * linked
        + weights.exchange * exchange
        + weights.answer * answered
        + weights.conversation * np.maximum(linked, _from_conversation(index["session"][rows], own))
    )
    vectors = traces.vectors(rows)
    meaning = weights.meaning_for_advice if query.intent.wants_advice else weights.meaning
    scores = (
        (priors[rows] + listed.eligible)
        + query.shares @ by_word
        + weights.terms * query.overlap[:, rows]
        + meaning * np.vecdot(query.meanings[:, None], vectors)
    )
    scores += weights.feedback * _feedback(scores, vectors - traces.centre)
    return Ranking(rows, _merge_parts(scores), vectors, np.maximum(own, answered))


def _places(rows: Rows, others: NDArray[np.int32]) -> Rows:
    """Where each of `others` stands in the sorted `rows`, or one past the end if it is not there."""
    places = rows.searchsorted(others)
    return np.where(rows.take(places, mode="clip") == others, places, len(rows))


def _from_neighbours(index: RecallIndex, rows: Rows, own: Vector) -> tuple[Vector, Vector]:
    """Each word's best match from two messages before to one after, and its match in a question just before."""
    padded = np.concatenate([own, np.zeros((len(own), 1), np.float32)], axis=1)
    previous = index["previous"][rows]
    places = _places(rows, previous)
    before = padded[:, places]
    two_before = padded[:, np.append(places, len(rows))[places]]
    after = padded[:, _places(rows, index["next"][rows])]
    is_answer = index["ends_with_question"][previous] & (index["speaker"][previous] != index["speaker"][rows])
    return np.maximum(np.maximum(own, before), np.maximum(two_before, after)), before * is_answer


def _from_conversation(sessions: NDArray[np.int32], own: Vector) -> Vector:
    """Each word's best match in the same conversation."""
    _, numbers, sizes = np.unique(sessions, return_inverse=True, return_counts=True)
    matches: Vector = np.maximum.reduceat(own[:, numbers.argsort()], sizes.cumsum() - sizes, axis=1)[:, numbers]
    return matches


def _feedback(scores: Vector, vectors: Vector) -> Vector:
    """How alike each row is to the best of the others."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares = odds / odds.sum(axis=1, keepdims=True)
    vectors = vectors / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1e-9))[:, None]
    alike: Vector = np.vecdot(np.einsum("pr,rd->pd", shares, vectors)[:, None], vectors) - shares
    return alike


def _merge_parts(scores: Vector) -> Vector:
    """Each part shares one unit of belief among the rows, so a part with a clear answer outweighs a vague one."""
    totals = np.logaddexp.reduce(scores, axis=1, keepdims=True)
    merged: Vector = (scores - totals).max(axis=0) + totals[0]
    return merged
