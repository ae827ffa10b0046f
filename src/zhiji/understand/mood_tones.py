"""The classes that the mood heads tell apart. They are finer than labels, because thanks and delight differ."""

from typing import NamedTuple

from zhiji.records import Emotion, Valence
from zhiji.understand.mood_cues import Word


class Tone(NamedTuple):
    label: Emotion
    valence: Valence
    intensity: float


REQUEST = "request"
TONES = {
    REQUEST: Tone(Emotion.NEUTRAL, Valence.NEUTRAL, 0.0),
    "neutral": Tone(Emotion.NEUTRAL, Valence.NEUTRAL, 0.0),
    "thanks": Tone(Emotion.JOY, Valence.NEUTRAL, 0.1),
    "approval": Tone(Emotion.JOY, Valence.NEUTRAL, 0.1),
    "joy": Tone(Emotion.JOY, Valence.POSITIVE, 0.55),
    "grief": Tone(Emotion.SADNESS, Valence.NEGATIVE, 0.95),
    "sadness": Tone(Emotion.SADNESS, Valence.NEGATIVE, 0.5),
    "gripe": Tone(Emotion.ANGER, Valence.NEGATIVE, 0.2),
    "anger": Tone(Emotion.ANGER, Valence.NEGATIVE, 0.6),
    "fear": Tone(Emotion.FEAR, Valence.NEGATIVE, 0.55),
    "curiosity": Tone(Emotion.SURPRISE, Valence.NEUTRAL, 0.1),
    "surprise": Tone(Emotion.SURPRISE, Valence.NEUTRAL, 0.4),
}

# The tone that each kind of cue names.
FELT = {
    Word.JOY: "joy",
    Word.SADNESS: "sadness",
    Word.ANGER: "anger",
    Word.FEAR: "fear",
    Word.SURPRISE: "surprise",
    Word.STRESSED: "fear",
    Word.TIRED: "sadness",
}
