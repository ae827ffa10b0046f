"""How the person wants to be answered from now on, as opposed to how they want one piece of work done."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.reader.claims import LIKELY
from zhiji.reader.network import Mark
from zhiji.reader.passage import Passage
from zhiji.reader.quotes import is_within
from zhiji.resources import Resources
from zhiji.text.spelling import Span, fold


@dataclass(frozen=True, slots=True)
class Preferences:
    lasting: dict[str, str | None] = field(default_factory=dict)  # None clears
    withdrawn: dict[str, str] = field(default_factory=dict)  # no longer wanted, with nothing implied in its place


@dataclass(frozen=True, slots=True)
class _Setting:
    names: list[str]
    values: dict[str, list[str]]


def read_preferences(resources: Resources, passage: Passage, marks: list[Mark], own: list[Span]) -> Preferences:
    settings, read = _settings(resources), Preferences()
    names = {value: name for name, setting in settings.items() for value in setting.values if name != "language"}
    for mark in marks:
        if mark.confidence < LIKELY or mark.is_mention or not is_within(own, mark.start, mark.end):
            continue
        given = (
            ("language", passage.text[mark.start : mark.end])
            if mark.label == "language"
            else (names.get(mark.label), mark.label)
        )
        name, value = (given[0] and preference_meant(resources, given[0], given[1])) or (None, None)
        if name and value and mark.stance == "end":
            read.withdrawn[name] = value
        elif name and value:
            read.lasting[name] = value
    return read


@cache
def _settings(resources: Resources) -> dict[str, _Setting]:
    return resources.load("preferences/settings.toml", dict[str, _Setting])


def parse_preference(resources: Resources, name: str, value: str | None) -> tuple[str, str | None]:
    """The stored spelling of a preference given by name. An empty value is None, which clears it."""
    settings = _settings(resources)
    key = _look_up("preference", name, {key: setting.names for key, setting in settings.items()})
    if value is None or (isinstance(value, str) and not fold(value).strip()):
        return key, None
    return key, _look_up(key, value, settings[key].values)


def preference_meant(resources: Resources, name: str, value: Any) -> tuple[str, str | None] | None:
    """Like `parse_preference`, for another program's name and value, which need not have a counterpart."""
    try:
        return parse_preference(resources, name, value)
    except InvalidInputError:
        return None


def _look_up(what: str, given: object, spellings: dict[str, list[str]]) -> str:
    plain = fold(given).strip().replace("_", "-") if isinstance(given, str) else ""
    # A language tag's region does not change the language: zh-TW, en-GB.
    for candidate in (plain, plain.partition("-")[0] if what == "language" else plain):
        for key, others in spellings.items():
            if candidate == key or candidate in others:
                return key
    raise InvalidInputError(f"Unknown {what} {given!r:.60}. Use one of: {', '.join(spellings)}.")
