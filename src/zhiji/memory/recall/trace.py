"""What the index needs of a text, small enough to store with it."""

from datetime import date

import msgspec
import numpy as np

from zhiji.memory.recall.terms import terms_of
from zhiji.resources import Resources
from zhiji.understand.passage import Passage
from zhiji.understand.text import Span, fold


class Trace(msgspec.Struct, frozen=True, array_like=True, gc=False):
    vector: bytes
    terms: bytes


def trace_of(resources: Resources, passage: Passage, day: date, *, span: Span | None = None, label: str = "") -> Trace:
    """`day` is when it was said. `span` narrows it to a quote; the words of `label` count as its own."""
    start, end = span or (0, len(passage.folded))
    pooled = passage.encoding.pool(start, end) if span else None
    vector = passage.encoding.vector if pooled is None else pooled
    terms = terms_of(resources, f"{passage.folded[start:end]} {fold(label)}")
    scaled = np.rint(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8)
    return Trace(scaled.tobytes(), np.array(terms, "<u4").tobytes())
