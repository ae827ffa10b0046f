"""The everyday subjects that a text touches, as the bits of one number."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from zhiji.errors import InvalidInputError
from zhiji.models.encoder import Vector
from zhiji.recall.terms import terms_of
from zhiji.resources import Resources
from zhiji.text.spelling import fold

_MAX_SUBJECTS = 64


@cache
def _files(resources: Resources) -> tuple[list[dict[str, str]], list[str]]:
    files = list(resources.load_all("recall/subjects", dict[str, str]).values())
    return files, list(dict.fromkeys(name for file in files for name in file))


def subjects_named(resources: Resources, wanted: Collection[str]) -> int:
    return sum(1 << bit for bit, name in enumerate(_files(resources)[1]) if name in wanted)


@cache
def _subjects_by_term(resources: Resources) -> dict[int, int]:
    files, names = _files(resources)
    if len(names) > _MAX_SUBJECTS:
        raise InvalidInputError(f"recall/subjects has {len(names)} subjects, and the most is {_MAX_SUBJECTS}.")
    by_term: dict[int, int] = {}
    for name, words in (entry for file in files for entry in file.items()):
        for word in fold(words).split():
            for term, start, end in terms_of(resources, word):
                if end - start == len(word):
                    by_term[term] = by_term.get(term, 0) | 1 << names.index(name)
    return by_term


def subjects_of(resources: Resources, terms: Iterable[int]) -> int:
    by_term, subjects = _subjects_by_term(resources), 0
    for term in by_term.keys() & terms:
        subjects |= by_term[term]
    return subjects


def shared_subjects(asked: int, held: NDArray[np.uint64]) -> Vector:
    """From 0 to 1. A text that touches many subjects is less about each."""
    shared = np.bitwise_count(held & np.uint64(asked))
    spread = np.maximum(np.bitwise_count(held), 1) * np.float32(max(asked.bit_count(), 1))
    share: Vector = np.divide(shared, np.sqrt(spread), dtype=np.float32)
    return share
