"""Which rows hold which term."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from zhiji.recall.trace import TERM

Rows = NDArray[np.intp]

_MIN_RECENT = 20_000
_BYTES_PER_RECENT = 60


class Postings:
    """Sorted arrays, which are quick to build and small, and a dictionary of what was added since."""

    def __init__(self, terms_by_row: Sequence[bytes]) -> None:
        sizes = np.fromiter(map(len, terms_by_row), np.intp) // TERM.itemsize
        self._sort(np.frombuffer(b"".join(terms_by_row), TERM), np.repeat(np.arange(len(sizes)), sizes))

    @property
    def nbytes(self) -> int:
        return int(self._terms.nbytes + self._rows.nbytes) + self._recent_count * _BYTES_PER_RECENT

    def add(self, row: int, terms: bytes) -> None:
        for term in np.frombuffer(terms, TERM).tolist():
            self._recent[term].append(row)
        self._recent_count += len(terms) // TERM.itemsize
        if self._recent_count > max(_MIN_RECENT, len(self._terms) // 8):
            self._merge()

    def find(self, terms: NDArray[np.uint32]) -> tuple[Rows, Rows]:
        """Every occurrence of the terms: which of them it is, and its row."""
        starts, ends = self._terms.searchsorted(terms), self._terms.searchsorted(terms, "right")
        found = [self._rows[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        recent = [self._recent.get(term, ()) for term in terms.tolist()]
        rows = np.concatenate([*found, np.fromiter(chain.from_iterable(recent), np.intp)])
        sizes = np.fromiter(map(len, [*found, *recent]), np.intp)
        return np.repeat(np.arange(len(sizes)) % max(len(terms), 1), sizes), rows

    def _merge(self) -> None:
        terms = np.repeat(np.fromiter(self._recent, TERM), [len(rows) for rows in self._recent.values()])
        rows = np.fromiter(chain.from_iterable(self._recent.values()), np.intp)
        self._sort(np.concatenate([self._terms, terms]), np.concatenate([self._rows, rows]))

    def _sort(self, terms: NDArray[np.uint32], rows: Rows) -> None:
        # Sorting each pair as one number is several times faster than argsort.
        pairs = np.sort(terms.astype(np.uint64) << 32 | rows.astype(np.uint64))
        self._terms = (pairs >> 32).astype(TERM)
        self._rows = pairs.astype(np.int32)
        self._recent: defaultdict[int, list[int]] = defaultdict(list)
        self._recent_count = 0
