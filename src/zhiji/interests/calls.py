"""What a person likes to talk about."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime

import msgspec

from zhiji.errors import InvalidInputError, NotFoundError, TooLargeError
from zhiji.interests.bank import topic_bank
from zhiji.interests.feeds import MOST_ITEMS, refresh_feeds, supply
from zhiji.interests.scores import EXPLORATION, REST, USER_INITIATED, public_interest, remove_taste, stance_on, tastes
from zhiji.interests.suggestions import Suggester
from zhiji.messages.scene import scene_of
from zhiji.privacy.copies import drop_briefs
from zhiji.storage.account import Account
from zhiji.text.inputs import checked_time, clean_field
from zhiji.text.spelling import excerpt, fold
from zhiji.types import Engagement, FreshItem, Interest, Suggestion

_MOST_SUGGESTIONS = 20
_TITLE_CHARACTERS = 140


class Interests:
    """`user.interests`. A topic is one of the bank, by its key or its name in any language, or any words at all."""

    def __init__(self, account: Account) -> None:
        self._account = account

    def all(self, *, at: datetime | None = None) -> list[Interest]:
        """The topics that have come up or been set, best first. Banned and resting ones are among them."""
        with self._account.read() as shard:
            scene = scene_of(self._account, shard, checked_time(at))
            met = [taste for taste in tastes(scene).values() if taste.is_met]
            return sorted((public_interest(scene, taste) for taste in met), key=lambda one: (one.banned, -one.score))

    def set(
        self,
        topic: str,
        score: float = 0.8,
        *,
        category: str | None = None,
        discovery_method: str | None = None,
        engagement_history: Iterable[Engagement] | None = None,
        at: datetime | None = None,
    ) -> Interest:
        """Adds an interest or sets its score, from which learning goes on. A ban or a rest stays."""
        if not isinstance(score, int | float) or not 0 <= score <= 1:
            raise InvalidInputError(f"A score is from 0 to 1, not {score!r}.")
        if discovery_method not in (None, USER_INITIATED, EXPLORATION):
            raise InvalidInputError(f"The discovery method is {USER_INITIATED} or {EXPLORATION}.")
        at = checked_time(at)
        details = {
            "category": category and self._account.storable(category, "category"),
            "discovery_method": discovery_method,
            "history": None if engagement_history is None else self._history(engagement_history),
        }
        given = {name: value for name, value in details.items() if value is not None}
        return self._change(topic, at, {"score": float(score), "at": at, **given}, learns=True)

    def ban(self, topic: str, *, at: datetime | None = None) -> Interest:
        """It is never raised again, in a suggestion, a question or a check-in."""
        return self._change(topic, checked_time(at), {"banned": True})

    def rest(self, topic: str, until: date | None = None, *, at: datetime | None = None) -> Interest:
        """It is not suggested before `until`, by default for 90 days."""
        at = checked_time(at)
        if until is not None and type(until) is not date:
            raise InvalidInputError(f"The end of a rest must be a date, not {until!r}.")
        return self._change(topic, at, {"retry_after": until or (at + REST).date()})

    def allow(self, topic: str, *, at: datetime | None = None) -> Interest:
        """Lifts a ban or a rest. That alone makes it no interest."""
        at = checked_time(at)
        return self._change(topic, at, {"banned": False, "retry_after": None, "allowed_at": at})

    def remove(self, topic: str, *, at: datetime | None = None) -> None:
        """Drops an interest, which only what they say afterwards can bring back. Facts, a ban and a rest stay."""
        topic = self._account.storable(topic, "topic")
        key = topic_bank(self._account.resources).named(topic)
        with self._account.write() as shard:
            scene = scene_of(self._account, shard, checked_time(at))
            named = [one for one in tastes(scene).values() if one.key == key or fold(one.name) == fold(topic)]
            if not any(taste.is_met for taste in named):
                raise NotFoundError(f"{topic!r} is not among their interests. Give it as the list of them does.")
            for taste in named:
                remove_taste(scene, taste)
            drop_briefs(shard)

    def suggest(self, count: int = 1, *, at: datetime | None = None) -> list[Suggestion]:
        """Openers on different topics. Stores nothing; `checkins.ask()` also says one and learns from the answer."""
        if type(count) is not int or not 1 <= count <= _MOST_SUGGESTIONS:
            raise InvalidInputError(f"The count is from 1 to {_MOST_SUGGESTIONS}, not {count!r}.")
        refresh_feeds(self._account.settings.feeds)
        with self._account.read() as shard:
            suggester = Suggester(scene_of(self._account, shard, checked_time(at)))
            return [proposal.suggestion for _ in range(count) if (proposal := suggester.next())]

    def supply(self, items: Iterable[FreshItem], *, at: datetime | None = None) -> None:
        """Fresh things that an opener may cite, for a week."""
        checked = [_checked_item(item) for item in items]
        if len(checked) > MOST_ITEMS:
            raise TooLargeError(f"At most {MOST_ITEMS} items can be supplied at once.")
        with self._account.learning() as shard:
            supply(shard, checked, checked_time(at))

    def _change(self, topic: str, at: datetime, changes: dict[str, object], *, learns: bool = False) -> Interest:
        """A refusal is kept even while learning is off."""
        topic, resources = self._account.storable(topic, "topic"), self._account.resources
        with self._account.write() as shard:
            if learns:
                self._account.require_learning(shard)
            stance = shard.update(stance_on(resources, shard, topic, at), **changes)
            drop_briefs(shard)
            scene = scene_of(self._account, shard, at)
            return public_interest(scene, tastes(scene)[topic_bank(resources).named(topic) or stance.id])

    def _history(self, entries: Iterable[Engagement]) -> tuple[Engagement, ...]:
        try:
            rows = msgspec.to_builtins(list(entries))
            history = msgspec.convert(rows, tuple[Engagement, ...])
        except (TypeError, msgspec.ValidationError) as error:
            raise InvalidInputError(f"Cannot use the engagement history: {error}") from None
        return tuple(
            replace(entry, note=entry.note and self._account.storable(entry.note, "note")) for entry in history
        )


def _checked_item(item: FreshItem) -> FreshItem:
    if not isinstance(item, FreshItem):
        raise InvalidInputError("An item must be a zhiji.FreshItem, with a title and a source.")
    if item.url and not clean_field(item.url, "URL").startswith(("http://", "https://")):
        raise InvalidInputError("An item's URL starts with http:// or https://.")
    title, source = clean_field(item.title, "title"), clean_field(item.source, "source")
    published = item.published and checked_time(item.published)
    return FreshItem(excerpt(title, _TITLE_CHARACTERS), excerpt(source, _TITLE_CHARACTERS), item.url, published)
