"""What the mood heads see, built the same way when fitting and when reading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from zhiji.models.encoder import Encoding, Vector, unit
from zhiji.reader.mood.cues import Cue, Stance, Word, load_lexicon
from zhiji.reader.passage import Passage
from zhiji.reader.voice import own_words
from zhiji.resources import Resources
from zhiji.text.spelling import Span

_WORDS = {word: row for row, word in enumerate(Word)}
_STANCES = {stance: column for column, stance in enumerate(Stance)}
_OWN, _ANY, _LAST = range(len(Stance), len(Stance) + 3)
BAD = {Word.SADNESS, Word.ANGER, Word.FEAR, Word.STRESSED, Word.TIRED}
BAD_NEWS = {Word.LOSS, Word.SETBACK}
_LONGEST_ASIDE = 20  # characters
_CUE_SCALE = np.float32(0.25)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`passage` has whatever is quoted, pasted or acted blanked out."""

    passage: Passage
    cues: list[Cue]
    vector: Vector


def gather(resources: Resources, passage: Passage) -> Evidence:
    own = _own_part(resources, passage)
    cues = load_lexicon(resources).cues(own.folded)
    return Evidence(own, cues, _join(own.encoding.vector, own.encoding.tokens, cues))


def span_features(passage: Passage, span: Span, cues: Sequence[Cue]) -> Vector:
    tokens = passage.encoding.rows(*span)
    return _join(unit(tokens.sum(axis=0)), tokens, cues)


def _own_part(resources: Resources, passage: Passage) -> Passage:
    own = own_words(resources, passage)
    # In "So tired. Summarise this", the few words before the request are an aside and not its material.
    aside = own[0].start if own and own[0].start <= _LONGEST_ASIDE and passage.folded[0].isalpha() else 0
    spans = [Span(0, 0), Span(0, aside), *own, Span(len(passage.text), len(passage.text))]
    borrowed = (passage.folded[before.end : after.start] for before, after in pairwise(spans))
    # Quotation marks around a whole message come from the file that it was saved in.
    wrapped = passage.folded.startswith('"') and passage.folded.rstrip().endswith('"')
    if wrapped or not any(character.isalnum() for text in borrowed for character in text):
        return passage
    folded = "".join(
        "\n" * (start - before.end) + passage.folded[start:end] for before, (start, end) in pairwise(spans)
    )
    encoding = passage.encoding
    kept = [row for row, start in enumerate(encoding.starts) if folded[start : start + 1].strip()]
    tokens = encoding.tokens[kept]
    starts, ends = [encoding.starts[row] for row in kept], [encoding.ends[row] for row in kept]
    narrowed = Encoding(unit(tokens.sum(axis=0)), tokens, starts, ends, encoding.complete)
    return replace(passage, folded=folded, encoding=narrowed)


def _join(vector: Vector, tokens: Vector, cues: Sequence[Cue]) -> Vector:
    """The text's vector, its tokens' peaks (so that one strong word survives a long text), and its cues by kind."""
    peaks = tokens.max(axis=0) if len(tokens) else vector
    return np.concatenate([vector, unit(peaks - peaks.mean()), _CUE_SCALE * _count(cues), _CUE_SCALE * _combine(cues)])


def _count(cues: Sequence[Cue]) -> Vector:
    counts = np.zeros((len(_WORDS), _LAST + 1), dtype=np.float32)
    for cue in cues:
        row = counts[_WORDS[cue.word]]
        row[_STANCES[cue.stance]] += 1
        row[_OWN] += cue.own
        if cue.stance is not Stance.DENIED:
            row[_ANY] += 1
            row[_LAST] += cue.clause == cues[-1].clause
    return np.sqrt(np.minimum(counts, 4)).ravel()


def _combine(cues: Sequence[Cue]) -> Vector:
    """What a linear head cannot work out from the counts."""
    present = {cue.word for cue in cues if cue.stance is not Stance.DENIED}
    own = {cue.word for cue in cues if cue.own}
    feels_bad, feels_good = bool(own & BAD), Word.JOY in own
    no_feeling = not feels_bad and not feels_good
    opens_with_praise = any(cue.word is Word.PRAISE and cue.clause.start == 0 for cue in cues)
    combinations = [
        feels_bad,
        no_feeling,
        no_feeling and bool(present & BAD),  # someone else's feeling, or a topic
        no_feeling and Word.REQUEST in present,
        no_feeling and Word.REQUEST in present and bool(present & {Word.PRAISE, Word.THANKS}),  # politeness
        opens_with_praise and (feels_bad or bool(present & BAD_NEWS)),  # sarcasm
        opens_with_praise and Word.AGAIN in present,
    ]
    return 2 * np.array(combinations, dtype=np.float32)
