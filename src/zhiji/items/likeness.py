"""Ranks items by meaning and by shared words."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from zhiji.recall.indexer import Indexer
from zhiji.recall.terms import terms_of
from zhiji.recall.trace import TERM, quantise
from zhiji.resources import Resources
from zhiji.storage.items import Meaning, strings_in, unpacked
from zhiji.storage.records import StoredItem
from zhiji.text.inputs import MAX_FIELD_CHARACTERS

# Gives the texts at a path, such as "notes[*].text", in a value.
PathReader = Callable[[Any, str], list[str]]

_WEIGHT_OF_WORDS = 0.25
_MOST_TEXTS = 100


def meanings(resources: Resources, indexer: Indexer, texts: Sequence[str]) -> tuple[Meaning, ...]:
    passages = indexer.read([text[:MAX_FIELD_CHARACTERS] for text in texts[:_MOST_TEXTS]]) if texts else []
    return tuple(
        (
            quantise(passage.encoding.vector).tobytes(),
            np.array(sorted({term[0] for term in terms_of(resources, passage.folded)}), TERM).tobytes(),
        )
        for passage in passages
    )


def trace_item(resources: Resources, indexer: Indexer, item: StoredItem, read_path: PathReader) -> tuple[Meaning, ...]:
    if item.index is None:  # The encoder reads sentences better than JSON.
        return meanings(resources, indexer, ["\n".join(strings_in(item.value)) or str(item.value)])
    return meanings(resources, indexer, [text for path in item.index for text in read_path(unpacked(item.value), path)])


def score(query: Meaning, trace: Sequence[Meaning]) -> float | None:
    """Of the item's best text, up to 1. None when nothing of it is indexed."""
    return max((_likeness(query, meaning) for meaning in trace), default=None)


def _likeness(query: Meaning, text: Meaning) -> float:
    one, other = (np.frombuffer(vector, np.int8).astype(np.float32) for vector, _ in (query, text))
    cosine = float(one @ other) / max(float(one @ one * (other @ other)) ** 0.5, 1)
    asked = set(memoryview(query[1]).cast("I"))
    shared = len(asked.intersection(memoryview(text[1]).cast("I"))) / max(len(asked), 1)
    return (1 - _WEIGHT_OF_WORDS) * cosine + _WEIGHT_OF_WORDS * shared
