"""Puts a day, a time of day and a repeat together, as the moment that someone means."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from dateutil.rrule import rrulestr

from zhiji.resources import Resources
from zhiji.text.dates.clock import Clock, read_clock, read_delay, read_repeat
from zhiji.text.dates.spans import DateMention, Preference, find_dates

_USUAL = Clock((time(9),), is_exact=False)
_END_OF_THE_NIGHT = 4
_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class When:
    """As much as was said. A `delay` is counted from now, whatever the clocks do meanwhile."""

    day: date | None = None
    clock: Clock | None = None
    delay: timedelta | None = None
    repeat: str | None = None
    next_day: date | None = None  # what the same words mean once today is over: "on Monday", said on a Monday

    def __bool__(self) -> bool:
        return bool(self.day or self.clock or self.delay or self.repeat)


def read_day(resources: Resources, folded: str, today: date, prefer: Preference) -> DateMention | None:
    """For words that are known to be a time, where "fri" and "the 20th" are days with no "on" before them."""
    found = (find_dates(resources, lead + folded, today, prefer=prefer) for lead in ("", "on ", "on the ", "in "))
    return next((dates[0] for dates in found if dates), None)


def read_when(resources: Resources, folded: str, now: datetime) -> When:
    """`now` is by the speaker's clock."""
    today, repeat = now.date(), read_repeat(resources, folded)
    clock, delay = read_clock(resources, folded), None if repeat else read_delay(resources, folded)
    day, later = (read_day(resources, folded, one, "future") for one in (today, today + _DAY))
    if day is None or later is None or (repeat and ";BY" in repeat):
        return When(None, clock, delay, repeat)
    is_relative = later.first - day.first == _DAY
    if is_relative and day.first == today + _DAY and now.hour < _END_OF_THE_NIGHT:
        return When(today, clock, delay, repeat)  # Before they have slept, "tomorrow" is the day that has begun.
    return When(
        today if day.first < today <= day.last else day.first,
        clock,
        delay,
        repeat,
        None if is_relative else later.first,
    )


def first_moment(when: When, now: datetime) -> datetime | None:
    """The first that fits and is still to come, in the zone of `now`."""
    if when.delay:
        return (now.astimezone(UTC) + when.delay).astimezone(now.tzinfo)
    if not when:
        return None
    if when.repeat and "HOURLY" in when.repeat and not when.clock:
        return next_moment(when.repeat, now.replace(second=0, microsecond=0), now)
    clock = when.clock or _USUAL
    days = filter(None, (when.day, when.next_day)) if when.day else (now.date(), now.date() + _DAY)
    times = clock.times[:1] if when.repeat or when.next_day else clock.times
    moments = [datetime.combine(day + _DAY * clock.is_next_day, one, now.tzinfo) for day in days for one in times]
    if when.repeat and (";BY" in when.repeat or when.day):
        return next_moment(when.repeat, moments[0], now)
    return next((moment for moment in moments if moment > now), None)


def next_moment(repeat: str, start: datetime, after: datetime) -> datetime:
    """By the clock of `start`, so that nine stays nine when the clocks change."""
    moment = rrulestr(repeat, dtstart=start).after(after)
    assert moment  # No rule that fits `REPEAT` has an end.
    return moment
