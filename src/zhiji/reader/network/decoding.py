"""From the network's scores to a prediction."""

from typing import NamedTuple

import numpy as np

from zhiji.models.encoder import Vector
from zhiji.reader.network.owners import find_owners, placings
from zhiji.reader.network.results import Mark, Message, Prediction
from zhiji.reader.network.spans import Places, borrowed_stretches, is_unspaced, runs, tidy
from zhiji.reader.network.weights import CHOICES, HOLDING, LOOSE, NAMED, Weights

EVIDENCE = ("inside", "edges", "label", "stance", "owner", "own voice", "is mention", "constant")
_LEAST_INSIDE = -0.8  # below even odds, so that the caller's threshold on confidence decides
_LEAST_BEGINS = 0.6  # above even odds: two halves of one value are worse than two values in one
_SUREST = 0.999


class Scores(NamedTuple):
    message: Vector
    tokens: Vector


def sigmoid(scores: Vector) -> Vector:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * scores))


def softmax(scores: Vector) -> Vector:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def decode(weights: Weights, message: Message, scores: Scores) -> Prediction:
    labels, encoding = weights.labels, message.encoding
    scaled = scores.message * weights.tensors["calibration.scale"] + weights.tensors["calibration.shift"]
    chances = {}
    for name, columns in labels.message_columns.items():
        row = softmax(scaled[columns]) if name in CHOICES else sigmoid(scaled[columns])
        chances[name] = dict(zip(getattr(labels, name), row.tolist(), strict=True))
    voice = scores.tokens[:, labels.token_columns["borrowed"].start]
    borrowed = borrowed_stretches(message.text, encoding.starts, encoding.ends, voice)
    marks, _ = find_marks(weights, message, scores.tokens)
    return Prediction(**chances, borrowed=borrowed, marks=marks)


def find_marks(weights: Weights, message: Message, tokens: Vector) -> tuple[list[Mark], Vector]:
    """The marks, and for each the `EVIDENCE` from which its confidence comes."""
    labels, columns = weights.labels, weights.labels.token_columns
    inside = tokens[:, columns["inside"].start]
    firsts, lasts, spans = _find_spans(message, tokens, columns)
    if not spans:
        return [], np.zeros((0, len(EVIDENCE)), np.float32)
    sums = np.add.reduceat(np.vstack([tokens, tokens[:1]]), np.column_stack([firsts, lasts + 1]).ravel())[::2]
    means = np.asarray(sums / (lasts + 1 - firsts)[:, None], np.float32)
    label, stance, whose = (softmax(means[:, columns[name]]) for name in ("label", "stance", "whose"))
    stances = [labels.stances[best] for best in stance.argmax(axis=1).tolist()]
    is_mention = label.argmax(axis=1) < len(labels.mentions)
    links = means[:, columns["query"]] @ means[:, columns["key"]].T
    if is_mention.any():
        links += weights.tensors["placings"][placings(firsts, lasts, is_mention)]
    owners, owned = zip(*find_owners(links, whose, is_mention), strict=True)

    outside = np.concatenate([[-10], np.where(inside > _LEAST_INSIDE, -10, inside), [-10]])
    edges = np.minimum(np.minimum(inside[firsts], inside[lasts]), -np.maximum(outside[firsts], outside[lasts + 2]))
    holding = stance[:, [labels.stances.index(one) for one in HOLDING]].sum(axis=1)
    stood = np.where([one in HOLDING for one in stances], holding, stance.max(axis=1))
    loose = [labels.spans.index(one) for one in LOOSE]
    named = np.where(np.isin(label.argmax(axis=1), loose), label[:, loose].sum(axis=1), label.max(axis=1))
    found, voice = means[:, columns["inside"].start], -means[:, columns["borrowed"].start]
    sure = sigmoid(np.array([found, edges, voice]))
    chances = np.array([sure[0], sure[1], named, stood, owned, sure[2]])
    chances = np.clip(chances, 1 - _SUREST, _SUREST)
    # Doubts add up, so each counts by how much probability it takes away.
    evidence = np.vstack([np.log(chances), is_mention, np.ones(len(spans))]).T.astype(np.float32)
    confidences = confidence(evidence, weights.tensors["calibration.marks"]).tolist()

    names = ["name" if (name := labels.spans[best]) == NAMED else name for best in label.argmax(axis=1).tolist()]
    fields = zip(spans, names, stances, owners, is_mention.tolist(), confidences, strict=True)
    return [Mark(*span, *rest) for span, *rest in fields], evidence


def confidence(evidence: Vector, fitted: Vector) -> Vector:
    """A weighted product of the probabilities, stretched on the scale of odds."""
    product = np.exp(evidence[:, :-2] @ fitted[:-3])
    return sigmoid(np.log(product / (1 - product + 1e-6) + 1e-9) * fitted[-3] + evidence[:, -2:] @ fitted[-2:])


def _find_spans(
    message: Message, tokens: Vector, columns: dict[str, slice]
) -> tuple[Places, Places, list[tuple[int, int]]]:
    """The first and last token of each span, and its characters."""
    text, starts, ends = message.text, message.encoding.starts, message.encoding.ends
    inside, begins = (
        tokens[:, columns["inside"].start] > _LEAST_INSIDE,
        tokens[:, columns["begins"].start] > _LEAST_BEGINS,
    )
    found: list[tuple[int, int, int, int]] = []
    for first, last in zip(*(side.tolist() for side in runs(inside, begins)), strict=True):
        start, end = starts[first], ends[last]
        # A Chinese token often holds a character of the next word: 我对, 了一.
        if is_unspaced(text[start : ends[first]]):
            start += int(tokens[first, columns["lead"]][: ends[first] - start].argmax())
        if is_unspaced(text[starts[last] : end]):
            end -= int(tokens[last, columns["tail"]][: end - max(start, starts[last])].argmax())
        start, end = tidy(text, start, end)
        if start < end and found and start < found[-1][3]:  # two pieces of one word
            found[-1] = found[-1][0], last, found[-1][2], max(end, found[-1][3])
        elif start < end:
            found.append((first, last, start, end))
    table = np.array(found, np.intp).reshape(-1, 4)
    return table[:, 0], table[:, 1], [(start, end) for _, _, start, end in found]
