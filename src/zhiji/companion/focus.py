"""A model's reading of what matters in a turn: when to ask for it, and how far to trust it."""

from dataclasses import dataclass, replace
from itertools import islice

from zhiji.companion.feelings import feeling_strength
from zhiji.companion.situation import Situation
from zhiji.memory.episodes import Timeline
from zhiji.records import Emotion, Focus, Mood, Role, Valence
from zhiji.understand.moments import SMALL_TALK, Moment, says
from zhiji.understand.text import excerpt, fold

_TURNS = 6
_TURN_CHARACTERS = 600
_FIELD_CHARACTERS = 100
_SECOND_OPINION = 0.7
_SECOND_INTENSITY = 0.5
_VALENCES = {Emotion.JOY: Valence.POSITIVE, Emotion.SURPRISE: Valence.NEUTRAL, Emotion.NEUTRAL: Valence.NEUTRAL}

Line = tuple[Role, str]


@dataclass(frozen=True, slots=True)
class Answer:
    """As the model gave it."""

    primary_focus: str
    secondary_focus: str | None = None
    why_now: str | None = None
    should_ask: bool | None = None
    candidate_anchor_span: str | None = None
    mood: str | None = None
    mood_cause: str | None = None


def needs_focus(situation: Situation) -> bool:
    """Never in a crisis, which must not wait, nor for a message that is not being kept."""
    mood, setting = situation.reading.mood, situation.settings.focus
    if setting == "never" or situation.episode is None or mood.crisis:
        return False
    if setting == "always":
        return True
    if situation.outcomes or situation.moment in SMALL_TALK:
        return False
    is_emotional = mood.valence != Valence.NEUTRAL and feeling_strength(mood) != "mild"
    if is_emotional or mood.strain or mood.concern or situation.moment == Moment.PERSONAL:
        return True
    return any(says(situation.resources, sign, situation.reading.passage.folded) for sign in ("ambiguous", "advice"))


def last_turns(situation: Situation) -> list[Line]:
    """Oldest first, ending with this message."""
    recent = islice(situation.shard.view(Timeline).before(situation.at, situation.session), _TURNS)
    return [(episode.role, excerpt(episode.visible, _TURN_CHARACTERS)) for episode in recent][::-1]


def checked_focus(answer: Answer, turns: list[Line]) -> Focus | None:
    if not (primary := _short(answer.primary_focus)):
        return None
    anchor = _own_words(answer.candidate_anchor_span, turns)
    return Focus(primary, _short(answer.secondary_focus), _short(answer.why_now), bool(answer.should_ask), anchor)


def second_opinion(mood: Mood, answer: Answer, turns: list[Line]) -> Mood:
    """The model reads sarcasm better, so its label wins. It cannot take away strain or a sign of risk."""
    label = next((label for label in Emotion if label == (answer.mood or "").strip().lower()), None)
    cause = _own_words(answer.mood_cause, turns)
    if label is None or label == mood.label or mood.concern:
        return replace(mood, cause=cause or mood.cause)
    valence = Valence.NEGATIVE if mood.strain and label != Emotion.JOY else _VALENCES.get(label, Valence.NEGATIVE)
    intensity = max(mood.intensity, _SECOND_INTENSITY) if label != Emotion.NEUTRAL else 0.0
    return replace(mood, label=label, valence=valence, confidence=_SECOND_OPINION, intensity=intensity, cause=cause)


def _short(text: str | None) -> str | None:
    return excerpt(text or "", _FIELD_CHARACTERS) or None


def _own_words(span: str | None, turns: list[Line]) -> str | None:
    """The span as the person typed it, or None if they never did."""
    wanted = " ".join(fold(span or "").split()).strip("\"'「」 ")
    if not any(map(str.isalnum, wanted)):
        return None
    for role, text in reversed(turns):
        if role == Role.USER and (start := fold(text).find(wanted)) >= 0:
            return _short(text[start : start + len(wanted)])
    return None
