"""The ranking's settings, from `recall/weights.toml`."""

from functools import cache

import msgspec

from zhiji.resources import Resources


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    meaning: float
    meaning_for_advice: float
    terms: float
    exchange: float
    conversation: float
    answer: float
    feedback: float
    link: float
    subject: float
    speaker: float
    date: float
    time: float
    advice: float
    about_self: float
    opening: float
    question: float
    small_talk: float
    assistant: float
    outdated: float
    mood: float


@cache
def load_weights(resources: Resources) -> Weights:
    return resources.load("recall/weights.toml", Weights)
