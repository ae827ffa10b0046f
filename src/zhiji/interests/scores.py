"""Interests, worked out from a person's facts and from each time that a topic came up.

No score is stored, other than one that was set by hand. So when a fact is made private or a message is forgotten,
whatever was learnt from it goes too.
"""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from zhiji.interests.bank import topic_bank
from zhiji.messages.raised import Opening
from zhiji.messages.scene import Scene
from zhiji.privacy.covers import to_withhold
from zhiji.privacy.tombstones import is_refused, refuse
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Reaction, Stance, StoredFact, StoredMessage, Touch
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import CONVERSATION_GAP
from zhiji.text.spelling import fold, mentions
from zhiji.types import Category, Engagement, Interest

KNOWN_ABOVE = 0.7
UNTRIED_SCORE = 0.4
REST = timedelta(days=90)
USER_INITIATED, EXPLORATION = "user_initiated", "exploration"

# Each takes a score this share of the way to 1.
_RISES = {Reaction.EAGER: 0.55, Reaction.MILD: 0.1}
_RISE_WHEN_THEY_RAISE_IT = 0.25
_FALL = 0.2
_BRUSH_OFFS_BEFORE_REST = 2
_REACTIONS_IN_FACTS = {"likes": Reaction.EAGER, "habit": Reaction.MILD, "goal": Reaction.MILD}
_REMOVED = "interest"
_COUNTED = 30
_COUNTED_FACTS = 60
_LONGEST_NAME = 40


def _time(touch: Touch) -> datetime:
    return touch.at


class Touches:
    """By topic, oldest first."""

    def __init__(self, shard: Shard) -> None:
        self.by_key: dict[str, list[Touch]] = {}
        self._table = shard.table(Touch)
        for touch in sorted(self._table, key=_time):
            self.by_key.setdefault(touch.key, []).append(touch)

    @property
    def nbytes(self) -> int:
        return 8 * len(self._table) + 200 * len(self.by_key)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, Touch):
            self.by_key[old.key].remove(old)
        if isinstance(new, Touch):
            insort(self.by_key.setdefault(new.key, []), new, key=_time)


@dataclass(slots=True)
class Taste:
    """All that is known of a person and one topic."""

    key: str
    name: str
    category: str
    touches: list[Touch] = field(default_factory=list)
    stance: Stance | None = None
    fact_id: str | None = None
    score: float = UNTRIED_SCORE
    retry_after: date | None = None
    unwanted: bool = False  # banned, disliked, or the subject of a private fact

    @property
    def is_known(self) -> bool:
        return self.score > KNOWN_ABOVE

    @property
    def is_met(self) -> bool:
        """Whether there is anything to show. A ban that has been lifted is nothing."""
        stance = self.stance
        if self.touches or stance is None:
            return bool(self.touches)
        is_set = stance.score is not None or stance.history or stance.category
        return bool(is_set or stance.banned or stance.retry_after or not stance.allowed_at)

    @property
    def is_theirs(self) -> bool:
        """Whether it is true to say that they have spoken of it."""
        return any(touch.opener_id is None or touch.reaction == Reaction.EAGER for touch in self.touches)

    def is_open(self, today: date) -> bool:
        return not self.unwanted and (self.retry_after is None or today >= self.retry_after)


def stance_on(resources: Resources, shard: Shard, topic: str, at: datetime) -> Stance:
    """A topic of the bank has one stance under any of its names."""
    bank = topic_bank(resources)
    name = bank.named(topic) or fold(topic)
    # Not by its id, which may date from before the bank had the topic.
    stances = (one for one in shard.table(Stance) if (bank.named(one.topic) or fold(one.topic)) == name)
    return next(stances, None) or Stance(id=shard.fingerprint(f"stance {name}"), topic=topic, at=at)


def bans_in(shard: Shard) -> list[str]:
    return [fold(stance.topic) for stance in shard.table(Stance) if stance.banned]


