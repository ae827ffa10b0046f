"""The broad topic of a fact, such as health or work."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zhiji.models.encoder import Encoder, Vector
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.spelling import Span

OTHER = "other"
_LEAST_LIKENESS = 0.1
_LEAST_FOR_A_MESSAGE = 0.17  # Unlike facts, most messages are on none of the topics.


@dataclass(frozen=True)
class _File:
    implied: dict[str, list[str]]
    described: dict[str, str]


class FactTopics:
    def __init__(self, resources: Resources, encoder: Encoder) -> None:
        file = resources.load("fact_topics.toml", _File)
        self._implied = {attribute: topic for topic, names in file.implied.items() for attribute in names}
        self._described, self._encoder = file.described, encoder

    def topic_of(self, attribute: str, passage: Passage, quote: Span) -> str:
        if attribute in self._implied or (vector := passage.encoding.pool(*quote)) is None:
            return self._implied.get(attribute, OTHER)
        return self._nearest(vector, _LEAST_LIKENESS)

    def of_message(self, passage: Passage) -> str:
        return self._nearest(passage.encoding.vector, _LEAST_FOR_A_MESSAGE)

    def _nearest(self, vector: Vector, least: float) -> str:
        likeness = self._directions @ vector
        return list(self._described)[likeness.argmax()] if likeness.max() >= least else OTHER

    @cached_property
    def _directions(self) -> Vector:
        """Without what the descriptions have in common."""
        vectors = np.array([encoding.vector for encoding in self._encoder.encode(list(self._described.values()))])
        return np.asarray(vectors - vectors.mean(axis=0))
