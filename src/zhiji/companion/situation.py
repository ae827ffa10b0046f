"""All that is known of a turn by the time its brief is planned."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from zhiji.memory.episodes import Episode
from zhiji.memory.facts import StoredFact
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.shard import Shard
from zhiji.understand.passage import Passage
from zhiji.understand.reading import Reading


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of a spoken control. `name` picks the template's wording."""

    name: str
    details: dict[str, Any] = field(default_factory=dict)
    unstored: bool = False  # the message names what is to be forgotten, so neither it nor its reply is kept


@dataclass(frozen=True, slots=True)
class Situation:
    settings: Settings
    resources: Resources
    shard: Shard
    at: datetime
    zone: tzinfo
    session: str
    language: str
    reading: Reading
    searchable: Passage  # the message as recall's encoder read it
    preferences: dict[str, str]
    outcome: Outcome | None
    episode: Episode | None  # None when the message is not stored
    learnt: list[StoredFact]


@dataclass(frozen=True, slots=True)
class Cue:
    """A line for the brief. `section` names the template macro that words `data`."""

    section: str
    why: str
    data: dict[str, Any] = field(default_factory=dict)
    ref: str | None = None
    required: bool = False  # kept even when the budget is spent
