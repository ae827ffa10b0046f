"""Turns lessons into the lower layers' states and each output's targets, and groups them by length."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from training.labels import Mark
from training.reader.lessons import LABELS, Lesson
from zhiji.models.encoder import Encoder, Halfway
from zhiji.reader.network.rows import Row, encode_question, question_in, rows_of
from zhiji.reader.network.spans import is_unspaced
from zhiji.reader.network.weights import ABSENT, CHOICES, MENTIONED, NAMED, TRIMS, WRITER

UNKNOWN = -100  # PyTorch's default for a target to ignore
MAX_TOKENS = 384
BATCH_TOKENS = 896
_SORTED_TOGETHER = 300
_KEPT_TEXTS = 40_000


@dataclass(frozen=True)
class Sample:
    rows: list[Row]
    message: list[int]  # the three choices, then each flag
    tokens: np.ndarray  # for each token: inside, begins, borrowed, lead, tail
    spans: np.ndarray  # for each mark: first token, last token, label, stance, whose, person

    @property
    def size(self) -> int:
        return sum(len(row.states) for row in self.rows)


class Sampler:
    """The lower layers are frozen, so their states come from the int8 encoder, as they do at run time."""

    def __init__(self, encoder: Encoder) -> None:
        self._lower = lru_cache(_KEPT_TEXTS)(lambda text: encoder.halfway(text, MAX_TOKENS, 1))
        self._question = lru_cache(_KEPT_TEXTS)(lambda question: encode_question(encoder, question, 1))

    def sample(self, lesson: Lesson) -> Sample:
        lower = self._lower(lesson.text)
        asked = question_in(lesson.reply, len(lower.starts))
        rows = rows_of(lesson.text, lower, self._question(asked) if asked else None, lesson.known)
        taught = lesson.taught - {"kinds"} if "answer" in lesson.tags and not asked else lesson.taught
        message = [getattr(LABELS, name).index(lesson.choice(name)) if name in taught else UNKNOWN for name in CHOICES]
        message += [UNKNOWN if raised is None else int(raised) for raised in map(lesson.flag, LABELS.flags)]
        return Sample(rows, message, *_token_targets(lesson, lower))

    def batches(self, lessons: list[Lesson], chance: random.Random) -> Iterator[list[Sample]]:
        for samples in self._ahead(lessons):
            batches: list[list[Sample]] = [[]]
            for sample in samples:
                if batches[-1] and sum(one.size for one in batches[-1]) + sample.size > BATCH_TOKENS:
                    batches.append([])
                batches[-1].append(sample)
            yield from chance.sample(batches, len(batches))

    def _ahead(self, lessons: list[Lesson]) -> Iterator[list[Sample]]:
        """Runs of samples, by size. A second core encodes the next run while the first trains."""

        def encoded(start: int) -> list[Sample]:
            return sorted(map(self.sample, lessons[start : start + _SORTED_TOGETHER]), key=lambda one: one.size)

        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(encoded, 0)
            for start in range(_SORTED_TOGETHER, len(lessons) + _SORTED_TOGETHER, _SORTED_TOGETHER):
                samples, waiting = waiting.result(), pool.submit(encoded, start)
                yield samples


def _token_targets(lesson: Lesson, lower: Halfway) -> tuple[np.ndarray, np.ndarray]:
    starts, ends = lower.starts, lower.ends
    tokens, spans = np.full((len(starts), 5), UNKNOWN), []
    inside, begins, borrowed, lead, tail = tokens.T
    if "voice" in lesson.taught:
        borrowed[:] = 0
        for start, end in lesson.borrowed:
            borrowed[bisect_right(ends, start) : bisect_left(starts, end)] = 1
    if "marks" in lesson.taught:
        inside[:] = 0
        for mark in lesson.marks:
            first, last = bisect_right(ends, mark.start), bisect_left(starts, mark.end) - 1
            if first > last:
                continue
            inside[first : last + 1], begins[first : last + 1], begins[first] = 1, 0, 1
            if is_unspaced(lesson.text[starts[first] : ends[first]]):
                lead[first] = np.clip(mark.start - starts[first], 0, TRIMS - 1)
            if is_unspaced(lesson.text[starts[last] : ends[last]]):
                tail[last] = np.clip(ends[last] - mark.end, 0, TRIMS - 1)
            spans.append((first, last, *_classes(mark)))
    return tokens, np.array(spans, np.int64).reshape(-1, 6)


def _classes(mark: Mark) -> tuple[int, int, int, int]:
    label = NAMED if mark.label == "name" and mark.is_mention else mark.label
    whose = UNKNOWN if mark.is_mention else {None: WRITER, 0: ABSENT}.get(mark.person, MENTIONED)
    return LABELS.spans.index(label), LABELS.stances.index(mark.stance), whose, mark.person or 0


def _rounded(tokens: torch.Tensor) -> torch.Tensor:
    """PyTorch compiles a bfloat16 kernel for each new shape, so there must be few."""
    return torch.cat([tokens, tokens.new_zeros(-len(tokens) % 32, *tokens.shape[1:])])


class Batch:
    """Tokens lie end to end. Only attention and pooling pad them, through `places` and `mask`."""

    def __init__(self, samples: list[Sample]) -> None:
        rows = [row for sample in samples for row in sample.rows]
        self.size = len(samples)
        self.states = _rounded(torch.from_numpy(np.concatenate([row.states for row in rows])))
        self.hints = _rounded(torch.from_numpy(np.concatenate([row.hints for row in rows])))
        self.messages = torch.tensor([number for number, sample in enumerate(samples) for _ in sample.rows])
        lengths = torch.tensor([len(row.states) for row in rows])[:, None]
        context = torch.tensor([row.context for row in rows])[:, None]
        steps = torch.arange(int(lengths.max()))
        self.mask = steps < lengths
        self.places = (lengths.cumsum(0) - lengths + steps) * self.mask
        self.unpadded = _rounded(self.mask.flatten().nonzero()[:, 0])
        self.unseen = torch.where(self.mask, 0, -torch.inf)[:, None, None]
        self.pooled = self.mask & (steps >= context)
        self.read = self.places[(steps > context) & (steps < lengths - 1)]
