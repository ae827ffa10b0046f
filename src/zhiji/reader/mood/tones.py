"""The classes that the mood heads tell apart. They are finer than labels, because thanks and delight differ."""

from typing import NamedTuple

from zhiji.models.encoder import Vector
from zhiji.reader.head import Hashes, load_head
from zhiji.reader.mood.cues import Word
from zhiji.resources import Resources
from zhiji.types import Emotion, Valence


class Tone(NamedTuple):
    label: Emotion
    valence: Valence
    intensity: float


REQUEST = "request"
POST = "post"  # the chat head's way of saying that a text does not read like chat with an assistant
_LEAST_POST_SHARE = 0.2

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


def predict_tones(resources: Resources, vector: Vector, grams: Hashes) -> dict[str, float]:
    """Mixes two heads, since "Great, why?" is delight or wonder in a post but only a request in chat."""
    as_chat = load_head(resources, "mood_chat").predict_hashed(vector, grams)
    as_post = load_head(resources, "mood_post").predict_hashed(vector, grams)
    trust = 1 - _LEAST_POST_SHARE
    post_share = _LEAST_POST_SHARE + trust * as_chat[POST]
    return {name: trust * as_chat.get(name, 0) + post_share * as_post.get(name, 0) for name in TONES}
