"""What the mood heads see, built the same way when fitting and when reading."""

from collections.abc import Sequence

import numpy as np

from zhiji.models.encoder import Vector, unit
from zhiji.understand.mood_cues import Cue, Stance, Word
from zhiji.understand.passage import Passage
from zhiji.understand.text import Span

_WORDS = {word: row for row, word in enumerate(Word)}
_STANCES = {Stance.CLAIMED: 0, Stance.IMPLIED: 0, Stance.UNCLEAR: 1, Stance.DISTANT: 2, Stance.DENIED: 3}
_ANY, _LAST = 4, 5
_CUE_SCALE = 0.25


def features(passage: Passage, cues: Sequence[Cue]) -> Vector:
    """The text's vector, its tokens' peaks (so that one strong word survives a long text), and its cues by kind."""
    return _join(passage.encoding.vector, passage.encoding.tokens, cues)


def span_features(passage: Passage, span: Span, cues: Sequence[Cue]) -> Vector:
    tokens = passage.encoding.rows(*span)
    return _join(unit(tokens.sum(axis=0)), tokens, cues)


def _join(vector: Vector, tokens: Vector, cues: Sequence[Cue]) -> Vector:
    peaks = tokens.max(axis=0) if len(tokens) else vector
    return np.concatenate([vector, unit(peaks - peaks.mean()), _count(cues)])


def _count(cues: Sequence[Cue]) -> Vector:
    counts = np.zeros((len(_WORDS), _LAST + 1), dtype=np.float32)
    for cue in cues:
        row = counts[_WORDS[cue.word]]
        row[_STANCES[cue.stance]] += 1
        if cue.stance is not Stance.DENIED:
            row[_ANY] += 1
            row[_LAST] += cue.clause == cues[-1].clause
    return np.sqrt(np.minimum(counts, 4)).ravel() * np.float32(_CUE_SCALE)
