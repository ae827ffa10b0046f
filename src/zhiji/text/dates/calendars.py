"""Calendar arithmetic: weeks, months and years as ranges of days, and the lunar calendar."""

import calendar
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

Unit = Literal["day", "week", "weekend", "fortnight", "month", "quarter", "year"]
Part = Literal["start", "middle", "end", "first half", "second half"]

DAYS_IN: dict[Unit, int] = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS_IN: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
_SHARES: dict[Part, tuple[float, float]] = {
    "start": (0, 1 / 3),
    "middle": (1 / 3, 2 / 3),
    "end": (2 / 3, 1),
    "first half": (0, 0.496),  # 30 June is the 181st day of 365
    "second half": (0.496, 1),
}


class Days(NamedTuple):
    """Inclusive."""

    first: date
    last: date


def one_day(day: date) -> Days:
    return Days(day, day)


def clamped(year: int, month: int, day: int) -> date:
    """Months may overflow into other years; a day that the month lacks becomes its last."""
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, min(day, calendar.monthrange(year, month)[1]))


def months(year: int, month: int, count: int = 1) -> Days:
    return Days(clamped(year, month, 1), clamped(year, month + count - 1, 31))


def moved(day: date, unit: Unit, count: float) -> date:
    if unit in DAYS_IN:
        return day + timedelta(round(count * DAYS_IN[unit]))
    whole, rest = divmod(count * _MONTHS_IN[unit], 1)
    return clamped(day.year, day.month + int(whole), day.day) + timedelta(round(rest * 30))


def period(day: date, unit: Unit) -> Days:
    """The week, month or other period in which a day falls. Weeks start on Monday."""
    if unit == "day":
        return one_day(day)
    if count := _MONTHS_IN.get(unit):
        return months(day.year, day.month - (day.month - 1) % count, count)
    monday = day - timedelta(day.weekday())
    return Days(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(DAYS_IN[unit] - 1))


def part_of(days: Days, part: Part) -> Days:
    length = (days.last - days.first).days + 1
    start, end = (round(share * length) for share in _SHARES[part])
    return Days(days.first + timedelta(min(start, length - 1)), days.first + timedelta(max(end - 1, 0)))


def weekday_from(day: date, weekday: int) -> date:
    """The first such weekday on or after a day. Monday is 1."""
    return day + timedelta((weekday - day.isoweekday()) % 7)


@lru_cache(maxsize=512)
def from_lunar(year: int, month: int, day: int) -> date:
    """The 30th of a month of 29 days is its last day."""
    from lunar_python import LunarMonth, Solar

    if not (1 <= month <= 12 and 1 <= day <= 30):
        raise ValueError(f"The lunar calendar has no day {day} of month {month}")
    lunar = LunarMonth.fromYm(year, month)
    first = Solar.fromJulianDay(lunar.getFirstJulianDay())
    return date(first.getYear(), first.getMonth(), first.getDay()) + timedelta(min(day, lunar.getDayCount()) - 1)


def to_lunar(day: date) -> tuple[int, int]:
    """Month and day. A leap month counts as the month that it repeats."""
    from lunar_python import Solar

    lunar = Solar.fromYmd(day.year, day.month, day.day).getLunar()
    return abs(lunar.getMonth()), lunar.getDay()


@lru_cache(maxsize=64)
def solar_term(year: int, name: str) -> date:
    from lunar_python import Solar

    day = Solar.fromYmd(year, 6, 1).getLunar().getJieQiTable()[name]
    return date(day.getYear(), day.getMonth(), day.getDay())
