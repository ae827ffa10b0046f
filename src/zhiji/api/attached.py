"""Calls that integrations need and that are no part of `User`."""

from typing import Any, Self

from zhiji.api.base import Scoped
from zhiji.errors import InvalidInputError
from zhiji.understand.preferences import parse_preference


class Attached(Scoped):
    @classmethod
    def of(cls, user: Scoped) -> Self:
        return cls(user._core, user._user_id)

    def preference_meant(self, name: str, value: Any) -> tuple[str, str | None] | None:
        """Zhiji's name and value for another program's, or None when it has none."""
        try:
            return parse_preference(self._core.resources, name, value)
        except InvalidInputError:
            return None
