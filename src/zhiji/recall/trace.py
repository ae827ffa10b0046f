"""What the index needs of a text, small enough to store with it."""

from datetime import date
from enum import IntFlag, auto
from functools import partial
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from zhiji.models.encoder import Encoding, Vector
from zhiji.reader.passage import Passage
from zhiji.recall.subjects import subjects_of
from zhiji.recall.terms import Term, Word, is_small_talk, says, terms_of, word_vectors, words_of
from zhiji.resources import Resources
from zhiji.storage.records import Trace
from zhiji.text.dates import find_dates
from zhiji.text.spelling import Span, fold

TERM = np.dtype("<u4")
_MAX_WORDS = 32
_MAX_QUESTIONS = 10
_READ_CHARACTERS = 2000  # Wording and dates are read from the start of a long text; terms from all of it.


class Mark(IntFlag):
    """What kind of text it is. A trace holds the first five; the index adds the rest from the message."""

    ABOUT_SELF = auto()
    STANCE = auto()
    QUESTION = auto()  # It only asks.
    TIME = auto()
    SMALL_TALK = auto()
    STATES_FACT = auto()
    OUTDATED = auto()
    ASSISTANT = auto()


def has(marks: NDArray[np.uint8], mark: Mark) -> NDArray[np.bool_]:
    return (marks & mark.value).astype(np.bool_)


def quantise(vector: Vector) -> NDArray[np.int8]:
    scaled: Vector = np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-9)))
    return scaled.astype(np.int8)


def signs(vectors: Vector) -> NDArray[np.uint8]:
    return np.packbits(vectors > 0, axis=-1)


def trace_of(resources: Resources, passage: Passage, day: date, *, span: Span | None = None, label: str = "") -> Trace:
    """`day` is when it was said. `span` narrows it to a quote; the words of `label` count among its terms."""
    start, end = span or (0, len(passage.folded))
    folded, encoding = passage.folded[start:end], passage.encoding
    pooled = encoding.pool(start, end) if span else None
    vector = encoding.vector if pooled is None else pooled
    terms = terms_of(resources, folded, start)
    words = _telling_words(terms, encoding)
    hashes = {term[0] for term in (terms + terms_of(resources, fold(label)) if label else terms)}
    opening = folded[:_READ_CHARACTERS]
    dates = find_dates(resources, opening, day)
    questions = _trailing_questions(resources, passage) if span is None else 0
    marks = {
        Mark.ABOUT_SELF: span is not None or says(resources, "about_self", opening),
        Mark.STANCE: says(resources, "stance", opening),
        Mark.QUESTION: 0 < questions == len(passage.sentences),
        Mark.TIME: dates or says(resources, "vague_time", opening),
        Mark.SMALL_TALK: not hashes or is_small_talk(resources, folded),
    }
    return Trace(
        vector=quantise(vector).tobytes(),
        words=signs(word_vectors(words, encoding) if words else vector).tobytes(),
        terms=np.array(sorted(hashes), TERM).tobytes(),
        subjects=subjects_of(resources, hashes),
        marks=sum(mark for mark, applies in marks.items() if applies),
        ends_with_question=questions > 0,
        day=day.toordinal(),
        first_day=(dates[0].first if dates else day).toordinal(),
        last_day=(dates[0].last if dates else day).toordinal(),
    )


def _telling_words(terms: list[Term], encoding: Encoding) -> list[Word]:
    """Each word once. Where there are too many, the longest, which are the rarest."""
    words = list({terms[word[2]][0]: word for word in words_of(terms, encoding)}.values())
    if len(words) > _MAX_WORDS:
        words.sort(key=lambda word: terms[word[2]][1] - terms[word[2]][2])
    return words[:_MAX_WORDS]


def _trailing_questions(resources: Resources, passage: Passage) -> int:
    last = (passage.folded[start:end][-_READ_CHARACTERS:] for start, end in passage.sentences[:-_MAX_QUESTIONS:-1])
    return len(list(takewhile(partial(says, resources, "question"), last)))
