"""Traces by key, laid out so that a query is compared with all of them at once."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numkong
import numpy as np
from numpy.typing import NDArray

from zhiji.errors import EncoderError
from zhiji.models.encoder import Vector
from zhiji.recall.postings import Postings, Rows
from zhiji.recall.trace import TERM, quantise, signs
from zhiji.storage.records import Trace

S = TypeVar("S", bound=np.generic)

_BYTES_PER_KEY = 150
_MIN_ROOM = 16
# A short history says little about what is usual in it, so it counts as this much longer.
_UNSEEN_ROWS = 20
_SAMPLE_PER_WANTED = 100
_LENGTH_EFFECT = 0.2
_UNSEEN_TERM = 0.5  # A term that no text holds can match only loosely.


def with_room(array: NDArray[S], size: int) -> NDArray[S]:
    """The array, or a longer copy, with at least `size` entries."""
    if size <= len(array):
        return array
    longer = np.zeros((size + size // 4 + _MIN_ROOM, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def _pairwise(left: NDArray[Any], right: NDArray[Any], metric: Any, dtype: Any) -> Vector:
    """numkong multiplies int8 and counts bits on one core, where BLAS would need floats and the encoder's cores."""
    result = np.empty((len(left), len(right)), np.float32)
    numkong.cdist(left, right, metric, dtype=dtype, out=result)
    return result


class TraceIndex:
    """Each trace has a row. A removed trace leaves its row empty until most rows are, when all are renumbered."""

    def __init__(self, traces: Iterable[tuple[str, Trace]] = ()) -> None:
        self._build(dict(traces))

    def _build(self, traces: dict[str, Trace]) -> None:
        self.keys = list(traces)
        self.rows = {key: row for row, key in enumerate(traces)}
        self._traces = dict(enumerate(traces.values()))
        vectors = [trace.vector for trace in traces.values()]
        self._dimensions = len(vectors[0]) if vectors else 0
        for size in set(map(len, vectors)):
            self.check_dimensions(size)
        self._vectors = np.frombuffer(bytearray().join(vectors), np.int8).reshape(len(vectors), self._dimensions)
        squares = np.einsum("ij,ij->i", self._vectors, self._vectors, dtype=np.float32)
        self._scales: Vector = 1 / np.sqrt(np.maximum(squares, 1))  # Zero marks an empty row.
        self._sum: Vector = np.einsum("ij,i->j", self._vectors, self._scales)
        terms = [trace.terms for trace in traces.values()]
        self._lengths = np.fromiter(map(len, terms), np.float32)
        self._subjects = np.fromiter((trace.subjects for trace in traces.values()), np.uint64)
        self._total_length = sum(map(len, terms))
        self._postings = Postings(terms)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + self._postings.nbytes + len(self.keys) * _BYTES_PER_KEY

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self._scales[: len(self.keys)] > 0

    @property
    def centre(self) -> Vector:
        """What the texts have in common, which tells none of them apart."""
        return self._sum / np.float32(len(self) + _UNSEEN_ROWS)

    @property
    def subjects(self) -> NDArray[np.uint64]:
        return self._subjects[: len(self.keys)]

    def trace(self, row: int) -> Trace:
        return self._traces[row]

    def add(self, key: str, trace: Trace) -> None:
        """Replaces any trace with the same key."""
        self.remove(key)
        if not self.rows:
            self._build({key: trace})
            return
        self.check_dimensions(len(trace.vector))
        row = self.rows[key] = len(self.keys)
        self.keys.append(key)
        self._traces[row] = trace
        self._vectors, self._subjects = with_room(self._vectors, row + 1), with_room(self._subjects, row + 1)
        self._scales, self._lengths = with_room(self._scales, row + 1), with_room(self._lengths, row + 1)
        self._vectors[row] = np.frombuffer(trace.vector, np.int8)
        vector = self._vectors[row].astype(np.float32)
        self._scales[row] = max(vector @ vector, 1) ** -0.5
        self._sum += vector * self._scales[row]
        self._lengths[row], self._subjects[row] = len(trace.terms), trace.subjects
        self._total_length += len(trace.terms)
        self._postings.add(row, trace.terms)

    def remove(self, key: str) -> None:
        if (row := self.rows.pop(key, None)) is None:
            return
        self._total_length -= len(self._traces.pop(row).terms)
        self._sum -= self._vectors[row] * self._scales[row]
        self._vectors[row] = self._scales[row] = 0
        if len(self.keys) > 2 * len(self):
            self._build({key: self._traces[row] for key, row in self.rows.items()})

    def vectors(self, rows: Rows) -> Vector:
        return self._vectors[rows] * self._scales[rows, None]

    def cosines(self, vector: Vector) -> Vector:
        """With every row."""
        size, rounded = len(self.keys), quantise(vector)
        scale = np.float32(1 / max(float(np.linalg.norm(rounded)), 1))
        cosines: Vector = _pairwise(rounded[None], self._vectors[:size], "dot", "int8")[0] * self._scales[:size] * scale
        return cosines

    def word_likeness(self, words: Vector, rows: Rows) -> Vector:
        """For each word and row, from 0 to 1: how alike the row's nearest word is."""
        asked = signs(words)
        held = [self._traces[row].words for row in rows.tolist()]
        sizes = np.fromiter(map(len, held), np.intp) // asked.shape[1]
        every = np.frombuffer(b"".join(held), np.uint8).reshape(-1, asked.shape[1])
        distances = np.minimum.reduceat(_pairwise(asked, every, "hamming", "uint1"), sizes.cumsum() - sizes, axis=1)
        likeness: Vector = np.maximum(1 - distances * np.float32(2 / self._dimensions), 0) ** 2
        return likeness

    def occurrences(self, terms: NDArray[np.uint32]) -> tuple[Rows, Rows, Vector]:
        """Which term and which row each occurrence is, and the rarity of each term, from 0 to 1."""
        which, rows = self._postings.find(terms)
        if len(self) < len(self.keys):
            filled = self._scales[rows] > 0
            which, rows = which[filled], rows[filled]
        size = len(self) + _UNSEEN_ROWS
        counts = np.bincount(which, minlength=len(terms))
        rarity = np.where(counts, np.log(size / (counts + 1)) / np.log(size), _UNSEEN_TERM)
        return which, rows, rarity.astype(np.float32)

    def overlap(self, rows: Rows, weights: Vector) -> Vector:
        """Sums the weights of occurrences by row. As in BM25, a term counts for less in a longer text."""
        size = len(self.keys)
        usual = max(self._total_length / len(self), TERM.itemsize)
        damping = self._lengths[:size] * np.float32(_LENGTH_EFFECT / usual) + np.float32(1 - _LENGTH_EFFECT)
        return np.divide(np.bincount(rows, weights, size), damping, dtype=np.float32)

    def check_dimensions(self, dimensions: int) -> None:
        if dimensions != self._dimensions:
            raise EncoderError(
                f"These memories were embedded with {self._dimensions} dimensions, but the recall encoder gives "
                f"{dimensions}. Re-embed them, or go back to the encoder that they were stored with."
            )


def best(scores: Vector, count: int) -> Rows:
    """The rows with the highest finite scores, best first."""
    # A sample gives a floor that few rows pass, which spares partitioning them all.
    sample = scores[:: max(len(scores) // (count * _SAMPLE_PER_WANTED), 1)]
    floor = np.sort(sample)[-count] if count <= len(sample) else -np.inf
    rows = np.flatnonzero(scores >= floor if floor > -np.inf else scores > floor)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