def is_avoided(scene: Scene, text: str) -> bool:
    """Whether a text touches on something that they have banned or made private."""
    bank = topic_bank(scene.resources)
    return bool(to_withhold(scene.shard, text)) or any(bank.covers(ban, fold(text)) for ban in bans_in(scene.shard))


def remove_taste(scene: Scene, taste: Taste) -> None:
    """Its facts stay, so a mark keeps what they have said until now from counting. A ban or a rest stays too."""
    shard, stance = scene.shard, stance_on(scene.resources, scene.shard, taste.name, scene.at)
    for touch in list(shard.view(Touches).by_key.get(taste.key, [])):
        shard.delete(touch)
    # A refusal reaches one gap past its time, for other programs' clocks.
    refuse(shard, _REMOVED, _lasting_name(scene, taste), scene.at - CONVERSATION_GAP)
    if stance.banned or (taste.retry_after and taste.retry_after > scene.now.date()):
        shard.put(
            Stance(id=stance.id, topic=stance.topic, at=scene.at, banned=stance.banned, retry_after=taste.retry_after)
        )
    elif taste.stance:
        shard.delete(taste.stance)


def may_raise(scene: Scene, opening: Opening) -> bool:
    """Its text quotes its fact, which may hold the words of a removed one."""
    fact = scene.shard.table(StoredFact).get(opening.fact_id)
    return not (fact and fact.withheld) and not is_avoided(scene, opening.text)


def tastes(scene: Scene) -> dict[str, Taste]:
    """Every topic of the bank in their language, tried or not, and their own topics."""
    bank, shard = topic_bank(scene.resources), scene.shard
    found = {
        key: Taste(key, topic.name, category)
        for key, category in bank.categories.items()
        if (topic := bank.topic(key, scene.language))
    }
    for stance in shard.table(Stance):
        key = bank.named(stance.topic) or stance.id
        found.setdefault(key, Taste(key, stance.topic, Category.LIFESTYLE)).stance = stance
    avoided = [*bans_in(shard), *(fact.key for fact in scene.usable("taboo"))]
    _add_facts(scene, found, avoided)
    for key, taste in found.items():
        stored = shard.view(Touches).by_key.get(key, [])[-_COUNTED:]
        touches = [*taste.touches, *(touch for touch in stored if _stands(scene, touch, avoided))]
        if touches and is_refused(shard, _REMOVED, name := _lasting_name(scene, taste)):
            touches = [touch for touch in touches if not was_removed(shard, name, touch.at)]
        taste.touches = sorted(touches, key=_time)
        _settle(scene, taste)
    for key in _unwanted(scene, found, avoided):
        found[key].unwanted = True
    return found


def public_interest(scene: Scene, taste: Taste) -> Interest:
    stance = taste.stance or Stance(topic=taste.name, at=scene.at)
    history = [
        Engagement(_day(scene, touch), touch.reaction.value, opening_style=touch.style) for touch in taste.touches
    ]
    return Interest(
        topic=stance.topic,
        category=stance.category or taste.category,
        score=round(taste.score, 3),
        known=taste.is_known and not taste.unwanted,
        discovery_method=stance.discovery_method
        or (EXPLORATION if taste.touches and taste.touches[0].opener_id else USER_INITIATED),
        engagement_history=(*stance.history, *history),
        banned=stance.banned,
        retry_after=taste.retry_after if taste.retry_after and taste.retry_after > scene.now.date() else None,
    )


def _add_facts(scene: Scene, found: dict[str, Taste], avoided: list[str]) -> None:
    """A liking that the bank has no topic for becomes a topic of its own, in their words."""
    bank = topic_bank(scene.resources)
    own = {fold(taste.name): key for key, taste in found.items() if key not in bank.categories}
    for attribute, reaction in _REACTIONS_IN_FACTS.items():
        for fact in scene.usable(attribute)[-_COUNTED_FACTS:]:
            keys = [key for key in bank.raised_in(fact.key) if key in found]
            if not keys and reaction == Reaction.EAGER and len(fact.value) <= _LONGEST_NAME:
                keys = [own.get(fact.key, fact.id)]
                found.setdefault(keys[0], Taste(fact.id, fact.value, bank.category_of(fact.topic)))
            angle = bank.angle_in(fact.key) if keys else None
            for key in (key for key in keys if not _is_of_avoided_part(scene, key, fact.key, avoided)):
                found[key].fact_id = fact.id
                found[key].touches += [
                    Touch(key=key, at=said.at, reaction=reaction, angle=angle) for said in fact.statements[-_COUNTED:]
                ]


