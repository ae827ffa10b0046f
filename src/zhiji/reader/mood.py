"""How the speaker feels, and whether they are at risk."""

from dataclasses import replace
from enum import IntEnum

from zhiji.reader.claims import LIKELY, POSSIBLE
from zhiji.reader.fusion import VALENCES
from zhiji.reader.network import Prediction
from zhiji.reader.passage import Passage
from zhiji.reader.quotes import clauses, is_within
from zhiji.resources import Resources
from zhiji.text.patterns import phrasebooks
from zhiji.text.spelling import Span
from zhiji.types import Emotion, Mood, Strain, Valence

_POSSIBLE_RISK, _LIKELY_RISK, _SURE_RISK = 0.1, 0.5, 0.9
_LIKELY_IF_STATED = 0.2  # The network may be wrong that the words are borrowed.
_POSSIBLE_WORRY = 0.3
_LEAST_INTENSITY, _LEAST_ANGER = 0.5, 0.2  # Most anger is a passing gripe.
_PLAIN_ANGER = 0.85
# The network has learnt that nine chat messages in ten are neutral, and leans that way.
_WEIGHT_OF_NEUTRAL, _WEIGHT_OF_NO_VALENCE = 0.35, 0.55
_CAUSE_CHARACTERS = 80
_HAPPENINGS = ("event", "state", "health_concerns")


class Risk(IntEnum):
    NONE = 0
    POSSIBLE = 1  # or someone else's
    LIKELY = 2
    SURE = 3


def read_risk(resources: Resources, folded: str, prediction: Prediction) -> Risk:
    """A plain statement counts anywhere in the text, even past what the network has read. A denial softens it."""
    flags, borrowed = prediction.flags, [Span(*span) for span in prediction.borrowed]
    stated = [found.span() for book in phrasebooks(resources, "phrases") for found in book["risk"].finditer(folded)]
    if any(not is_within(borrowed, *span) for span in stated):
        risk = Risk.SURE
    elif flags["risk"] >= (_LIKELY_IF_STATED if stated else _LIKELY_RISK):
        risk = Risk.SURE if flags["risk"] >= _SURE_RISK else Risk.LIKELY
    else:
        risk = Risk(bool(stated) or flags["risk"] >= _POSSIBLE_RISK or flags["worry"] >= _POSSIBLE_WORRY)
    return Risk(min(risk, Risk.POSSIBLE)) if denies_risk(prediction) and not stated else risk


def denies_risk(prediction: Prediction) -> bool:
    return prediction.flags["denial"] >= max(LIKELY, prediction.flags["risk"])


def read_mood(passage: Passage, prediction: Prediction, own: list[Span]) -> Mood:
    """Thanks are joy, but no good mood to share, so the valence has the last word on the label and not the reverse."""
    emotions, valences, flags = prediction.emotions, prediction.valences, prediction.flags
    valence = max(Valence, key=lambda one: valences[one] * (_WEIGHT_OF_NO_VALENCE if one == Valence.NEUTRAL else 1))
    least_strain = POSSIBLE if valence == Valence.NEGATIVE else LIKELY
    strain = frozenset(strain for strain in Strain if flags[strain] >= least_strain)
    if strain and valence == Valence.NEUTRAL:
        valence = Valence.NEGATIVE
    label = max(Emotion, key=lambda one: emotions[one] * (_WEIGHT_OF_NEUTRAL if one == Emotion.NEUTRAL else 1))
    if valence == Valence.NEUTRAL:
        return Mood(label, valence, strain, emotions[label])
    if VALENCES[label] != valence and label != Emotion.SURPRISE:
        label = max((one for one in Emotion if VALENCES[one] == valence), key=emotions.__getitem__)
    confidence = max([valences[valence], *(flags[one] for one in strain)])
    least = _LEAST_ANGER if emotions[Emotion.ANGER] >= _PLAIN_ANGER and not strain else _LEAST_INTENSITY
    intensity = least + (1 - least) * flags["strong"] ** 0.5
    return Mood(label, valence, strain, confidence, intensity, cause=_cause(passage, prediction, own))


def at_risk(mood: Mood, risk: Risk) -> Mood:
    if risk < Risk.LIKELY:
        return replace(mood, crisis=False, concern=risk == Risk.POSSIBLE)
    label = mood.label if mood.valence == Valence.NEGATIVE else Emotion.SADNESS
    return replace(mood, label=label, valence=Valence.NEGATIVE, intensity=1.0, crisis=True, concern=False)


def _cause(passage: Passage, prediction: Prediction, own: list[Span]) -> str | None:
    """What happened is a better cause than the name of the feeling, and takes more words to say."""
    read = passage.folded[: passage.encoding.reach]
    events = [mark for mark in prediction.marks if mark.label in _HAPPENINGS and mark.confidence >= LIKELY]

    def telling(clause: Span) -> tuple[bool, int]:
        return any(clause.start <= mark.start < clause.end for mark in events), len(read[slice(*clause)].encode())

    clause = max((span for span in clauses(read) if is_within(own, *span)), key=telling, default=None)
    return passage.text[slice(*clause)][:_CAUSE_CHARACTERS] if clause else None
