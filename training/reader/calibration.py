"""Fits a few numbers on held-out messages, so that 0.9 is right nine times in ten."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from training.reader.lessons import LABELS, Lesson
from training.reader.scoring import judge
from training.reader.shipping import uncalibrated
from zhiji.reader.network import Message, Network
from zhiji.reader.network.decoding import confidence, find_marks, sigmoid, softmax
from zhiji.reader.network.weights import CHOICES

_TINY = 1e-6


def calibrate(network: Network, lessons: list[Lesson], messages: list[Message]) -> dict[str, np.ndarray]:
    scores = [network.score(message) for message in messages]
    wholes, fitted = np.stack([one.message for one in scores]).astype(float), uncalibrated()
    for name in CHOICES:
        wanted = [getattr(LABELS, name).index(lesson.choice(name)) for lesson in lessons]
        columns = LABELS.message_columns[name]
        fitted["calibration.scale"][columns] = _temperature(wholes[:, columns], wanted)

    # Most flags are too rare to be fitted one by one.
    columns = LABELS.message_columns["flags"]
    raised = np.array([list(map(lesson.flag, LABELS.flags)) for lesson in lessons], float)
    known = ~np.isnan(raised)
    scale, shift = _fit(lambda x: _surprise(sigmoid(wholes[:, columns][known] * x[0] + x[1]), raised[known]), [1, 0])
    fitted["calibration.scale"][columns], fitted["calibration.shift"][columns] = scale, shift

    found = [find_marks(network.weights, message, one.tokens) for message, one in zip(messages, scores, strict=True)]
    right = np.array(
        [is_right for lesson, (marks, _) in zip(lessons, found, strict=True) for is_right in judge(lesson, marks)]
    )
    evidence, start = np.concatenate([evidence for _, evidence in found]).astype(float), fitted["calibration.marks"]
    # Every doubt must lower the confidence, even one that the held-out messages happen never to show.
    bounds = [(0.3, 4)] * (len(start) - 2) + [(None, None)] * 2
    fitted["calibration.marks"] = _fit(lambda x: _surprise(confidence(evidence, x), right), start, bounds)
    return fitted


def _temperature(scores: np.ndarray, wanted: list[int]) -> float:
    return _fit(lambda x: -np.log(softmax(scores * x[0])[np.arange(len(wanted)), wanted] + _TINY).sum(), [1])[0]


def _surprise(chances: np.ndarray, happened: np.ndarray) -> float:
    return -np.log(np.where(happened, chances, 1 - chances) + _TINY).sum()


def _fit(loss: Callable[[np.ndarray], float], start: list | np.ndarray, bounds: list | None = None) -> np.ndarray:
    return minimize(loss, np.array(start, float), method="L-BFGS-B", bounds=bounds).x
