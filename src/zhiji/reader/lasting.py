"""Whether a clause says something lasting about its speaker, what kind of thing that is, and its topic."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from zhiji.models.encoder import Vector, unit
from zhiji.reader.head import load_head
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.patterns import compiled
from zhiji.text.spelling import Span
from zhiji.types import Kind

# From here up, cross-validated precision is at least 0.97 in each language: `python -m training.lasting`.
THRESHOLD = 0.95
PASSING = "none"
OTHER_TOPIC = "other"

_EDGES = " \n\t,.!;:。、~"
_LONGEST_CLAUSE = 400


@dataclass(frozen=True, slots=True)
class Lasting:
    """`kind` is the likeliest one, supposing that the clause does last."""

    probability: float
    kind: Kind
    topic: str


@cache
def _word_classes(resources: Resources) -> dict[str, str]:
    classes = resources.load("heads/lasting.toml", dict[str, dict[str, str]])
    return {name: "|".join(patterns.values()) for name, patterns in classes.items()}


def clause_features(resources: Resources, passage: Passage, span: Span) -> tuple[Vector, str] | None:
    """What the lasting head sees, in training and in use; None where nothing was encoded."""
    text = passage.folded[span.start : min(span.end, span.start + _LONGEST_CLAUSE)].rstrip(_EDGES)
    rows = passage.encoding.rows(span.start, span.start + len(text))
    if not text or not len(rows):
        return None
    clause = unit(rows.sum(axis=0))
    # Every token takes on the meaning of its whole message, so what is the clause's own shows in differences.
    opening, contrast = unit(rows[:2].sum(axis=0)) - clause, clause - passage.encoding.vector
    found = {name: bool(compiled(pattern).search(text)) for name, pattern in _word_classes(resources).items()}
    classes = np.array(list(found.values())) / 2
    parts = clause, 2 * opening, 2 * contrast, classes, classes * found.get("speaker_first", False)
    return np.concatenate(parts, dtype=np.float32), text


class LastingReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage, span: Span) -> Lasting:
        features = clause_features(self._resources, passage, span)
        if features is None:
            return Lasting(0.0, Kind.IDENTITY, OTHER_TOPIC)
        kinds = load_head(self._resources, "lasting").predict(*features)
        probability = 1 - kinds.pop(PASSING)
        return Lasting(probability, Kind(max(kinds, key=kinds.__getitem__)), self.topic(passage, span))

    def topic(self, passage: Passage, span: Span) -> str:
        """Of any stretch of text, lasting or not."""
        vector = passage.encoding.pool(*span)
        if vector is None:
            return OTHER_TOPIC
        topics = load_head(self._resources, "topic").predict(vector, passage.folded[span.start : span.end])
        return max(topics, key=topics.__getitem__)
