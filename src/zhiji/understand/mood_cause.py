"""Picks the clause of a message that most likely caused its mood."""

from collections.abc import Sequence

from zhiji.records import Mood, Valence
from zhiji.understand.head import Head
from zhiji.understand.mood_cues import Cue, Stance, Word, clauses
from zhiji.understand.mood_features import span_features
from zhiji.understand.mood_tones import FELT, REQUEST, TONES
from zhiji.understand.passage import Passage
from zhiji.understand.text import Span

MAX_CAUSE = 80
_CANDIDATES = 6
_NEWS = {
    Valence.NEGATIVE: (Word.LOSS, Word.SETBACK),
    Valence.POSITIVE: (Word.SUCCESS,),
    Valence.NEUTRAL: (),
}


def find_cause(passage: Passage, cues: Sequence[Cue], mood: Mood, head: Head) -> str | None:
    """What happened is a better cause than the name of the feeling: "I failed the exam", not "I'm so sad"."""
    spans = _candidates(passage, cues)
    if len(spans) > 1:
        spans = [max(spans, key=lambda span: _score(passage, span, cues, mood, head))]
    return _shorten(passage.text[spans[0].start : spans[0].end].strip()) if spans else None


def _candidates(passage: Passage, cues: Sequence[Cue]) -> list[Span]:
    """The clauses nearest to where the speaker last names a feeling, or else to the start."""
    named = [cue.start for cue in cues if cue.word in FELT and cue.own]
    anchor = named[-1] if named else 0
    return sorted(clauses(passage.folded), key=lambda span: abs(span.start - anchor))[:_CANDIDATES]


def _score(passage: Passage, span: Span, cues: Sequence[Cue], mood: Mood, head: Head) -> float:
    inside = [cue for cue in cues if cue.clause == span]
    words = {cue.word for cue in inside if cue.stance is not Stance.DENIED}
    folded = passage.folded[span.start : span.end]
    tones = head.predict(span_features(passage, span, inside), folded)
    fit = sum(share for name, share in tones.items() if TONES[name].valence is mood.valence)
    rest = _size(folded) - sum(_size(passage.folded[cue.start : cue.end]) for cue in inside)
    substance = min(rest / 15, 1)
    news = any(word in words for word in _NEWS[mood.valence])
    return (0.5 + fit) * (0.1 + substance) + news - tones[REQUEST] / 2 - (Word.REQUEST in words)


def _size(text: str) -> int:
    """In UTF-8 a Han character counts for about as much as a short word."""
    return len(text.encode(errors="replace"))


def _shorten(clause: str) -> str:
    if len(clause) <= MAX_CAUSE:
        return clause
    space = clause.rfind(" ", MAX_CAUSE // 2, MAX_CAUSE + 1)
    return clause[: space if space > 0 else MAX_CAUSE]
