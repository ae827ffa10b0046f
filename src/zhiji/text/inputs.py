"""Checks and tidies what callers pass in, before anything else sees it."""

import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from enum import StrEnum
from typing import TypeVar

from zhiji.errors import InvalidInputError, TooLargeError

MAX_MESSAGE_CHARACTERS = 1_100_000
MAX_FIELD_CHARACTERS = 10_000
MAX_ID_CHARACTERS = 512
YEARS = range(1900, 3000)

E = TypeVar("E", bound=StrEnum)


def _encodable(text: str) -> str:
    """Joins surrogate pairs and replaces lone ones, which cannot be stored."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clean_text(text: object, what: str = "text", limit: int = MAX_MESSAGE_CHARACTERS) -> str:
    if not isinstance(text, str):
        raise InvalidInputError(f"The {what} must be a string, not {type(text).__name__}.")
    if len(text) > limit:
        raise TooLargeError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return _encodable(text).replace("\r\n", "\n").replace("\ufeff", "").replace("\0", " ").strip()


def clean_field(text: object, what: str) -> str:
    if cleaned := clean_text(text, what, MAX_FIELD_CHARACTERS):
        return cleaned
    raise InvalidInputError(f"The {what} is empty.")


def checked_id(name: object, what: str) -> str:
    """Ids are exact: letter case and punctuation tell people apart."""
    if not clean_text(name, what, MAX_ID_CHARACTERS):
        raise InvalidInputError(f"The {what} is empty.")
    if _encodable(str(name)) != name:
        raise InvalidInputError(f"The {what} is not valid Unicode.")
    return unicodedata.normalize("NFC", str(name))


def optional_id(name: object, what: str) -> str | None:
    return None if name is None or name == "" else checked_id(name, what)


def checked_time(at: object) -> datetime:
    """None is now. The result has a fixed offset: times in one zone compare by the clock, which can repeat."""
    if at is None:
        return datetime.now().astimezone()
    if not isinstance(at, datetime) or at.utcoffset() is None:
        raise InvalidInputError(f"A time must be an aware datetime, such as datetime.now({UTC}), not {at!r}.")
    if at.year not in YEARS:
        raise InvalidInputError(f"The year {at.year} is outside {YEARS[0]} to {YEARS[-1]}.")
    return at.replace(tzinfo=timezone(at.utcoffset() or timedelta()), fold=0)


def checked_choice(value: object, choices: type[E], what: str) -> E:
    try:
        return choices(str(value).strip().lower())
    except ValueError:
        raise InvalidInputError(f"The {what} must be one of {', '.join(choices)}, not {value!r}.") from None
