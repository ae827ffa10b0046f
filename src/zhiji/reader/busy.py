"""The times when a person says that they will be busy."""

import re
from datetime import date, datetime, time, timedelta

from zhiji.reader.moments import SCANNED_CHARACTERS, says
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.records import Busy
from zhiji.text.dates import find_dates, read_clock, read_length
from zhiji.text.patterns import phrasebooks

_UNSTATED = timedelta(hours=3)
_LONGEST = timedelta(days=31)
_PARTS_OF_DAY = {"evening": 24, "afternoon": 18, "morning": 12}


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
    if (until := _match(resources, "until_clock", folded)) and (clock := read_clock(resources, folded, until.start())):
        days = (since.date() + timedelta(days=ahead) for ahead in (0, 1))
        return next(
            end for day in days for one in clock.times if (end := datetime.combine(day, one, since.tzinfo)) > since
        )
    if (hours := _match(resources, "for_hours", folded)) and (length := read_length(resources, hours[0])):
        return since + length
    parts = (midnight + timedelta(hours=hour) for part, hour in _PARTS_OF_DAY.items() if says(resources, part, folded))
    return next((end for end in parts if end > since), None)


def _match(resources: Resources, name: str, folded: str) -> re.Match[str] | None:
    return next(filter(None, (book[name].search(folded) for book in phrasebooks(resources, "moments"))), None)
