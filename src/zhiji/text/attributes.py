"""The attributes that a fact can have, and the relationships that a person can have."""

from dataclasses import dataclass
from functools import cache

from zhiji.resources import Resources
from zhiji.text.spelling import fold
from zhiji.types import Kind

RELATIONSHIP = "relationship"  # the attribute
NAMES = ("name", "nickname")
PLANS = ("event", "goal")
GROWTH = ("height", "weight")
CHILDREN = ("child", "daughter", "son")  # relationships
CLOSE_FAMILY = 5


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


def attribute_of(resources: Resources, name: str) -> Attribute:
    """An attribute that the data files do not list holds many values and never fades."""
    return attributes(resources).get(name) or Attribute(Kind.IDENTITY, name, name)


def label_of(relationship: str | None, kinds: dict[str, Relationship], language: str) -> str:
    """A relationship as a word of the language."""
    kind = kinds.get(relationship or "")
    return (kind.zh if language == "zh" else kind.en)[0] if kind else relationship or ""


def words_for(resources: Resources, relationship: str | None) -> list[str]:
    kind = relationships(resources).get(relationship or "")
    return [*kind.en, *kind.zh] if kind else [fold(relationship)] if relationship else []


def relationship_named(resources: Resources, word: str) -> str | None:
    """女儿 and "Daughter" are the one relationship."""
    word = fold(word)
    return next((key for key, kind in relationships(resources).items() if word in (key, *kind.en, *kind.zh)), None)
