"""Resolves dates against the day on which they were said."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from dateutil.easter import easter

from zhiji.resources import Resources
from zhiji.text.dates import calendars
from zhiji.text.dates.calendars import Days, moved, one_day, period
from zhiji.text.dates.words import Expression, Festival, date_words
from zhiji.text.patterns import compiled
from zhiji.text.spelling import Span

Preference = Literal["past", "future", "nearest"]

_LOOK_BACK = 12


@dataclass(frozen=True, slots=True)
class DateMention:
    """`first` and `last` are inclusive, and equal for a single day."""

    span: Span
    first: date
    last: date


def find_dates(resources: Resources, folded: str, today: date, *, prefer: Preference = "nearest") -> list[DateMention]:
    """`prefer` settles what the words leave open, such as which Friday "on Friday" is."""
    words = date_words(resources)
    mentions: list[DateMention] = []
    for said in words.expressions(folded):
        start, end = said.span
        previous = mentions[-1] if mentions else None
        if previous and compiled(words.through).fullmatch(folded, previous.span.end, start):
            is_relative = said.shift is not None or said.years is not None or said.days or said.form == "ago"
            days = resolve(said, today, prefer) if is_relative else resolve(said, previous.first, "future")
            if days and days.last >= previous.first:
                mentions[-1] = DateMention(Span(previous.span.start, end), previous.first, days.last)
                continue
        since = compiled(words.since).search(folded, max(start - _LOOK_BACK, 0), start)
        if days := resolve(said, today, "past" if since else prefer):
            mentions.append(DateMention(said.span, days.first, max(days.last, today) if since else days.last))
    return mentions


def resolve(said: Expression, today: date, prefer: Preference) -> Days | None:
    with suppress(ValueError, OverflowError):  # No such day: 31 June, or a million years ago.
        if said.form == "calendar":
            days = _on_calendar(said, today, prefer)
        elif said.form == "weekday":
            days = _on_weekday(said, today, prefer)
        elif said.form == "period":
            days = _in_period(said, today, prefer)
        else:
            days = _counted(said, today)
        return calendars.part_of(days, said.part) if said.part else days
    return None


def _choose(occurrence: Callable[[int], Days], steps: Iterable[int], today: date, prefer: Preference) -> Days:
    """Raises ValueError when no occurrence fits."""
    options = []
    for step in steps:
        with suppress(ValueError):  # Not every year has a 29 February, nor every month a 31st.
            options.append(occurrence(step))
    if prefer == "past":
        return max(days for days in options if days.first <= today)
    if prefer == "future":
        return min(days for days in options if days.last >= today)
    return min(reversed(options), key=lambda days: max(days.first - today, today - days.last))


def _on_calendar(said: Expression, today: date, prefer: Preference) -> Days:
    if said.year is not None:
        return _in_year(said, full_year(said.year, today))
    if said.years is not None:
        days = _in_year(said, today.year + said.years)
        # This year's New Year's Eve falls in the last month of the lunar year before.
        is_late = days.first.year > today.year + said.years and said.festival
        return _in_year(said, today.year + said.years - 1) if is_late else days
    reach = 4 if (said.month, said.day) == (2, 29) else 1
    years = range(today.year - reach - (today.month < 3), today.year + reach + 1)
    if not said.shift:
        return _choose(lambda year: _in_year(said, year), years, today, prefer)
    # "Last summer" and "next June" are never the one that is under way.
    current = _choose(lambda year: _in_year(said, year), years, today, "nearest")
    edge = current if current.first <= today <= current.last else one_day(today)
    if said.shift < 0:
        return _choose(lambda year: _in_year(said, year), years, edge.first - timedelta(1), "past")
    return _choose(lambda year: _in_year(said, year), years, edge.last + timedelta(1), "future")


def full_year(year: int, today: date) -> int:
    if year >= 100:
        return year
    latest = today.year + 10
    return latest - (latest - year) % 100


def _in_year(said: Expression, year: int) -> Days:
    if said.festival:
        return one_day(_festival_day(said.festival, year))
    if said.season:
        return calendars.months(year, *said.season)
    if said.month is None:
        return calendars.months(year, 1, 12)
    on = calendars.from_lunar if said.lunar else date
    if said.day is not None:
        return Days(on(year, said.month, said.day), on(year, said.month, max(said.until or 0, said.day)))
    first = on(year, said.month, 1)
    return Days(first, on(year, said.month, 30)) if said.lunar else period(first, "month")


def _festival_day(festival: Festival, year: int) -> date:
    if festival.easter:
        return easter(year)
    if festival.term:
        return calendars.solar_term(year, festival.term)
    day = (calendars.from_lunar if festival.lunar else date)(year, festival.month, festival.day)
    return calendars.weekday_from(day, festival.weekday) if festival.weekday else day


def _on_weekday(said: Expression, today: date, prefer: Preference) -> Days:
    def in_week(step: int) -> Days:
        return one_day(today + timedelta(7 * step + (said.weekday or 1) - today.isoweekday()))

    if said.unit == "week" or (said.shift or 0) > 0:
        return in_week(said.shift or 0)
    if said.shift:  # "Last Friday" is the latest one, even within this week.
        return _choose(in_week, (-1, 0), today - timedelta(1), "past")
    return _choose(in_week, (-1, 0, 1), today, "future" if said.shift == 0 and prefer == "nearest" else prefer)


def _in_period(said: Expression, today: date, prefer: Preference) -> Days:
    if said.days:
        return Days(today + timedelta(said.days[0]), today + timedelta(said.days[1]))
    if said.years is not None:
        return period(moved(today, "year", said.years), "year")

    def occurrence(step: int) -> Days:
        if said.day is not None:
            return one_day(moved(today, "month", step).replace(day=said.day))
        return period(moved(today, said.unit, step), said.unit)

    if said.shift is not None:
        return occurrence(said.shift)
    if said.part:  # "The end of the month" is of this month, unless that lies on the wrong side of today.
        days = calendars.part_of(occurrence(0), said.part)
        return occurrence((prefer == "future" and days.last < today) - (prefer == "past" and days.first > today))
    return _choose(occurrence, range(-2, 3), today, prefer)


def _counted(said: Expression, today: date) -> Days:
    day = moved(today, said.unit, -said.count if said.form in ("ago", "past") else said.count)
    if said.form in ("past", "coming"):
        return Days(min(day, today), max(day, today))
    if said.unit not in calendars.DAYS_IN:
        return period(day, said.unit if said.count % 1 == 0 else "month")
    # Looking back, people round to whole weeks; a plan for "in two weeks" means the day.
    slack = timedelta(3 if said.form == "ago" and said.unit != "day" else 0)
    return Days(day - slack, day + slack)
