"""Picks a topic, and the way into it that this person responds to."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from random import Random

from zhiji.facts.reply_preferences import current_preferences
from zhiji.interests.bank import Form, Opener, topic_bank
from zhiji.interests.feeds import fresh_items
from zhiji.interests.scores import UNTRIED_SCORE, Taste, is_avoided, tastes
from zhiji.messages.raised import Opening, raised, wording_id
from zhiji.messages.scene import Scene
from zhiji.storage.records import Purpose, Reaction
from zhiji.text.spelling import fold, mentions
from zhiji.text.templates import filled
from zhiji.types import FreshItem, Suggestion

KNOWN_SHARE = 0.7
_NEWS = "news"
_JUST_RAISED = timedelta(days=3)
_JUST_RAISED_WEIGHT = 0.05
_UNTRIED_CATEGORY_WEIGHT = 3
_MENTIONED_WEIGHT = 30
_NOT_FOLLOWED_UP_WEIGHT = 10
_ASKED_FOR_WEIGHT = 20
_FRESH_WEIGHT = 8
_GENERAL_WEIGHT = 0.3
_REPEAT_WEIGHT = 1e-6
_WORTH = {Reaction.EAGER: 1.0, Reaction.MILD: 0.4, Reaction.BRUSH_OFF: 0.0}


@dataclass(frozen=True, slots=True)
class Proposal:
    suggestion: Suggestion
    opening: Opening


class Suggester:
    """The same person, history and time give the same suggestions."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._bank = scene, topic_bank(scene.resources)
        self._random = Random(f"{scene.user_id} {scene.at.timestamp()}")
        self._wish = current_preferences(scene.shard).get("opening")
        everything = list(tastes(scene).values())
        self._open = [taste for taste in everything if taste.is_open(scene.now.date()) and self._is_topical(taste)]
        self._tried = {taste.category for taste in everything if taste.is_met}
        self._appeal = _appeal(everything)
        titled = [(item, fold(item.title)) for item in fresh_items(scene) if not is_avoided(scene, item.title)]
        self._items = [(item, title, list(self._bank.raised_in(title))) for item, title in titled]

    def next(self) -> Proposal | None:
        """Never the same topic twice. None when every topic is banned, resting or used."""
        while self._open:
            known = [taste for taste in self._open if taste.is_known]
            others = [taste for taste in self._open if not taste.is_known]
            pool = known if known and (not others or self._random.random() < KNOWN_SHARE) else others
            (taste,) = self._random.choices(pool, [self._weight(taste) for taste in pool])
            self._open.remove(taste)
            if proposal := self._propose(taste):
                return proposal
        return None

    def _own_openers(self, taste: Taste) -> list[Opener]:
        topic = self._bank.topic(taste.key, self._scene.language)
        return topic.openers if topic else []

    def _is_topical(self, taste: Taste) -> bool:
        """The general openers suit only a topic that has come up."""
        return bool(self._own_openers(taste) or taste.touches or (taste.stance and taste.stance.score is not None))

    def _weight(self, taste: Taste) -> float:
        weight, asked_at = taste.score, raised(self._scene.shard, Purpose.TOPIC, taste.key).asked_at
        if not taste.is_known:
            weight = (0.05 + taste.score) ** 2 * (1 if taste.category in self._tried else _UNTRIED_CATEGORY_WEIGHT)
            if taste.is_theirs and taste.score > UNTRIED_SCORE:
                weight *= _MENTIONED_WEIGHT * (1 if asked_at else _NOT_FOLLOWED_UP_WEIGHT)
            # An angle that works is tried on other subjects.
            weight *= max((self._appeal.get(opener.angle, 1) for opener in self._own_openers(taste)), default=1)
        if asked_at and self._scene.at - asked_at < _JUST_RAISED:
            return weight * _JUST_RAISED_WEIGHT
        return weight * (_FRESH_WEIGHT if self._items_on(taste) else 1)

    def _items_on(self, taste: Taste) -> list[FreshItem]:
        """An item that fits no topic is simply news."""
        items = []
        for item, title, keys in self._items:
            if taste.key in (keys or [_NEWS]) or mentions(title, fold(taste.name)):
                items.append(item)
        return items

    def _ways_in(self, taste: Taste) -> list[tuple[Opener, FreshItem | None, float]]:
        own = self._own_openers(taste)
        ways: list[tuple[Opener, FreshItem | None, float]] = [(opener, None, 1) for opener in own]
        is_in_their_words = taste.key == taste.fact_id
        for opener in self._bank.general(self._scene.language, quoted=is_in_their_words):
            if opener.form == Form.ITEM:
                ways += [(opener, item, _FRESH_WEIGHT) for item in self._items_on(taste)]
            elif taste.is_theirs if opener.form == Form.KNOWN else taste.is_known or not own:
                ways.append((opener, None, _GENERAL_WEIGHT))
        return ways

    def _propose(self, taste: Taste) -> Proposal | None:
        used = raised(self._scene.shard, Purpose.TOPIC, taste.key).wordings
        options, weights = [], []
        for opener, item, weight in self._ways_in(taste):
            cited = {"title": item.title, "source": item.source} if item else {}
            text = filled(opener.text, name=taste.name, **cited)
            wording = wording_id(item.title if item else opener.text)
            if not is_avoided(self._scene, text):
                weight *= self._appeal.get(opener.style, 1) * self._appeal.get(opener.angle, 1)
                weight *= _ASKED_FOR_WEIGHT if opener.style == self._wish else 1
                options.append((opener, text, wording, item))
                weights.append(weight * (_REPEAT_WEIGHT if wording in used else 1))
        if not options:
            return None
        ((opener, text, wording, item),) = self._random.choices(options, weights)
        pool, angle = "known" if taste.is_known else "exploration", opener.angle or None
        url = item.url if item else None
        why = f"A topic from the {pool} pool (score {taste.score:.2f})."
        return Proposal(
            Suggestion(text, taste.name, taste.category, pool, opener.form, opener.style, angle, url),
            Opening(Purpose.TOPIC, taste.key, text, why, taste.fact_id, None, wording, opener.style, angle),
        )


def topic_openings(scene: Scene) -> list[Opening]:
    proposal = Suggester(scene).next()
    return [proposal.opening] if proposal else []


def _appeal(everything: list[Taste]) -> dict[str, float]:
    """A weight for each style and angle: 1 when it is untried, and up to 8 when it always works."""
    tries: Counter[str] = Counter()
    worth: dict[str, float] = {}
    for touch in (touch for taste in everything for touch in taste.touches):
        for name in filter(None, (touch.style, touch.angle)):
            tries[name] += 1
            # An angle that they bring up themselves is one that they like.
            worth[name] = worth.get(name, 0) + (_WORTH[touch.reaction] if touch.opener_id else 1)
    return {name: (2 * (worth[name] + 1) / (count + 2)) ** 3 for name, count in tries.items()}
