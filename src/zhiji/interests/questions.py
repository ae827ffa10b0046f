"""What a person keeps asking about, from the vectors that their messages already have.

One short question says little, so recent ones are weighed together against what people ask in general.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import islice, takewhile

import numpy as np
from safetensors import safe_open

from zhiji.interests.bank import topic_bank
from zhiji.models.encoder import Vector
from zhiji.reader.moments import Moment
from zhiji.resources import Resources
from zhiji.storage.records import IndexedWith, StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline

CLASSIFIER = "question_topics.safetensors"

_DAYS = 3
_SPANS = (timedelta(days=5), timedelta(days=21))
_MOST_MESSAGES = 600
_LONGEST_QUESTION = 300
_POSSIBLE, _LIKELY, _PLAIN = 0.05, 0.35, 0.7
_SHARES = np.array([[0.1], [0.3], [0.9]])  # of their questions, if the topic is an interest
_LEAST_LOG_ODDS = 4


@dataclass(frozen=True)
class _Classifier:
    labels: list[str]
    topics: list[int]  # the other labels are errands, such as a bug or a bill
    weights: Vector
    biases: Vector
    usual: Vector  # each label's share of everyday requests

    def chances(self, messages: list[StoredMessage]) -> Vector:
        packed = b"".join(message.trace.vector for message in messages if message.trace)
        vectors = np.frombuffer(packed, np.int8).reshape(len(messages), -1).astype(np.float32)
        odds = np.exp(vectors @ self.weights.T / np.linalg.norm(vectors, axis=1, keepdims=True) + self.biases)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def _classifier(resources: Resources) -> _Classifier:
    with safe_open(resources.path(CLASSIFIER), "numpy") as file:
        labels = json.loads(file.metadata()["labels"])
        arrays = [file.get_tensor(name).astype(np.float32) for name in ("weights", "biases", "usual")]
    return _Classifier(
        labels, [at for at, key in enumerate(labels) if key in topic_bank(resources).categories], *arrays
    )


def kept_asking(
    resources: Resources, shard: Shard, question: StoredMessage, counts: Callable[[str, StoredMessage], bool]
) -> list[tuple[str, StoredMessage]]:
    """The question's topic with one message for each day on which they asked about it, if that is a habit by now."""
    if not _is_readable(question) or shard.state(IndexedWith).encoder:  # Another encoder's vectors mean nothing here.
        return []
    classifier = _classifier(resources)
    (own,) = classifier.chances([question])
    column = classifier.topics[own[classifier.topics].argmax()]
    if own[column] < _POSSIBLE:
        return []
    key, asked = classifier.labels[column], _recent_questions(shard, question)
    chances = classifier.chances(asked)[:, column]
    best: dict[int, int] = {}  # by day and likeliest first, so that a burst counts once
    for row in sorted(np.flatnonzero(chances >= _POSSIBLE).tolist(), key=lambda row: -chances[row]):
        if (trace := asked[row].trace) and trace.day not in best and counts(key, asked[row]):
            best[trace.day] = row
    for span in _SPANS:
        within = sum(question.at - one.at <= span for one in asked)
        rows = [row for row in best.values() if row < within]
        # Faint guesses do not add up alone: a person's errands can all lean the same wrong way.
        is_grounded = len(rows) >= _DAYS and chances[rows[1]] >= _LIKELY
        if is_grounded and _log_odds(chances[:within] / classifier.usual[column], rows) >= _LEAST_LOG_ODDS:
            return [(key, asked[row]) for row in rows]
    plain = [(key, asked[row]) for row in best.values() if chances[row] >= _PLAIN]
    return plain if len(plain) >= _DAYS else []


def _is_readable(message: StoredMessage) -> bool:
    return bool(message.trace) and not message.withheld and len(message.text) <= _LONGEST_QUESTION


def _recent_questions(shard: Shard, question: StoredMessage) -> list[StoredMessage]:
    """Newest first. Only a message with a feeling has its moment stored, so some plain statements are among them."""
    recent = takewhile(lambda one: question.at - one.at <= _SPANS[-1], shard.view(Timeline).before(question.at))
    own = (one for one in islice(recent, _MOST_MESSAGES) if not one.is_assistant and one.id != question.id)
    return [question, *(one for one in own if one.moment in (None, Moment.TASK) and _is_readable(one))]


def _log_odds(ratios: Vector, rows: list[int]) -> float:
    """That a share of these questions is on the topic, against chance. Only those in `rows` can speak for it."""
    capped = np.minimum(ratios, 1)
    capped[rows] = ratios[rows]
    return float(np.log(1 - _SHARES + _SHARES * capped).sum(axis=1).max())
