"""Whose memory a request uses, and what its headers ask of memory."""

from dataclasses import dataclass
from typing import Self

import msgspec
from starlette.datastructures import Headers

from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.reader.fusion import fuse
from zhiji.server.auth import Caller, header_id, is_placeholder, named_by_application
from zhiji.text.inputs import checked_choice
from zhiji.types import Emotion, Mood
from zhiji.user import User

MEMORY_HEADER = "X-Zhiji-Memory"
MOOD_HEADER = "X-Zhiji-Mood"
SESSION_HEADER = "X-Zhiji-Session"
TASK_HEADER = "X-Zhiji-Task"


@dataclass(frozen=True, slots=True)
class Asker:
    """`bypass` is why memory stays out of the request, as the response's header says it."""

    user_id: str | None
    space: str
    key_id: str
    bypass: str | None
    as_themselves: bool
    session: str | None
    mood: Mood | None

    @classmethod
    def of(cls, caller: Caller, headers: Headers, claimed: str | None = None) -> Self:
        """`claimed` is whom the body names, which counts only with an application key."""
        user_id, memory = caller.user_id or named_by_application(claimed), _option(headers, MEMORY_HEADER).lower()
        reasons = {"no-user": user_id is None, "off": memory == "off", "background": _option(headers, TASK_HEADER)}
        return cls(
            user_id,
            caller.space,
            caller.key.id,
            bypass=next(filter(reasons.get, reasons), None),
            as_themselves=memory == "on",
            session=header_id(headers, SESSION_HEADER) if _option(headers, SESSION_HEADER) else None,
            mood=_mood(mood) if (mood := _option(headers, MOOD_HEADER)) else None,
        )

    def user(self, z: Zhiji) -> User:
        """The one way from a request to a person's memory."""
        assert self.user_id is not None
        return z.user(self.user_id, space=self.space)


def _option(headers: Headers, name: str) -> str:
    value = headers.get(name, "")
    return "" if is_placeholder(value) else value


def _mood(value: str) -> Mood:
    if not value.startswith("{"):
        return Mood(checked_choice(value, Emotion, f"mood in {MOOD_HEADER}"))
    try:
        mood = msgspec.json.decode(value, type=Mood)
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"{MOOD_HEADER} is neither a label nor a mood in JSON: {error}") from None
    fuse(Mood(), mood)  # It checks the ranges. Later, a bad one would pass for a failure of memory.
    return mood
