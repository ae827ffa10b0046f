"""Birthdays, solar or lunar, in the one spelling that is stored."""

import re
from datetime import date

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources
from zhiji.text.dates import calendars
from zhiji.text.dates.spans import full_year, resolve
from zhiji.text.dates.words import date_words
from zhiji.text.patterns import compiled

_BIRTHDAY = re.compile(r"(lunar )?(?:([0-9]{4})-)?([0-9]{2})-([0-9]{2})")
_LEAP_YEAR = 2000


def read_birthday(resources: Resources, folded: str, today: date) -> str | None:
    """MM-DD or YYYY-MM-DD, after "lunar " for a lunar birthday; None when the text names no single day."""
    if own := _BIRTHDAY.fullmatch(folded.strip()):
        return _birthday(int(own[2]) if own[2] else None, int(own[3]), int(own[4]), lunar=bool(own[1]))
    words = date_words(resources)
    found = list(words.expressions(folded, birthday=True))
    dated = [said for said in found if said.month and said.day]
    # The word "lunar" may stand apart from its date, unless there are two dates to choose from.
    lunar = len(dated) < 2 and bool(compiled(words.lunar).search(folded))
    for said in dated or sorted(found, key=lambda said: not said.festival):
        if said.festival and said.festival.lunar:
            return _birthday(None, said.festival.month, said.festival.day, lunar=True)
        if said.month and said.day:
            year = None if said.year is None else full_year(said.year, today)
            is_birth = year is not None and (year, said.month, said.day) <= (today.year, today.month, today.day)
            return _birthday(year if is_birth else None, said.month, said.day, lunar=said.lunar or lunar)
        days = resolve(said, today, "nearest")
        if days and days.first == days.last:
            month, day = calendars.to_lunar(days.first) if lunar else (days.first.month, days.first.day)
            return _birthday(None, month, day, lunar=lunar)
    return None


def _birthday(year: int | None, month: int, day: int, *, lunar: bool) -> str | None:
    if lunar:
        exists = 1 <= month <= 12 and 1 <= day <= 30
    else:
        exists = 1 <= month <= 12 and day >= 1 and calendars.clamped(year or _LEAP_YEAR, month, day).day == day
    return f"{'lunar ' if lunar else ''}{f'{year:04}-' if year else ''}{month:02}-{day:02}" if exists else None


def next_birthday(value: str, today: date) -> date:
    """Today or later. In a year that lacks the day, it is the last day of the month."""
    parts = _BIRTHDAY.fullmatch(value)
    if not parts or not _birthday(None, int(parts[3]), int(parts[4]), lunar=bool(parts[1])):
        raise InvalidInputError('A birthday is MM-DD or YYYY-MM-DD, after "lunar " for a lunar one.')
    on = calendars.from_lunar if parts[1] else calendars.clamped
    days = (on(year, int(parts[3]), int(parts[4])) for year in range(today.year - 1, today.year + 2))
    return next(day for day in days if day >= today)
