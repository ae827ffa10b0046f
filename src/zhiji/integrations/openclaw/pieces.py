"""A file is kept as many small items, so that every field survives and forgetting a subject takes only its own."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from zhiji.errors import TooLargeError
from zhiji.storage.items import unpacked
from zhiji.user import User

Json = dict[str, Any]

PROFILE, EXPLORATION, INSIGHTS = "user-profile.json", "topic-exploration.json", "insights"
MAX_PIECES = 20_000
_NAMESPACE = "openclaw"


@dataclass(frozen=True)
class Piece:
    """A field, or with a `label` one element of a list."""

    path: tuple[str, ...]
    value: Any
    label: str | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.path, self.label], ensure_ascii=False)


def split(document: object) -> list[Piece]:
    pieces = list(_pieces(document, ()))
    if len(pieces) > MAX_PIECES:
        raise TooLargeError(f"An OpenClaw file may hold {MAX_PIECES:,} fields and entries.")
    return pieces


def _pieces(value: object, path: tuple[str, ...]) -> Iterator[Piece]:
    if value and isinstance(value, dict):
        for name, inner in value.items():
            yield from _pieces(inner, (*path, name))
    elif isinstance(value, list):
        yield Piece(path, [])
        seen = Counter[str]()
        for element in value:
            is_interest = path == ("interests",) and isinstance(element, dict)
            name = json.dumps(element.get("topic") if is_interest else element, ensure_ascii=False, sort_keys=True)
            seen[name] += 1
            yield Piece(path, element, f"{name} {seen[name]}")
    else:
        yield Piece(path, value)


class Kept:
    """One person's pieces, by the name of their file."""

    def __init__(self, user: User) -> None:
        self._items = user.items
        self._now = datetime.now(UTC)

    def put(self, file: str, piece: Piece) -> None:
        self._now += timedelta(microseconds=1)  # Their times keep them in order.
        self._items.put((_NAMESPACE, file), piece.key, {"value": piece.value}, self._now, index=())

    def keep_only(self, file: str, pieces: list[Piece]) -> None:
        keys = {piece.key for piece in pieces}
        for item in self._items.under((_NAMESPACE, file), self._now):
            if item.key not in keys:
                self._items.delete(item.namespace, item.key, self._now)

    def documents(self) -> Json:
        """Each file, put together again."""
        files: Json = {}
        for item in sorted(self._items.under((_NAMESPACE,), self._now), key=lambda item: item.position):
            path, label = json.loads(item.key)
            *parents, name = [item.namespace[1], *map(str, path)]
            holder, value = files, unpacked(item.value)["value"]
            for parent in parents:
                holder = child(holder, parent, dict)
            if label is not None:
                child(holder, name, list).append(value)
            elif value not in ([], {}) or name not in holder:
                holder[name] = value
        return files


def child(holder: Json, name: str, kind: type) -> Any:
    """The object or list under a name, made if something else or nothing is there."""
    if not isinstance(holder.get(name), kind):
        holder[name] = kind()
    return holder[name]
