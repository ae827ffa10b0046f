"""What each check-in topic has to say to this person today, if anything."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from zhiji.checkins.confirming import confirmations
from zhiji.checkins.follow_ups import appointments, follow_ups
from zhiji.checkins.limits import last_heard
from zhiji.checkins.namesakes import identity_questions
from zhiji.checkins.onboarding import step_openings
from zhiji.interests.suggestions import topic_openings
from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import called, worded, wordings
from zhiji.mood.feelings import lingering
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Purpose, StoredFact, StoredPerson
from zhiji.text.dates import next_birthday
from zhiji.types import Strain, Valence

SILENCE = timedelta(days=1)
_BEFORE_SMALL_TALK = timedelta(hours=3)
_LONGEST_FIRST_WAIT_DAYS = 5
_BIRTHDAY_NOTICE_DAYS = 3
_OUT_OF_TOUCH_DAYS = 21
_CLOSE = 4

Source = Literal[
    "plain", "feelings", "events", "appointments", "birthdays", "contacts", "offers", "onboarding", "discovery"
]


@dataclass(frozen=True, slots=True)
class CareTopic:
    """See data/checkins/topics.toml."""

    priority: float
    every_days: int
    hours: list[tuple[int, int]]
    source: Source = "plain"
    needs: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    group: str = ""
    light: bool = False


def occasions(scene: Scene, name: str, topic: CareTopic, *, requested: bool) -> list[Opening]:
    match topic.source:
        case "plain":
            return _plain(scene, name, topic) if has_been_quiet(scene, _BEFORE_SMALL_TALK) else []
        case "feelings":
            # Consoling someone who was never upset is worse than missing a passing gloom.
            is_upset = not lingering(scene, ("strong",)).keys().isdisjoint([Strain.STRESSED, Valence.NEGATIVE])
            return _plain(scene, name, topic) if is_upset and has_been_quiet(scene, _BEFORE_SMALL_TALK) else []
        case "events":
            return follow_ups(scene)
        case "appointments":
            return appointments(scene, name)
        case "birthdays":
            return _birthdays(scene, name)
        case "contacts":
            return _out_of_touch(scene, name)
        case "offers":
            return [*confirmations(scene), *identity_questions(scene)]
        case "onboarding":
            # A second try waits for a conversation, where it cannot simply be missed.
            return [step for step in step_openings(scene) if not raised(scene.shard, step.purpose, step.key).times]
        case "discovery":
            return topic_openings(scene) if requested or has_been_quiet(scene, SILENCE) else []


def has_been_quiet(scene: Scene, span: timedelta) -> bool:
    heard = last_heard(scene.shard, scene.at)
    return heard is None or scene.at - heard >= span


def _care(scene: Scene, key: str, wording: str, why: str, fact: StoredFact | None, **values: str) -> Opening:
    fact_id = fact.id if fact else None
    return worded(scene, Purpose.CARE, key, wordings(scene, "checkins", wording), why, fact_id, **values)


def _plain(scene: Scene, name: str, topic: CareTopic) -> list[Opening]:
    """It would be odd to ask how their health has been lately on the day that they first spoke of it."""
    facts = [
        fact
        for attribute, _, subject in (need.partition(":") for need in topic.needs)
        for fact in scene.usable(attribute)
        if fact.key != "no" and subject in ("", fact.topic)
        if scene.days_since(fact.statements[0].at) >= min(topic.every_days // 2, _LONGEST_FIRST_WAIT_DAYS)
    ]
    related = (person.relationship for person in scene.shard.table(StoredPerson))
    is_ruled_out = scene.usable(*topic.unless) or any(relationship in topic.unless for relationship in related)
    if (topic.needs and not facts) or is_ruled_out:
        return []
    return [_care(scene, name, name, "It is time for this topic.", facts[-1] if facts else None)]


def _birthdays(scene: Scene, name: str) -> list[Opening]:
    """Their own on the day; someone else's a few days ahead, and on the day."""
    today, openings = scene.now.date(), []
    for person in (None, *scene.shard.table(StoredPerson)):
        for fact in scene.usable("birthday", person_id=person.id if person else None):
            days = (next_birthday(fact.value, today) - today).days
            if days > (_BIRTHDAY_NOTICE_DAYS if person else 0):
                continue
            wording = f"{name}_own" if person is None else f"{name}_soon" if days else f"{name}_today"
            asked_at = raised(scene.shard, Purpose.CARE, key := f"{wording} {fact.id}").asked_at
            if asked_at is None or scene.days_since(asked_at) > _BIRTHDAY_NOTICE_DAYS:
                who = called(scene, person) if person else ""
                openings.append(_care(scene, key, wording, f"A birthday is {days} days away.", fact, who=who))
    return openings


def _out_of_touch(scene: Scene, name: str) -> list[Opening]:
    """Only people whom they have spoken of being in touch with: others may be estranged, or dead, or in the house."""
    openings = []
    for person in scene.shard.table(StoredPerson):
        facts = list(scene.shard.view(FactIndex).about(person.id))
        last = max(facts, key=lambda fact: fact.said.at, default=None)
        if person.importance < _CLOSE or not last or last.attribute != "contact" or not scene.may_use(last):
            continue
        key = f"{name} {last.id}"
        if scene.days_since(last.said.at) >= _OUT_OF_TOUCH_DAYS and not raised(scene.shard, Purpose.CARE, key).times:
            why = "They have not mentioned this person for weeks."
            openings.append(_care(scene, key, name, why, last, who=called(scene, person)))
    return openings
