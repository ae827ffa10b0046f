"""Whether a clause says something lasting about its speaker, what kind of thing that is, and its topic."""

from dataclasses import dataclass

from zhiji.models.encoder import Vector
from zhiji.records import Kind
from zhiji.resources import Resources
from zhiji.understand.head import load_head
from zhiji.understand.passage import Passage
from zhiji.understand.text import Span

# From here up, precision is at least 0.97 in each language. `python -m training.lasting` measures it.
THRESHOLD = 0.8
PASSING = "none"
OTHER_TOPIC = "other"

_EDGES = " \n\t,.!;:。、~"


@dataclass(frozen=True, slots=True)
class Lasting:
    """`kind` is the likeliest one, supposing that the clause does last."""

    probability: float
    kind: Kind
    topic: str


def clause_features(passage: Passage, span: Span) -> tuple[Vector, str] | None:
    """What the heads see, in training and in use; None where nothing was encoded."""
    text = passage.folded[span.start : span.end].rstrip(_EDGES)
    vector = passage.encoding.pool(span.start, span.start + len(text)) if text else None
    return None if vector is None else (vector, text)


class LastingReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage, span: Span) -> Lasting:
        features = clause_features(passage, span)
        if features is None:
            return Lasting(0.0, Kind.IDENTITY, OTHER_TOPIC)
        probability = 1 - load_head(self._resources, "lasting").predict(*features)[PASSING]
        return Lasting(probability, Kind(self._likeliest("lasting_kind", features)), self._likeliest("topic", features))

    def topic(self, passage: Passage, span: Span) -> str:
        """Of any stretch of text, lasting or not."""
        features = clause_features(passage, span)
        return self._likeliest("topic", features) if features else OTHER_TOPIC

    def _likeliest(self, head: str, features: tuple[Vector, str]) -> str:
        probabilities = load_head(self._resources, head).predict(*features)
        return max(probabilities, key=probabilities.__getitem__)
