"""Checks a height or a weight that is typed in."""

import re
from datetime import UTC, datetime, timedelta

from zhiji.errors import InvalidInputError
from zhiji.text.spelling import fold

_EXAMPLES = {"height": "112 cm or 5 ft 4", "weight": "21.5 kg or 47 lb"}
_AMOUNT = re.compile(r"(?<![\w.])(?<![-−–])(?<![-−–] )(?=[\d.]*[1-9])\d|[一二两三四五六七八九十]", re.ASCII)
_FURTHEST_ZONE = timedelta(hours=14)  # A bare date is taken as today somewhere.


def checked_measurement(attribute: str, value: str, at: datetime) -> str:
    """It is kept as it was given, in whatever unit."""
    if not _AMOUNT.search(fold(value)) or fold(value).startswith(("-", "−", "负")):
        raise InvalidInputError(
            f"A {attribute} is an amount above zero, such as {_EXAMPLES[attribute]}, not {value!r}."
        )
    if at > datetime.now(UTC) + _FURTHEST_ZONE:
        raise InvalidInputError(f"A {attribute} cannot have been measured on {at.date()}, which is still to come.")
    return value
