"""What a message asserts, before it is merged with what is already known."""

from dataclasses import dataclass
from datetime import date
from functools import cache

from zhiji.records import Kind
from zhiji.resources import Resources


@dataclass(frozen=True, slots=True)
class Someone:
    """A person other than the speaker. `relationship` is a key of data/relationships.toml."""

    relationship: str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    attribute: str  # a key of data/attributes.toml
    value: str
    quote: str  # the shortest stretch of the message that supports it, exactly as typed
    confidence: float
    topic: str = "other"
    about: Someone | None = None  # None is the speaker
    holds: bool = True  # False withdraws the value: "I quit smoking"
    change: bool = False  # the speaker marked it as a change or a correction: "we moved", 打错了
    on: date | None = None  # when an event happens, or a goal is due


@dataclass(frozen=True, slots=True)
class Attribute:
    kind: Kind
    en: str
    zh: str
    single: bool = False
    stable: bool = False
    opposite: str | None = None
    reaches: tuple[str, ...] = ()
    nests: bool = False
    fades_after_days: int | None = None
    safety: bool = False
    sensitive: bool = False


@dataclass(frozen=True, slots=True)
class Relationship:
    en: list[str]
    zh: list[str]
    single: bool = False
    gender: str | None = None
    importance: int = 3
    broader: str | None = None


@cache
def attributes(resources: Resources) -> dict[str, Attribute]:
    return resources.load("attributes.toml", dict[str, Attribute])


@cache
def relationships(resources: Resources) -> dict[str, Relationship]:
    return resources.load("relationships.toml", dict[str, Relationship])
