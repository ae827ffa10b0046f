"""Reads how the speaker feels: fitted heads judge the message, and its cues say how strongly and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from zhiji.interests.bank import topic_bank
from zhiji.reader.head import hash_ngrams, load_head
from zhiji.reader.moments import says
from zhiji.reader.mood.cause import find_cause
from zhiji.reader.mood.cues import Cue, Stance, Word
from zhiji.reader.mood.features import BAD, BAD_NEWS, Evidence, gather
from zhiji.reader.mood.tones import FELT, REQUEST, TONES, predict_tones
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.types import Emotion, Mood, Strain, Valence

T = TypeVar("T")

_STRAINS = {Strain.STRESSED: Word.STRESSED, Strain.TIRED: Word.TIRED}
_CUE_ALONE = 0.6  # how sure a cue makes us when the tone heads did not see it or missed it
_MOMENTUM = 1.5  # how much a certain mood in the last turn adds to the odds of the same mood now
_REMEMBERED_TURNS = 3
_CLOSING_CHARACTERS = 300

# Intensities, and what changes them.
_MERE_CURIOSITY = 0.25
_GRAVE = 0.7
_CALM_LEFT_BY_EMPHASIS = 0.85
_MILDER = 0.45


class MoodReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage, recent: Sequence[Mood] = (), *, with_cause: bool = True) -> Mood:
        """`recent` holds the conversation's earlier moods, oldest first. They only tip a doubtful reading."""
        evidence = gather(self._resources, passage)
        if not evidence.passage.folded.strip():
            return Mood()
        grams = hash_ngrams(evidence.passage.folded)
        unseen = _claims_past_encoding(passage, evidence.cues)
        tones = _with_claims(_in_context(predict_tones(self._resources, evidence.vector, grams), recent), unseen)
        if self._is_fond(evidence):
            tones = _tipped(tones, "joy")
        strains = load_head(self._resources, "mood_strain").predict_hashed(evidence.vector, grams)
        mood = _summarise(tones, _strain(strains, tones, evidence.cues, unseen))
        if mood.valence is Valence.NEUTRAL and (mood.label is not Emotion.SURPRISE or mood.intensity < _MERE_CURIOSITY):
            return mood
        cause = find_cause(self._resources, evidence, mood.valence) if with_cause else None
        return replace(mood, intensity=_adjust_intensity(mood, evidence), cause=cause)

    def _is_fond(self, evidence: Evidence) -> bool:
        """The heads take "I can never say no to ramen" for a complaint, as "... to my boss" is."""
        folded = evidence.passage.folded
        if not says(self._resources, "fond", folded) or not topic_bank(self._resources).raised_in(folded):
            return False
        return not any(cue.word in BAD | BAD_NEWS and cue.stance is not Stance.DENIED for cue in evidence.cues)


def _normalised(odds: dict[str, float]) -> dict[str, float]:
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}


def _in_context(tones: dict[str, float], recent: Sequence[Mood]) -> dict[str, float]:
    odds = dict(tones)
    for age, mood in enumerate(reversed(recent[-_REMEMBERED_TURNS:])):
        if mood.valence != Valence.NEUTRAL:
            for name in odds:
                if TONES[name].valence == mood.valence:
                    likeness = 1 if TONES[name].label == mood.label else 0.5
                    odds[name] += tones[name] * _MOMENTUM * likeness * mood.confidence / 2**age
    return _normalised(odds)


def _claims_past_encoding(passage: Passage, cues: Sequence[Cue]) -> list[Cue]:
    """What the speaker says of themselves at the very end of a message too long to encode."""
    if passage.encoding.complete:
        return []
    start = max([*passage.encoding.ends[-1:], len(passage.text) - _CLOSING_CHARACTERS])
    return [cue for cue in cues if cue.start >= start and cue.stance is Stance.CLAIMED]


def _with_claims(tones: dict[str, float], claims: Sequence[Cue]) -> dict[str, float]:
    named = [FELT[cue.word] for cue in claims if cue.word in FELT]
    return _tipped(tones, named[-1]) if named else tones


def _tipped(tones: dict[str, float], tone: str) -> dict[str, float]:
    return {name: share * (1 - _CUE_ALONE) + _CUE_ALONE * (name == tone) for name, share in tones.items()}


def _strain(
    strains: dict[str, float], tones: dict[str, float], cues: Sequence[Cue], unseen: Sequence[Cue]
) -> frozenset[Strain]:
    """The head needs little certainty where the speaker names the strain, and much where they deny it."""
    found = set()
    for strain, word in _STRAINS.items():
        chance = sum(share for name, share in strains.items() if strain in name.split())
        stances = {cue.stance for cue in cues if cue.word is word}
        named = Stance.CLAIMED in stances or (Stance.IMPLIED in stances and tones[REQUEST] < 0.5)
        needed = 0.15 if named else 0.8 if Stance.DENIED in stances else 0.5
        if chance > needed or any(cue.word is word for cue in unseen):
            found.add(strain)
    return frozenset(found)


def _likeliest(tones: dict[str, float], groups: dict[str, T]) -> tuple[T, float]:
    totals: dict[T, float] = defaultdict(float)
    for name, group in groups.items():
        totals[group] += tones.get(name, 0)
    return max(totals.items(), key=lambda total: total[1])


def _summarise(tones: dict[str, float], strain: frozenset[Strain]) -> Mood:
    label, confidence = _likeliest(tones, {name: tone.label for name, tone in TONES.items()})
    valence, _ = _likeliest(tones, {name: tone.valence for name, tone in TONES.items()})
    if strain and valence is Valence.NEUTRAL:
        valence = Valence.NEGATIVE
    if valence is not Valence.NEUTRAL:
        # Sadness, anger and fear can outweigh neutral together though none does alone.
        label, _ = _likeliest(tones, {name: tone.label for name, tone in TONES.items() if tone.valence is valence})
        confidence = sum(share for name, share in tones.items() if TONES[name].valence is valence)
    if strain:
        confidence = max(confidence, _CUE_ALONE)
    shares = _normalised({name: share for name, share in tones.items() if TONES[name].label is label})
    intensity = sum(share * TONES[name].intensity for name, share in shares.items())
    return Mood(label, valence, strain, min(confidence, 1.0), intensity)


def _adjust_intensity(mood: Mood, evidence: Evidence) -> float:
    felt = [cue for cue in evidence.cues if cue.word in FELT and cue.own]
    clauses = {cue.clause for cue in felt}
    nearby = {cue.word for cue in evidence.cues if cue.clause in clauses and cue.stance is not Stance.DENIED}
    emphasis = len(nearby & {Word.BOOSTER, Word.SWEARING}) + ("!!" in evidence.passage.folded) + (len(clauses) > 1)
    intensity = 1 - (1 - mood.intensity) * _CALM_LEFT_BY_EMPHASIS**emphasis
    softened = Word.SOFTENER in nearby and not emphasis
    only_tired = mood.strain == {Strain.TIRED} and all(cue.word is Word.TIRED for cue in felt)
    return intensity * _MILDER if (softened or only_tired) and mood.intensity < _GRAVE else intensity
