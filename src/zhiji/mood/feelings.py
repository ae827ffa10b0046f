"""How strongly a person feels, and what lingers of it."""

from datetime import timedelta
from itertools import islice, takewhile

from zhiji.messages.scene import Scene
from zhiji.reader.moments import SCANNED_CHARACTERS, Moment, says
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.records import StoredMessage
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold
from zhiji.types import Emotion, Mood, Valence

# Empathy scales with confidence times intensity.
_STRONG_FEELING = 0.5
_CLEAR_FEELING = 0.25

_UNFADED = timedelta(hours=1)
_HALF_LIFE = timedelta(hours=6)
_GONE = timedelta(hours=20)
_RECENT_MESSAGES = 30


def feeling_strength(mood: Mood) -> str:
    weight = mood.confidence * mood.intensity
    return "strong" if weight >= _STRONG_FEELING else "clear" if weight >= _CLEAR_FEELING else "mild"


def is_upset(resources: Resources, reading: Reading) -> bool:
    """Stricter than `is_low`, for answers about what they enjoy: enthusiasm put in negatives can read as gloom."""
    mood = reading.mood
    return is_low(mood) and bool(mood.strain or mood.crisis or says(resources, "distress", reading.passage.folded))


def is_low(mood: Mood) -> bool:
    is_negative = mood.valence == Valence.NEGATIVE and feeling_strength(mood) != "mild"
    return is_negative or bool(mood.strain) or mood.crisis or mood.concern


def lingering(scene: Scene, strengths: tuple[str, ...] = ("clear", "strong")) -> dict[str, float]:
    """What is left, from 0 to 1, of "stressed", "tired" and the latest of "negative" and "positive"."""
    recent = islice(scene.shard.view(Timeline).before(scene.at), _RECENT_MESSAGES)
    left: dict[str, float] = {}
    for message in takewhile(lambda message: scene.at - message.at < _GONE, recent):
        if (mood := message.feeling) is None or message.withheld:
            continue
        states: list[str] = list(mood.strain)
        is_clear = mood.valence != Valence.NEUTRAL and feeling_strength(mood) in strengths
        if is_clear and left.keys().isdisjoint(Valence) and (mood.strain or not _is_passing(scene, message)):
            states.append(mood.valence)
        weight = 0.5 ** (max(scene.at - message.at - _UNFADED, timedelta()) / _HALF_LIFE)
        left = dict.fromkeys(map(str, states), weight) | left
    return left


def _is_passing(scene: Scene, message: StoredMessage) -> bool:
    """A request for a note about a dripping tap, boredom, or "nothing comes to mind" is nothing to ask after."""
    folded = fold(message.text[:SCANNED_CHARACTERS])
    if message.moment == Moment.LULL:
        return True
    if message.moment == Moment.TASK:
        return message.mood not in (Emotion.SADNESS, Emotion.FEAR)
    earlier = next(scene.shard.view(Timeline).before(message.at - timedelta.resolution, message.session), None)
    is_an_answer = earlier is not None and "?" in fold(earlier.text[-SCANNED_CHARACTERS:])
    signs = ("nothing", "brush_off", "decline", "eager")
    return is_an_answer and any(says(scene.resources, sign, folded) for sign in signs)


def lingering_distress(scene: Scene) -> float:
    return max((weight for state, weight in lingering(scene).items() if state != Valence.POSITIVE), default=0.0)
