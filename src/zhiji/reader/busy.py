"""The times when a person says that they will be busy."""

import re
from datetime import date, datetime, time, timedelta

from zhiji.reader.moments import SCANNED_CHARACTERS, says
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.records import Busy
from zhiji.text.dates import find_dates
from zhiji.text.patterns import kept, phrasebooks

_UNSTATED = timedelta(hours=3)
_LONGEST = timedelta(days=31)
_PARTS_OF_DAY = {"evening": 24, "afternoon": 18, "morning": 12}
_CLOCK = re.compile(r"(\d+)(?::(\d\d))?")


def read_busy(resources: Resources, reading: Reading, now: datetime) -> Busy | None:
    """`now` is in their time zone. Where the words leave the end open, it errs towards silence."""
    passage = reading.passage
    if not says(resources, "busy", passage.folded) or len(passage.folded) > SCANNED_CHARACTERS:
        return None
    own = " ".join(passage.folded[start:end] for start, end in reading.own)
    if not says(resources, "busy", own) or says(resources, "not_busy", own):
        return None
    days = [day for day in find_dates(resources, own, now.date(), prefer="future") if day.last >= now.date()]
    last = max((day.last for day in days), default=now.date())
    start = now if not days or says(resources, "until", own) else max(now, _midnight(days[0].first, now))
    end = _stated_end(resources, own, max(now, _midnight(last, now)))
    if end is None:
        end = _midnight(last + timedelta(days=1), now) if days or says(resources, "all_day", own) else now + _UNSTATED
    return Busy(start, min(end, start + _LONGEST))


def _midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)


def _stated_end(resources: Resources, folded: str, since: datetime) -> datetime | None:
    midnight = _midnight(since.date(), since)
    if (clock := _number(resources, "until_clock", folded)) is not None:
        # "Until 3" is the next three o'clock, and nobody means the small hours.
        is_late = clock < 7 or (clock < 12 and says(resources, "after_noon", folded))
        ends = (midnight + timedelta(hours=clock + hours) for hours in ((12, 24) if is_late else (0, 12, 24)))
        return next((end for end in ends if end > since), None)
    if (hours := _number(resources, "for_hours", folded)) is not None:
        return since + timedelta(hours=hours)
    parts = (midnight + timedelta(hours=hour) for part, hour in _PARTS_OF_DAY.items() if says(resources, part, folded))
    return next((end for end in parts if end > since), None)


def _number(resources: Resources, name: str, folded: str) -> float | None:
    """The hours that a pattern marks, in digits or words. Half an hour is added where the text says so."""
    for book in phrasebooks(resources, "moments"):
        if match := book[name].search(folded):
            said, half = folded[slice(*kept(match))], 0.5 if book["half"].search(match[0]) else 0.0
            if clock := _CLOCK.fullmatch(said):
                return int(clock[1]) + int(clock[2] or 0) / 60 + half
            return next((hour + half for hour in range(1, 13) if book[f"number_{hour}"].fullmatch(said)), None)
    return None
