"""Measures the network on held-out messages."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from training.labels import CONTROLS
from training.reader.batches import MAX_TOKENS
from training.reader.lessons import Lesson
from zhiji.models.encoder import Encoder
from zhiji.reader.network import Mark, Message, Prediction
from zhiji.reader.network.weights import CHOICES, HOLDING, LOOSE

_BINS = (0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.01)


def messages_of(encoder: Encoder, lessons: list[Lesson]) -> list[Message]:
    encodings = encoder.encode([lesson.text for lesson in lessons], MAX_TOKENS)
    return [Message(one.text, encoding, one.reply, one.known) for one, encoding in zip(lessons, encodings, strict=True)]


def judge(lesson: Lesson, marks: Sequence[Mark], least_overlap: float = 0.3) -> list[bool]:
    """A mark is right with the label, stance and owner of a labelled one that it overlaps: "tea" for "drink tea"."""
    people: dict[int, int] = {}  # the labelled number for each of the network's, by the first mention
    for mark in (mark for mark in marks if mark.is_mention):
        for true in (true for true in lesson.marks if true.is_mention and _overlap(mark, true) > 0):
            people.setdefault(mark.owner, true.person)
    return [
        any(
            _overlap(mark, true) >= least_overlap
            and (mark.label == true.label or {mark.label, true.label} <= set(LOOSE))
            and (mark.stance == true.stance or {mark.stance, true.stance} == set(HOLDING))
            and (people.get(mark.owner, -1) if mark.owner else mark.owner) == true.person
            for true in lesson.marks
        )
        for mark in marks
    ]


def _overlap(one: Mark, other: Mark) -> float:
    return (min(one.end, other.end) - max(one.start, other.start)) / (
        max(one.end, other.end) - min(one.start, other.start)
    )


def report(lessons: list[Lesson], predictions: list[Prediction]) -> None:
    counts: dict[str, Counter[str]] = {}

    def count(name: str, right: int, found: int, true: int) -> None:
        counts.setdefault(name, Counter()).update(right=right, found=found, true=true)

    for lesson, prediction in zip(lessons, predictions, strict=True):
        kept = np.array([mark.confidence >= 0.4 for mark in prediction.marks], bool)
        is_mention = np.array([mark.is_mention for mark in prediction.marks], bool)
        right, exact = (np.array(judge(lesson, prediction.marks, overlap), bool) & kept for overlap in (0.5, 1))
        count("spans", right.sum(), kept.sum(), len(lesson.marks))
        count("spans, exact", exact.sum(), kept.sum(), len(lesson.marks))
        count(f"spans, {lesson.language}", right.sum(), kept.sum(), len(lesson.marks))
        count(
            "mentions", (right & is_mention).sum(), (kept & is_mention).sum(), sum(m.is_mention for m in lesson.marks)
        )
        found, true = ({at for span in one.borrowed for at in range(*span)} for one in (prediction, lesson))
        count("borrowed characters", len(found & true), len(found), len(true))
        for flag, chance in prediction.flags.items():
            if (wanted := lesson.flag(flag)) is not None:
                count("controls" if flag in CONTROLS else flag, chance >= 0.5 and wanted, chance >= 0.5, wanted)
    for name, one in sorted(counts.items()):
        right, found, true = one["right"], max(one["found"], 1), max(one["true"], 1)
        score = 2 * right / (found + true)
        print(f"{name:20} precision {right / found:.3f} recall {right / true:.3f} F1 {score:.3f} of {true}")
    for name in CHOICES:
        pairs = zip(lessons, (getattr(prediction, name) for prediction in predictions), strict=True)
        print(
            f"{name:20} accuracy {np.mean([max(one, key=one.get) == lesson.choice(name) for lesson, one in pairs]):.3f}"
        )


def report_reliability(lessons: list[Lesson], predictions: list[Prediction]) -> None:
    tables: dict[str, list[tuple[float, bool]]] = {"marks": [], "flags": [], "choices": []}
    for lesson, one in zip(lessons, predictions, strict=True):
        tables["marks"] += zip((mark.confidence for mark in one.marks), judge(lesson, one.marks), strict=True)
        tables["flags"] += [
            (chance, known) for flag, chance in one.flags.items() if (known := lesson.flag(flag)) is not None
        ]
        for name in CHOICES:
            tables["choices"] += [(chance, tag == lesson.choice(name)) for tag, chance in getattr(one, name).items()]
    for name, pairs in tables.items():
        chances, right = np.array(pairs).T
        bins = np.digitize(chances, _BINS)
        cells = (
            f"{chances[bins == at].mean():.2f}: {right[bins == at].mean():.2f} ({(bins == at).sum()})"
            for at in np.unique(bins)
        )
        print(f"{name}, stated: right (count) |", " | ".join(cells))
