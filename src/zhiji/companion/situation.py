"""All that is known of a turn by the time its brief is planned."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from zhiji.companion.raised import Opening
from zhiji.memory.episodes import Episode
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.profile import attribute_of
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.shard import Shard
from zhiji.understand.moments import Moment
from zhiji.understand.passage import Passage
from zhiji.understand.reading import Reading


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of a spoken control. `name` picks the template's wording."""

    name: str
    details: dict[str, Any] = field(default_factory=dict)
    unstored: bool = False  # neither the message nor its reply is kept
    is_discreet: bool = False  # nothing is recalled, since that would bring up the very things that they want gone
    text: str | None = None  # how it was worded the first time, for a request that is repeated


@dataclass(frozen=True, slots=True)
class Scene:
    """One person at one time, whether or not they have just written."""

    settings: Settings
    resources: Resources
    shard: Shard
    user_id: str
    at: datetime
    zone: tzinfo
    language: str

    @property
    def now(self) -> datetime:
        """By their own clock."""
        return self.at.astimezone(self.zone)

    def days_since(self, earlier: datetime) -> int:
        return (self.now.date() - earlier.astimezone(self.zone).date()).days

    def may_use(self, fact: StoredFact | None) -> bool:
        return fact is not None and fact.is_usable(attribute_of(self.resources, fact.attribute), self.at)

    def may_raise(self, opening: Opening) -> bool:
        """Its text quotes its fact, which may hold the words of a removed one."""
        fact = self.shard.table(StoredFact).get(opening.fact_id)
        return fact is None or not fact.withheld

    def usable(self, *attributes: str, person_id: str | None = None) -> list[StoredFact]:
        index = self.shard.view(FactIndex)
        return [fact for name in attributes for fact in index.standing(person_id, name) if self.may_use(fact)]


@dataclass(frozen=True, slots=True)
class Situation(Scene):
    session: str
    moment: Moment
    reading: Reading
    searchable: Passage  # the message as recall's encoder read it
    preferences: dict[str, str]
    outcomes: list[Outcome]
    episode: Episode | None  # None when the message is not stored
    learnt: list[StoredFact]
    checkin: Episode | None  # one that the message may be answering

    def did(self, name: str) -> bool:
        return any(outcome.name == name for outcome in self.outcomes)


@dataclass(frozen=True, slots=True)
class Cue:
    """A line for the brief. `section` names the template macro that words `data`."""

    section: str
    why: str
    data: dict[str, Any] = field(default_factory=dict)
    ref: str | None = None
    required: bool = False  # kept even when the budget is spent
    opening: Opening | None = None
    text: str | None = None  # its wording, where an earlier brief has settled that
