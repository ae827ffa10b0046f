"""A query, weighed against the texts that it will be compared with."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from zhiji.models.encoder import Encoding, Vector, unit
from zhiji.reader.passage import Passage, once_a_passage
from zhiji.recall.subjects import subjects_of
from zhiji.recall.terms import Term, Word, is_small_talk, says, terms_of, word_vectors, words_of
from zhiji.recall.trace import TERM
from zhiji.recall.trace_index import TraceIndex
from zhiji.resources import Resources
from zhiji.text.spelling import Span

_READ_CHARACTERS = 2000
_MAX_WORDS = 40
_MAX_QUESTIONS = 3
_STOP_WORD_WEIGHT = 0.05
_ASIDE_WEIGHT = 0.25


@dataclass(frozen=True, slots=True)
class Intent:
    """What a query's wording says, whatever it is compared with."""

    terms: list[Term]
    questions: list[Span]
    about_self: bool
    wants_advice: bool
    wants_reply: bool
    wants_time: bool
    is_small_talk: bool  # or has nothing but stop words and numbers


@dataclass(frozen=True, slots=True)
class Query:
    """A query of several sentences has several parts: the whole first, then each question in it."""

    intent: Intent
    vector: Vector  # as the encoder gave it
    words: Vector  # a vector for each word
    shares: Vector  # for each part, each word's share of it
    meanings: Vector  # for each part, its words weighed by rarity, less what all the texts have in common
    terms: Collection[int]
    overlap: Vector  # for each part and row, about the share of the part's rare terms that the row holds
    subjects: int


@once_a_passage
def intent_of(resources: Resources, passage: Passage) -> Intent:
    folded = passage.folded[:_READ_CHARACTERS]
    terms, wants_reply = terms_of(resources, folded), says(resources, "wants_reply", folded)
    about_self = says(resources, "about_self", folded)
    has_words = any(not folded[start].isdigit() for _, start, _ in terms)
    return Intent(
        terms=terms,
        questions=_questions(resources, passage),
        about_self=about_self,
        wants_advice=not wants_reply and says(resources, "wants_advice", folded),
        wants_reply=wants_reply,
        wants_time=says(resources, "wants_time", folded),
        is_small_talk=not (has_words or about_self) or is_small_talk(resources, folded),
    )


def read_query(resources: Resources, index: TraceIndex, passage: Passage, skip: Collection[Span] = ()) -> Query:
    """The words in `skip` are left out of the matching, unless there are no others."""
    intent, encoding = intent_of(resources, passage), passage.encoding
    index.check_dimensions(len(encoding.vector))
    every = intent.terms
    terms = [term for term in every if not any(start <= term[1] < end for start, end in skip)] if skip else every
    terms = terms or every
    distinct = {hashed: at for at, hashed in enumerate(dict.fromkeys(term[0] for term in terms))}
    places = [distinct[term[0]] for term in terms]
    which, rows, rarity = index.occurrences(np.fromiter(distinct, TERM))
    weights = _parts(terms, intent.questions) * rarity[places]
    by_term = np.zeros((len(weights), len(distinct)), np.float32)
    by_term[:, places] = weights
    words, word_weights = _weighed_words(words_of(terms, encoding), weights, encoding)
    meanings = word_weights @ words + _STOP_WORD_WEIGHT * encoding.tokens.sum(axis=0)
    return Query(
        intent=intent,
        vector=encoding.vector,
        words=words,
        shares=word_weights / word_weights.sum(axis=1, keepdims=True),
        meanings=np.array([unit(unit(meaning) - index.centre) for meaning in meanings]),
        terms=distinct,
        overlap=np.array([index.overlap(rows, part[which] / max(part.sum(), 1e-9)) for part in by_term]),
        subjects=subjects_of(resources, distinct),
    )


def _questions(resources: Resources, passage: Passage) -> list[Span]:
    read = takewhile(lambda span: span.end <= _READ_CHARACTERS, passage.sentences)
    return [span for span in read if says(resources, "question", passage.folded[span.start : span.end])]


def _parts(terms: list[Term], questions: list[Span]) -> Vector:
    """How much each term belongs to each part. The other sentences together get a small share of a question."""
    parts = []
    for start, end in questions:
        inside = [start <= term[1] < end for term in terms]
        if 1 < sum(inside) < len(terms):
            aside = _ASIDE_WEIGHT * sum(inside) / len(terms)
            parts.append([1.0 if belongs else aside for belongs in inside])
    return np.array([[1.0] * len(terms), *parts[-_MAX_QUESTIONS:]], np.float32)


def _weighed_words(words: list[Word], term_weights: Vector, encoding: Encoding) -> tuple[Vector, Vector]:
    """The vectors of the weightiest words, and their weights in each part. Failing words, the whole text is one."""
    if not words:
        return encoding.vector[None], np.ones((len(term_weights), 1), np.float32)
    weights = term_weights[:, [term for _, _, term in words]]
    if len(words) > _MAX_WORDS:
        kept = np.argsort(-weights.sum(axis=0))[:_MAX_WORDS]
        words, weights = [words[at] for at in kept], weights[:, kept]
    return word_vectors(words, encoding), weights
