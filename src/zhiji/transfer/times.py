"""Times as exports write them, and a time for messages that have none."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from dateutil import parser

from zhiji.errors import InvalidInputError
from zhiji.text.inputs import checked_time
from zhiji.text.spelling import fold
from zhiji.types import Message, Role

# Earlier than any chat export, so that what has no date replaces nothing that has one, and is never "upcoming".
UNDATED = datetime(2000, 1, 1, tzinfo=UTC)

_UNIX_TIME = re.compile(r"\d{9,}(\.\d*)?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?\D ?(\d{1,2}) ?\D ?(\d{1,2})(?:[^\x00-\x7f](?![^\x00-\x7f]))?")
_LATEST_SECONDS = 10**11
_LONGEST = 100
_STEP = timedelta(milliseconds=1)


def read_time(value: object) -> datetime | None:
    """Unix time in seconds or finer, or a date in words or digits. One that names no zone is in UTC."""
    if not value:
        return None
    try:
        at = _from_number(value) if isinstance(value, int | float) else _from_text(str(value)[:_LONGEST].strip())
        return checked_time(at if at.tzinfo else at.replace(tzinfo=UTC))
    except (ValueError, OverflowError, OSError):
        raise InvalidInputError(
            f"The time {value!r:.40} is unreadable or ambiguous. Write it as 2025-01-31T09:00:00+08:00."
        ) from None


def first_time(values: Iterable[object]) -> datetime | None:
    """The first that can be read."""
    for value in values:
        with suppress(InvalidInputError):
            if at := read_time(value):
                return at
    return None


def _from_number(number: float) -> datetime:
    seconds = next((number / unit for unit in (1, 10**3, 10**6) if number / unit < _LATEST_SECONDS), number / 10**9)
    if seconds < UNDATED.timestamp():
        raise ValueError("It is not a Unix time.")
    return datetime.fromtimestamp(seconds, UTC)


def _from_text(text: str) -> datetime:
    if _UNIX_TIME.fullmatch(text):
        return _from_number(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = fold(text).upper()
    if date := _YEAR_FIRST.match(text):
        return _parse(f"{'-'.join(date.groups())} {text[date.end() :]}", UNDATED, day_first=False)
    # A missing part, or a day that could be the month, makes the two readings differ.
    one, other = _parse(text, UNDATED, day_first=False), _parse(text, datetime(2004, 3, 3, tzinfo=UTC), day_first=True)
    if one != other:
        raise ValueError("It is ambiguous.")
    return one


def _parse(text: str, default: datetime, *, day_first: bool) -> datetime:
    # dateutil reads GMT+8 as POSIX does, eight hours behind.
    return parser.parse(re.sub(r"(GMT|UTC)(?=[+-])", "", text), default=default, dayfirst=day_first, tzinfos=_offset)


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None:
        raise ValueError("An abbreviation such as CST names several zones.")
    return seconds or 0


class Clock:
    """Gives a message with no time the moment after the one before it, which is the same on every import."""

    def __init__(self, start: datetime = UNDATED) -> None:
        self._last = start

    def tick(self, at: datetime | None = None) -> datetime:
        self._last = at or self._last + _STEP
        return self._last


def replies_after(messages: list[Message], *, is_in_order: bool = False) -> list[Message]:
    """In a list that is in order but for a clock's slips, no reply is dated before the message above it."""
    pairs = [(one, following) for one, following in pairwise(messages) if one.session == following.session]
    slips = sum(following.at < one.at for one, following in pairs)
    if not is_in_order and (len(pairs) < 2 or slips * 2 > len(pairs)):
        return messages
    mended = messages[:1]
    for message in messages[1:]:
        above = mended[-1]
        is_early = message.role == Role.ASSISTANT and message.session == above.session and message.at < above.at
        mended.append(replace(message, at=above.at) if is_early else message)
    return mended
