"""From each token's scores to stretches of characters."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhiji.models.encoder import Vector

Places = NDArray[np.intp]

_UNSPACED = "\u2e80"  # scripts from here on put no space between words
_KEPT = "#%"  # "c#", "5%"
_PAIRS = {")": "(", "》": "《", "」": "「", "]": "["}
_SMOOTHING = np.array([1, 2, 3, 2, 1], np.float32)


def runs(inside: NDArray[np.bool_], begins: NDArray[np.bool_] | None = None) -> tuple[Places, Places]:
    """The first and last token of each run. `begins` parts runs that touch."""
    joined = np.zeros(len(inside) + 1, bool)
    joined[1:-1] = inside[1:] & inside[:-1]
    if begins is not None:
        joined[:-1] &= ~begins
    return np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:])


def borrowed_stretches(text: str, starts: Sequence[int], ends: Sequence[int], scores: Vector) -> list[tuple[int, int]]:
    if not (scores > 0).any():
        return []
    # A voice does not change for one token.
    firsts, lasts = runs(np.convolve(np.clip(scores, -3, 3), _SMOOTHING)[2:-2] > 0)
    stretches = [whole_words(text, starts[first], ends[last]) for first, last in zip(firsts, lasts, strict=True)]
    return [(start, end) for start, end in stretches if start < end]


def is_unspaced(token: str) -> bool:
    return max(token, default="") >= _UNSPACED


def continues_word(text: str, at: int) -> bool:
    """Letters and digits part, as in "34f"."""
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and not is_unspaced(pair) and (pair.isalpha() or pair.isdigit())


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    while start < end and continues_word(text, start):
        start -= 1
    while start < end and continues_word(text, end):
        end += 1
    return start, end


def tidy(text: str, start: int, end: int) -> tuple[int, int]:
    """Whole words, with no punctuation at either end but a bracket whose other half is further in."""
    while start < end and _is_stray(text[start]):
        start += 1
    while start < end and _is_stray(text[end - 1]) and _PAIRS.get(text[end - 1], "\0") not in text[start:end]:
        end -= 1
    return whole_words(text, start, end)


def _is_stray(character: str) -> bool:
    return unicodedata.category(character)[0] in "PZC" and character not in _KEPT