def _is_of_avoided_part(scene: Scene, key: str, text: str, avoided: list[str]) -> bool:
    """Talk of football shows no taste for sport once football is banned."""
    bank = topic_bank(scene.resources)
    parts = (subject for subject in avoided if any(one.key == key and one.part for one in bank.meant_by(subject)))
    return any(bank.covers(subject, fold(text)) for subject in parts)


def _lasting_name(scene: Scene, taste: Taste) -> str:
    """The key of a topic of their own is an id, which changes when it is said afresh."""
    return taste.key if taste.key in topic_bank(scene.resources).categories else taste.name


def was_removed(shard: Shard, name: str, at: datetime) -> bool:
    """Whether what they said of a topic at that time has been removed since."""
    return is_refused(shard, _REMOVED, name, at)


def _day(scene: Scene, touch: Touch) -> date:
    return touch.at.astimezone(scene.zone).date()


def _stands(scene: Scene, touch: Touch, avoided: list[str]) -> bool:
    if touch.reaction == Reaction.BRUSH_OFF:
        return True
    message = scene.shard.table(StoredMessage).get(touch.message_id)
    if message is None or message.withheld or _is_of_avoided_part(scene, touch.key, message.text, avoided):
        return False
    return touch.fact_id is None or scene.may_use(scene.shard.table(StoredFact).get(touch.fact_id))


def _settle(scene: Scene, taste: Taste) -> None:
    stance, touches, brush_offs = taste.stance, taste.touches, 0
    if stance:
        taste.retry_after = stance.retry_after
        if stance.score is not None:
            taste.score, touches = stance.score, [touch for touch in touches if touch.at > stance.at]
    days: set[date] = set()
    for touch in touches:
        if touch.reaction == Reaction.MILD and touch.opener_id is None:
            if _day(scene, touch) in days:  # A day's burst is one need, not a lasting interest.
                continue
            days.add(_day(scene, touch))
        if touch.reaction != Reaction.BRUSH_OFF:
            rise = max(_RISES[touch.reaction], 0 if touch.opener_id else _RISE_WHEN_THEY_RAISE_IT)
            taste.score += rise * (1 - taste.score)
            continue
        taste.score = max(0.0, taste.score - _FALL)
        if stance and stance.allowed_at and touch.at <= stance.allowed_at:
            continue
        brush_offs += 1
        if brush_offs % _BRUSH_OFFS_BEFORE_REST == 0:
            taste.retry_after = max((touch.at + REST).astimezone(scene.zone).date(), taste.retry_after or date.min)


def _unwanted(scene: Scene, found: dict[str, Taste], avoided: list[str]) -> Iterator[str]:
    bank, private = topic_bank(scene.resources), [fact.key for fact in scene.shard.view(FactIndex).private.values()]
    subjects = [*avoided, *private]
    yield from (taste.key for taste in found.values() if taste.stance and taste.stance.banned)
    yield from (key for subject in private for key in bank.raised_in(subject) if key in found)
    for key, taste in found.items():
        if key not in bank.categories and any(mentions(fold(taste.name), subject) for subject in subjects):
            yield key
    disliked = [fact.key for fact in scene.usable("dislikes")[-_COUNTED_FACTS:]]
    for subject in (*avoided, *disliked):
        for key, part in bank.meant_by(subject):
            if (touched := found.get(key)) is None:
                continue
            # Avoiding football leaves their basketball alone, and disliking horror films a love of films.
            is_spared = touched.is_met if part else subject in disliked and touched.is_known and touched.touches
            if not is_spared:
                yield key
