"""Brings ages, birthdays and time zones to the one spelling that is stored."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources
from zhiji.text.dates import read_birthday
from zhiji.text.numbers import read_number
from zhiji.text.patterns import compiled
from zhiji.text.spelling import fold
from zhiji.text.zones import parse_zone

_OLDEST_AGE = 115
_WRITTEN_ZONE = re.compile(r"(?:utc|gmt) ?[+-] ?\d[\d:]*|[a-z]+/[a-z_/]+")
_DOSE = re.compile(r"[\d.]+ ?\w{0,3}")
# 三四岁 is "three or four", and 8 months is not 8.
_NO_AGE = re.compile(
    r"[一二两三四五六七八九]{2}|[几多百千万]|\d ?[-~] ?\d|month|week|\d ?(mo|wk)|月|周(?!岁)|\d0s|ties\b"
)


@dataclass(frozen=True)
class ValueWords:
    """See data/values/en.toml."""

    pointers: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    joiners: list[str] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)
    pronouns: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)
    zones: dict[str, str] = field(default_factory=dict)
    everyday_names: str = ""


@cache
def value_words(resources: Resources) -> ValueWords:
    """Of every language together, since people mix them."""
    files = resources.load_all("values", ValueWords).values()
    zones: dict[str, list[str]] = {}
    for zone, said in (pair for file in files for pair in file.zones.items()):
        zones.setdefault(zone, []).append(said)
    return ValueWords(
        [word for file in files for word in file.pointers],
        [word for file in files for word in file.whole],
        [word for file in files for word in file.joiners],
        [pair for file in files for pair in file.statements],
        {word: gender for file in files for word, gender in file.pronouns.items()},
        {word: number for file in files for word, number in file.numbers.items()},
        {zone: "|".join(said) for zone, said in zones.items()},
        " ".join(file.everyday_names for file in files),
    )


def normalised(resources: Resources, attribute: str, typed: str, clause: str, today: date) -> str | None:
    """None when the words cannot be a value of that attribute. `clause` is folded, and holds them."""
    folded, words = fold(typed), value_words(resources)
    if attribute == "age":
        after = clause.partition(folded)[2][:8]
        years = (
            0 if _NO_AGE.search(folded) or _NO_AGE.match(after.lstrip(" 个")) else read_number(words.numbers, folded)
        )
        return str(years) if 0 < years <= _OLDEST_AGE else None
    if attribute == "birthday":
        # The word "lunar" often stands outside the date.
        return read_birthday(resources, folded, today) and read_birthday(resources, clause, today)
    if attribute == "timezone":
        return _zone(words, folded)
    is_fragment = (attribute in ("event", "goal") and len(typed) < 2 and folded not in words.pointers) or (
        attribute == "medication" and _DOSE.fullmatch(folded)
    )
    return None if is_fragment else typed


def _zone(words: ValueWords, folded: str) -> str | None:
    written = _WRITTEN_ZONE.search(folded)
    named = (zone for zone, said in words.zones.items() if compiled(f"(?:{said})(?![a-z])").match(folded))
    try:
        return str(parse_zone(written[0].replace(" ", "") if written else next(named, "")))
    except InvalidInputError:
        return None
