"""Reads times of day, delays and repeats. The words are in data/times/."""

import re
from dataclasses import dataclass
from datetime import time, timedelta
from functools import cache

from zhiji.resources import Resources
from zhiji.text.numbers import any_of, read_number
from zhiji.text.patterns import compiled

_PLACEHOLDER = re.compile(r"<<(\w+)>>")
_PART = r"(?<![a-z])(?P<part><<part>>)s?(?![a-z])"
_FIRST_WAKING_HOUR = 7
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_MINUTES_IN = {"MINUTELY": 1, "HOURLY": 60}
_LONGEST_INTERVAL = 366
# The repeats that can be stored, as iCalendar writes them. Each has an occurrence within a year of any day.
REPEAT = re.compile(
    r"FREQ=(HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY)(;INTERVAL=[1-9]\d{0,2})?"
    rf"|FREQ=WEEKLY(;INTERVAL=[1-9]\d{{0,2}})?;BYDAY=(,?\b({'|'.join(_WEEKDAYS)})){{1,7}}"
    r"|FREQ=MONTHLY;BYMONTHDAY=(-1|[1-9]|[12]\d|3[01])"
)


@dataclass(frozen=True, slots=True)
class _Part:
    """A part of the day: the hours that lie in it, and the one that is meant where none is given."""

    first: int
    last: int
    usual: int | None = None


@dataclass(frozen=True, slots=True)
class _Language:
    clocks: list[str]
    delays: list[str]
    repeats: list[str]
    count: dict[str, int]
    number: dict[str, int]
    minutes: dict[str, int]
    part: dict[str, _Part]
    unit: dict[str, str]
    weekday: dict[str, list[int]]
    through: str

    def matches(self, patterns: list[str], folded: str) -> dict[str, str] | None:
        """The groups of the first pattern that is found."""
        for pattern in patterns:
            if found := compiled(_PLACEHOLDER.sub(self._words, pattern)).search(folded):
                return {name: text for name, text in found.groupdict().items() if text is not None}
        return None

    def _words(self, placeholder: re.Match[str]) -> str:
        return f"(?:{any_of(getattr(self, placeholder[1]))})"

    def value(self, said: str) -> float:
        return float(said) if said[0].isdigit() else self.count.get(said) or read_number(self.number, said)


@dataclass(frozen=True, slots=True)
class Clock:
    """`times` are what the words could mean, likeliest first: "at 9" is morning or evening."""

    times: tuple[time, ...]
    is_exact: bool  # an hour was named, and not only a part of the day
    is_next_day: bool = False  # "tonight at 1"


@cache
def _languages(resources: Resources) -> list[_Language]:
    return list(resources.load_all("times", _Language).values())


def read_clock(resources: Resources, folded: str, start: int = 0) -> Clock | None:
    """The hour is looked for from `start`, and the part of the day anywhere, though first there."""
    languages = _languages(resources)
    named = ((one, one.matches([_PART], text)) for text in (folded[start:], folded) for one in languages)
    part = next((one.part[found["part"]] for one, found in named if found), None)
    for language in languages:
        if found := language.matches(language.clocks, folded[start:]):
            return _clock(language, found, language.part.get(found.get("part", "")) or part)
    return Clock((time(part.usual % 24),), False, part.usual >= 24) if part and part.usual else None


def _clock(language: _Language, found: dict[str, str], part: _Part | None) -> Clock | None:
    hour, minutes = int(language.value(found["hour"])), 0
    for name, sign in (("after", 1), ("before", -1)):
        if name in found:
            minutes = sign * (language.minutes.get(found[name]) or int(language.value(found[name])))
    if hour > 24 or abs(minutes) > 59:
        return None
    if hour > 12 or hour == 0 or (found["hour"].startswith("0") and not part):
        hours = [hour]
    elif part:
        hours = [min((hour % 12, hour % 12 + 12, hour % 12 + 24), key=lambda one: _distance(one, part))]
    else:  # Nobody means the small hours without saying so.
        hours = [hour % 12 + 12] if not _FIRST_WAKING_HOUR <= hour < 12 else [hour, hour + 12]
    totals = [60 * one + minutes for one in hours]
    return Clock(tuple(time(*divmod(total % 1440, 60)) for total in totals), True, totals[0] >= 1440)


def _distance(hour: int, part: _Part) -> int:
    return max(part.first - hour, hour - part.last, 0)


def read_delay(resources: Resources, folded: str) -> timedelta | None:
    """ "In twenty minutes". Delays of days are dates."""
    for language in _languages(resources):
        if found := language.matches(language.delays, folded):
            count = (language.value(found["count"]) if "count" in found else 0) + 0.5 * ("half" in found)
            if minutes := count * _MINUTES_IN.get(language.unit[found["unit"]], 0):
                return timedelta(minutes=minutes + (language.value(found["more"]) if "more" in found else 0))
    return None


def read_length(resources: Resources, folded: str) -> timedelta | None:
    """For words that are known to be a length of time: "two hours"."""
    return read_delay(resources, f"in {folded}") or read_delay(resources, f"{folded}后")


def read_repeat(resources: Resources, folded: str) -> str | None:
    """As a rule that fits `REPEAT`."""
    for language in _languages(resources):
        if found := language.matches(language.repeats, folded):
            rule = "FREQ=" + ("WEEKLY" if "days" in found else language.unit[found["unit"]])
            if 1 < (count := int(language.value(found.get("count", "1")))) <= _LONGEST_INTERVAL:
                rule += f";INTERVAL={count}"
            if "days" in found:
                rule += ";BYDAY=" + ",".join(_WEEKDAYS[day - 1] for day in _weekdays(language, found["days"]))
            elif "day" in found or "last" in found:
                rule += f";BYMONTHDAY={-1 if 'last' in found else int(language.value(found['day']))}"
            return rule if REPEAT.fullmatch(rule) else None
    return None


def _weekdays(language: _Language, said: str) -> list[int]:
    days = [day for word in compiled(any_of(language.weekday)).findall(said) for day in language.weekday[word]]
    is_range = len(days) == 2 and days[0] < days[1] and compiled(language.through).search(said)
    return list(range(days[0], days[1] + 1)) if is_range else sorted(set(days))
