"""Picks the clause of a message that most likely caused its mood."""

from zhiji.reader.head import hash_ngrams
from zhiji.reader.mood.cues import Stance, Word, clauses
from zhiji.reader.mood.features import Evidence, span_features
from zhiji.reader.mood.tones import FELT, REQUEST, TONES, predict_tones
from zhiji.resources import Resources
from zhiji.text.spelling import Span
from zhiji.types import Valence

MAX_CAUSE = 80
_CANDIDATES = 4
_NEWS = {
    Valence.NEGATIVE: (Word.LOSS, Word.SETBACK),
    Valence.POSITIVE: (Word.SUCCESS,),
    Valence.NEUTRAL: (),
}


def find_cause(resources: Resources, evidence: Evidence, valence: Valence) -> str | None:
    """What happened is a better cause than the name of the feeling: "I failed the exam", not "I'm so sad"."""
    spans = _candidates(evidence)
    if len(spans) > 1:
        spans = [max(spans, key=lambda span: _score(resources, evidence, span, valence))]
    return _shorten(evidence.passage.text[spans[0].start : spans[0].end].strip()) if spans else None


def _candidates(evidence: Evidence) -> list[Span]:
    """The clauses nearest to where the speaker tells of a loss or last names a feeling, or else to the start."""
    losses = [cue.start for cue in evidence.cues if cue.word is Word.LOSS]
    named = losses[:1] or [cue.start for cue in evidence.cues if cue.word in FELT and cue.own]
    anchor = named[-1] if named else 0
    return sorted(clauses(evidence.passage.folded), key=lambda span: abs(span.start - anchor))[:_CANDIDATES]


def _score(resources: Resources, evidence: Evidence, span: Span, valence: Valence) -> float:
    passage = evidence.passage
    inside = [cue for cue in evidence.cues if cue.clause == span]
    words = {cue.word for cue in inside if cue.stance is not Stance.DENIED}
    news = any(word in words for word in _NEWS[valence])
    if not len(passage.encoding.rows(*span)):  # Past the encoding, only cues can speak for a clause.
        return news + any(cue.word in FELT and cue.own for cue in inside)
    folded = passage.folded[span.start : span.end]
    tones = predict_tones(resources, span_features(passage, span, inside), hash_ngrams(folded))
    fit = sum(share for name, share in tones.items() if TONES[name].valence is valence)
    rest = _size(folded) - sum(_size(passage.folded[cue.start : cue.end]) for cue in inside)
    substance = min(rest / 15, 1)
    return (0.5 + fit) * (0.1 + substance) + news - tones[REQUEST] / 2 - (Word.REQUEST in words)


def _size(text: str) -> int:
    """In UTF-8 a Han character counts for about as much as a short word."""
    return len(text.encode(errors="replace"))


def _shorten(clause: str) -> str:
    if len(clause) <= MAX_CAUSE:
        return clause
    space = clause.rfind(" ", MAX_CAUSE // 2, MAX_CAUSE + 1)
    return clause[: space if space > 0 else MAX_CAUSE]
