"""Checks and tidies what callers pass in, before anything else sees it."""

import threading
import unicodedata
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypeVar

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.records import Role
from zhiji.resources import Resources
from zhiji.understand.secrets import MASK, asks_for_secret, find_secrets, is_bare_secret, mask_secrets

MAX_MESSAGE_CHARACTERS = 1_100_000
MAX_FIELD_CHARACTERS = 10_000
MAX_ID_CHARACTERS = 512
_YEARS = range(1900, 3000)
_REMEMBERED_PEOPLE = 1000
_REMEMBERED_SECRETS = 20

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
    """None is now."""
    if at is None:
        return datetime.now().astimezone()
    if not isinstance(at, datetime) or at.utcoffset() is None:
        raise InvalidInputError(f"A time must be an aware datetime, such as datetime.now({UTC}), not {at!r}.")
    if at.year not in _YEARS:
        raise InvalidInputError(f"The year {at.year} is outside {_YEARS[0]} to {_YEARS[-1]}.")
    return at


def checked_choice(value: object, choices: type[E], what: str) -> E:
    try:
        return choices(str(value).strip().lower())
    except ValueError:
        raise InvalidInputError(f"The {what} must be one of {', '.join(choices)}, not {value!r}.") from None


@dataclass(frozen=True)
class _Heard:
    secrets: tuple[str, ...] = ()
    was_asked: bool = False


class Masker:
    """Masks secrets. An answer or an echo has no keyword near it, so the latest context is kept, in memory only."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._heard: OrderedDict[str, _Heard] = OrderedDict()
        self._lock = threading.Lock()

    def mask(self, user_id: str, role: Role, text: str) -> str:
        heard, is_reply = self._heard.get(user_id, _Heard()), role == Role.ASSISTANT
        for secret in heard.secrets if is_reply else ():
            text = text.replace(secret, MASK)
        if heard.was_asked and not is_reply and is_bare_secret(text):
            secrets, text = [text], MASK
        else:
            secrets = [text[start:end] for start, end in find_secrets(self._resources, text)]
        asks = is_reply and asks_for_secret(self._resources, text)
        if (now := _Heard((*heard.secrets, *secrets)[-_REMEMBERED_SECRETS:], asks)) != heard:
            self._keep(user_id, now)
        return mask_secrets(self._resources, text) if secrets else text

    def _keep(self, user_id: str, heard: _Heard) -> None:
        with self._lock:
            self._heard[user_id] = heard
            self._heard.move_to_end(user_id)
            if len(self._heard) > _REMEMBERED_PEOPLE:
                self._heard.popitem(last=False)
