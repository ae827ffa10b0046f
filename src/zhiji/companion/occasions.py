"""What each check-in topic has to say to this person today, if anything."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from zhiji.companion.agenda import appointments, confirmations, follow_ups
from zhiji.companion.feelings import lingering
from zhiji.companion.onboarding import step_openings
from zhiji.companion.pace import last_heard
from zhiji.companion.raised import Opening, Purpose, raised
from zhiji.companion.situation import Scene
from zhiji.companion.suggesting import topic_openings
from zhiji.companion.wording import worded, wordings
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.people import Contact, label_of
from zhiji.records import Strain, Valence
from zhiji.understand.claims import relationships
from zhiji.understand.dates import next_birthday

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
    group: str = ""
    light: bool = False


def occasions(scene: Scene, name: str, topic: CareTopic, *, requested: bool) -> list[Opening]:
    match topic.source:
        case "plain":
            return _plain(scene, name, topic) if _has_been_quiet(scene, _BEFORE_SMALL_TALK) else []
        case "feelings":
            # Consoling someone who was never upset is worse than missing a passing gloom.
            is_upset = not lingering(scene, ("strong",)).keys().isdisjoint([Strain.STRESSED, Valence.NEGATIVE])
            return _plain(scene, name, topic) if is_upset and _has_been_quiet(scene, _BEFORE_SMALL_TALK) else []
        case "events":
            return follow_ups(scene)
        case "appointments":
            return appointments(scene, name)
        case "birthdays":
            return _birthdays(scene, name)
        case "contacts":
            return _out_of_touch(scene, name)
        case "offers":
            return confirmations(scene)
        case "onboarding":
            # A second try waits for a conversation, where it cannot simply be missed.
            return [step for step in step_openings(scene) if not raised(scene.shard, step.purpose, step.key).times]
        case "discovery":
            return topic_openings(scene) if requested or _has_been_quiet(scene, SILENCE) else []


def _has_been_quiet(scene: Scene, span: timedelta) -> bool:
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
    if topic.needs and not facts:
        return []
    return [_care(scene, name, name, "It is time for this topic.", facts[-1] if facts else None)]


def _who(scene: Scene, contact: Contact) -> str:
    if contact.name:
        return contact.name
    label = label_of(contact, relationships(scene.resources), scene.language)
    return wordings(scene, "checkins", "relative")[0].format(label=label)


def _birthdays(scene: Scene, name: str) -> list[Opening]:
    """Their own on the day; someone else's a few days ahead, and on the day."""
    today, openings = scene.now.date(), []
    for contact in (None, *scene.shard.table(Contact)):
        for fact in scene.usable("birthday", person_id=contact.id if contact else None):
            days = (next_birthday(fact.value, today) - today).days
            if days > (_BIRTHDAY_NOTICE_DAYS if contact else 0):
                continue
            wording = f"{name}_own" if contact is None else f"{name}_soon" if days else f"{name}_today"
            asked_at = raised(scene.shard, Purpose.CARE, key := f"{wording} {fact.id}").asked_at
            if asked_at is None or scene.days_since(asked_at) > _BIRTHDAY_NOTICE_DAYS:
                who = _who(scene, contact) if contact else ""
                openings.append(_care(scene, key, wording, f"A birthday is {days} days away.", fact, who=who))
    return openings


def _out_of_touch(scene: Scene, name: str) -> list[Opening]:
    """Only people whom they have spoken of being in touch with: others may be estranged, or dead, or in the house."""
    openings = []
    for contact in scene.shard.table(Contact):
        facts = list(scene.shard.view(FactIndex).about(contact.id))
        last = max(facts, key=lambda fact: fact.said.at, default=None)
        if contact.importance < _CLOSE or not last or last.attribute != "contact" or not scene.may_use(last):
            continue
        key = f"{name} {last.id}"
        if scene.days_since(last.said.at) >= _OUT_OF_TOUCH_DAYS and not raised(scene.shard, Purpose.CARE, key).times:
            why = "They have not mentioned this person for weeks."
            openings.append(_care(scene, key, name, why, last, who=_who(scene, contact)))
    return openings
