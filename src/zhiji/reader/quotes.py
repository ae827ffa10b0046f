"""Clauses, the stretches that are the person's own voice, and the quote that supports a value."""

import re
from collections.abc import Sequence

from zhiji.text.spelling import HAN, Span

_BREAK = re.compile(rf"[;。!?\n~…()]|[,:](?!\d)|\.(?!\w)|\.(?=[{HAN}])| [-—–]+ |(?<=[{HAN}]) +(?=[{HAN}])")
# Fences, quoted lines and an echoed brief are known by their shape.
_MARKED_OFF = re.compile(r"```(?s:.*?)(?:```|\Z)|<zhiji-brief\b(?s:.*?)(?:</zhiji-brief>|\Z)|^>.*", re.MULTILINE)
_REACH = 60  # characters on either side of a value


def clauses(folded: str) -> list[Span]:
    edges = [0, *(edge for found in _BREAK.finditer(folded) for edge in found.span()), len(folded)]
    spans = (_trimmed(folded, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [span for span in spans if any(map(str.isalnum, folded[span.start : span.end]))]


def own_stretches(folded: str, borrowed: Sequence[tuple[int, int]]) -> list[Span]:
    own, position = [], 0
    for start, end in sorted([*borrowed, *(found.span() for found in _MARKED_OFF.finditer(folded))]):
        own.append(Span(position, start))
        position = max(position, end)
    return [span for span in [*own, Span(position, len(folded))] if span.start < span.end]


def is_within(spans: Sequence[Span], start: int, end: int) -> bool:
    return any(span.start <= start and end <= span.end for span in spans)


def clause_around(parts: Sequence[Span], value: Span) -> Span:
    touched = [part for part in parts if part.start < value.end and value.start < part.end]
    return Span(min(span.start for span in (value, *touched)), max(span.end for span in (value, *touched)))


def quote_around(folded: str, clause: Span, value: Span, others: Sequence[Span], joiners: Sequence[str]) -> Span:
    """It holds no other value, so that one fact can be hidden, ended or forgotten without the next."""
    start = max([clause.start, *(other.end for other in others if other.end <= value.start)])
    end = value.end if any(value.end <= other.start < clause.end for other in others) else clause.end
    if value.start - start > _REACH:
        start = folded.find(" ", value.start - _REACH, value.start) + 1 or value.start - _REACH
    if end - value.end > _REACH:
        end = space if (space := folded.rfind(" ", value.end, value.end + _REACH)) > 0 else value.end + _REACH
    start, end = _trimmed(folded, start, end)
    for joiner in joiners:
        if folded.startswith(joiner + " " * joiner.isascii(), start, value.start):
            start += len(joiner)
    return _trimmed(folded, start, end)


def _trimmed(folded: str, start: int, end: int) -> Span:
    stretch = folded[start:end]
    return Span(end - len(stretch.lstrip()), start + len(stretch.rstrip()))
