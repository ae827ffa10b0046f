"""The topics of check-ins, and their scores."""

from dataclasses import dataclass
from functools import cache

from zhiji.checkins.follow_ups import follow_ups, is_one_coming
from zhiji.checkins.occasions import SILENCE, CareTopic, has_been_quiet, occasions
from zhiji.interests.scores import may_raise
from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.mood.feelings import lingering, lingering_distress
from zhiji.resources import Resources
from zhiji.storage.records import Purpose, Raised
from zhiji.types import TopicScore

_MOST_FOR_WAITING = 10
_MOST_FOR_RESPONSE = 15
_STILL_LOW = 0.3
_SMALL_TALK_DAYS = 5
_ABOUT_THEIR_DAYS = ("events", "appointments", "birthdays", "feelings")


@dataclass(frozen=True, slots=True)
class _Rules:
    minimum: float
    moods: dict[str, dict[str, float]]
    topics: dict[str, CareTopic]


@dataclass(frozen=True, slots=True)
class Candidate:
    score: TopicScore
    opening: Opening | None  # None when it is held


@cache
def _rules(resources: Resources) -> _Rules:
    return resources.load("checkins/topics.toml", _Rules)


def candidates(scene: Scene, *, requested: bool = False) -> list[Candidate]:
    """Every topic: those that could go out now first, and best first. A request waives intervals and the minimum."""
    rules, moods = _rules(scene.resources), lingering(scene)
    is_low = lingering_distress(scene) >= _STILL_LOW
    is_reserved, found = is_one_coming(scene) or any(may_raise(scene, one) for one in follow_ups(scene)), []
    has_had_small_talk = _has_had_small_talk(scene, rules)
    for name, topic in rules.topics.items():
        record = raised(scene.shard, Purpose.CARE, name)
        parts = _parts(scene, rules, name, record, moods)
        score, opening = round(sum(parts.values()), 1), None
        held = "They are feeling low." if is_low and topic.light else None
        if not requested or topic.source == "plain":
            held = held or _untimely(scene, topic, record)
        if not held and not requested and is_reserved and topic.source not in _ABOUT_THEIR_DAYS:
            held = "A follow-up is due, or about to be."
        if not held and not requested and _is_small_talk(topic) and has_had_small_talk:
            held = "They write often, and have had small talk lately."
        if not held and not requested and score < rules.minimum:
            held = f"Its score is below {rules.minimum:g}."
        if not held:
            openings = occasions(scene, name, topic, requested=requested)
            opening = next((one for one in openings if may_raise(scene, one)), None)
            held = None if opening else "Nothing that is known calls for it."
        found.append(Candidate(TopicScore(name, score, parts, held), opening))
    return sorted(found, key=lambda candidate: (candidate.opening is None, -candidate.score.score))


def _is_small_talk(topic: CareTopic) -> bool:
    return topic.source == "plain" and not (topic.needs or topic.unless)


def _has_had_small_talk(scene: Scene, rules: _Rules) -> bool:
    """Someone who is here every day needs no greeting to bring them back."""
    asked = (
        raised(scene.shard, Purpose.CARE, name).asked_at for name, one in rules.topics.items() if _is_small_talk(one)
    )
    return not has_been_quiet(scene, SILENCE) and any(at and scene.days_since(at) < _SMALL_TALK_DAYS for at in asked)


def _parts(scene: Scene, rules: _Rules, name: str, record: Raised, moods: dict[str, float]) -> dict[str, float]:
    topic = rules.topics[name]
    parts = {"priority": topic.priority}
    for state, left in moods.items():
        points = rules.moods.get(state, {})
        parts[state] = left * (points.get(name, 0) + points.get(topic.group, 0))
    if record.asked_at:
        parts["waiting"] = min(max(0, scene.days_since(record.asked_at) - topic.every_days), _MOST_FOR_WAITING)
        parts["response"] = -_MOST_FOR_RESPONSE * max(0, record.times - record.answers) / (record.times + 1)
    return {reason: round(points, 1) for reason, points in parts.items() if round(points, 1)}


def _untimely(scene: Scene, topic: CareTopic, record: Raised) -> str | None:
    if not any(start <= scene.now.hour < end for start, end in topic.hours):
        return "It is not its time of day."
    if record.declined:
        return "They declined it."
    if record.offered_at and scene.days_since(record.offered_at) < topic.every_days:
        return "It came up too recently."
    return None
