"""Reads how the speaker feels: fitted heads judge the message, and its cues say how strongly and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from zhiji.records import Emotion, Mood, Strain, Valence
from zhiji.resources import Resources
from zhiji.understand.head import load_head
from zhiji.understand.mood_cause import find_cause
from zhiji.understand.mood_cues import Cue, Stance, Word, load_lexicon
from zhiji.understand.mood_features import features
from zhiji.understand.mood_tones import FELT, REQUEST, TONES
from zhiji.understand.passage import Passage

T = TypeVar("T")

_STRAINS = {Strain.STRESSED: Word.STRESSED, Strain.TIRED: Word.TIRED}
_CUE_ALONE = 0.6  # how sure a cue makes us in a part of the text that the heads did not see
_MOMENTUM = 1.5  # how much a certain mood in the last turn adds to the odds of the same mood now
_REMEMBERED_TURNS = 3


class MoodReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage, recent: Sequence[Mood] = ()) -> Mood:
        """`recent` holds the conversation's earlier moods, oldest first. They only tip a doubtful reading."""
        if not passage.folded.strip():
            return Mood()
        cues = load_lexicon(self._resources).cues(passage.folded)
        vector = features(passage, cues)
        head = load_head(self._resources, "mood")
        tones = _in_context(head.predict(vector, passage.folded), recent)
        strains = load_head(self._resources, "mood_strain").predict(vector, passage.folded)
        unseen = _claims_past_encoding(passage, cues)
        mood = _summarise(_with_claims(tones, unseen), _strain(strains, tones, cues, unseen))
        if mood.valence is Valence.NEUTRAL and mood.label is not Emotion.SURPRISE:
            return mood
        return replace(
            mood,
            intensity=_adjust_intensity(mood.intensity, passage, cues),
            cause=find_cause(passage, cues, mood, head),
        )


def fuse(own: Mood, host: Mood) -> Mood:
    """Joins the reading of the words with a host's, from voice say. A warning or a strain from either is kept."""
    host = _completed(host)
    if own.label == host.label:
        surer = max(own, host, key=lambda mood: (mood.valence != Valence.NEUTRAL, mood.confidence))
        confidence = 1 - (1 - own.confidence) * (1 - host.confidence)
        joined = replace(surer, confidence=confidence, intensity=max(own.intensity, host.intensity))
    else:
        weaker, surer = sorted((host, own), key=_evidence)
        joined = replace(surer, confidence=surer.confidence * (1 - _evidence(weaker) / 2))
    return replace(
        joined,
        strain=frozenset(own.strain) | frozenset(host.strain),
        crisis=own.crisis or host.crisis,
        concern=own.concern or host.concern,
        cause=(own.cause if own.valence == joined.valence else None) or host.cause,
    )


def _evidence(mood: Mood) -> float:
    """Flat words say little against a shaking voice, and the reverse, so finding no feeling counts for less."""
    return mood.confidence * (0.4 if mood.valence == Valence.NEUTRAL else 1)


def _completed(host: Mood) -> Mood:
    """A host may give only a label; what it leaves at the default follows from that."""
    usual = TONES[host.label]
    return replace(
        host,
        valence=usual.valence if host.valence == Valence.NEUTRAL else host.valence,
        confidence=host.confidence or (0.0 if host.label == Emotion.NEUTRAL else _CUE_ALONE),
        intensity=host.intensity or usual.intensity,
    )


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
    """What the speaker says of themselves at the very end of a paste too long to encode."""
    if passage.encoding.complete or not passage.sentences:
        return []
    start = max(*passage.encoding.ends[-1:], passage.sentences[-2:][0].start, len(passage.text) - 300)
    return [cue for cue in cues if cue.start >= start and cue.stance is Stance.CLAIMED]


def _with_claims(tones: dict[str, float], claims: Sequence[Cue]) -> dict[str, float]:
    named = [FELT[cue.word] for cue in claims if cue.word in FELT]
    if not named:
        return tones
    return {name: share * (1 - _CUE_ALONE) + _CUE_ALONE * (name == named[-1]) for name, share in tones.items()}


def _strain(
    strains: dict[str, float], tones: dict[str, float], cues: Sequence[Cue], unseen: Sequence[Cue]
) -> frozenset[Strain]:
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
    shares = _normalised({name: share for name, share in tones.items() if TONES[name].label is label})
    intensity = sum(share * TONES[name].intensity for name, share in shares.items())
    return Mood(label, valence, strain, min(confidence, 1.0), intensity)


def _adjust_intensity(usual: float, passage: Passage, cues: Sequence[Cue]) -> float:
    felt = {cue.clause for cue in cues if cue.word in FELT and cue.own}
    nearby = {cue.word for cue in cues if cue.clause in felt and cue.stance is not Stance.DENIED}
    emphasis = (Word.BOOSTER in nearby) + (Word.SWEARING in nearby) + ("!!" in passage.folded) + (len(felt) > 1)
    raised = 1 - (1 - usual) * 0.85**emphasis
    return raised * 0.6 if Word.SOFTENER in nearby and not emphasis else raised
