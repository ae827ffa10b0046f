"""Time zones as people write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from zhiji.errors import InvalidInputError

_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_CLOCK_DRIFT = timedelta(hours=1)


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


@lru_cache(maxsize=1024)
def parse_zone(name: str) -> tzinfo:
    """An IANA name in any letter case, or an offset such as UTC+8. `str()` of the result parses again."""
    plain = name.strip().lower()
    if offset := _OFFSET.fullmatch(plain):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if known := _names().get(plain.replace(" ", "_")):
        return ZoneInfo(known)
    raise InvalidInputError(
        f"Unknown time zone {name!r}. Use a name such as Asia/Shanghai, or an offset such as UTC+8."
    )


def is_misdated(then: datetime, at: datetime) -> bool:
    """Whether `then` is still to come while `at` is not. A simulation may run wholly in the future."""
    return then > at and at <= datetime.now(UTC) + _CLOCK_DRIFT < then
