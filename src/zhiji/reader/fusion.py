"""Joins the mood read from the words with a host's own reading, from voice or a face."""

from dataclasses import replace

from zhiji.errors import InvalidInputError
from zhiji.types import Emotion, Mood, Strain, Valence

VALENCES = dict.fromkeys(Emotion, Valence.NEGATIVE) | {
    Emotion.JOY: Valence.POSITIVE,
    Emotion.SURPRISE: Valence.NEUTRAL,
    Emotion.NEUTRAL: Valence.NEUTRAL,
}
_UNSTATED_INTENSITY = 0.55
_UNSTATED_CONFIDENCE = 0.6
# Flat words say little against a shaking voice, and the reverse, so finding no feeling counts for less.
_NEUTRAL_SAY = 0.4


def fuse(own: Mood, host: Mood) -> Mood:
    """Agreement raises confidence; otherwise the surer reading wins, less surely. Strain and warnings add up."""
    host = _completed(host)
    if own.label is host.label:
        surer = max(own, host, key=lambda mood: (mood.valence is not Valence.NEUTRAL, mood.confidence))
        confidence = 1 - (1 - own.confidence) * (1 - host.confidence)
        joined = replace(surer, confidence=confidence, intensity=max(own.intensity, host.intensity))
    else:
        weaker, surer = sorted((host, own), key=_say)
        joined = replace(surer, confidence=surer.confidence * (1 - _say(weaker) / 2))
    return replace(
        joined,
        strain=own.strain | host.strain,
        crisis=own.crisis or host.crisis,
        concern=own.concern or host.concern,
        cause=own.cause if own.valence is joined.valence else None,
    )


def _say(mood: Mood) -> float:
    return mood.confidence * (_NEUTRAL_SAY if mood.valence is Valence.NEUTRAL else 1)


def _completed(host: Mood) -> Mood:
    """A host may give only a label, and as a plain string; what it leaves at the default follows from that."""
    try:
        label, valence, strain = Emotion(host.label), Valence(host.valence), frozenset(map(Strain, host.strain))
    except ValueError as error:
        raise InvalidInputError(f"Cannot use the host's mood: {error}.") from error
    if not (0 <= host.confidence <= 1 and 0 <= host.intensity <= 1):
        raise InvalidInputError("A mood's confidence and intensity must be between 0 and 1.")
    valence = VALENCES[label] if valence is Valence.NEUTRAL else valence
    says_nothing = label is Emotion.NEUTRAL and valence is Valence.NEUTRAL
    confidence = host.confidence or (0.0 if says_nothing else _UNSTATED_CONFIDENCE)
    return Mood(
        label,
        valence,
        strain,
        confidence,
        host.intensity or (0.0 if says_nothing else _UNSTATED_INTENSITY),
        host.crisis,
        host.concern,
    )
