"""A host's values as plain data, and back."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from zhiji.errors import InvalidInputError

MAX_DEPTH = 40
MEMORIES = "memories"
# The shard for items that are nobody's. No person can have this id, and no list of people shows it.
SHARED = "\t"
# Opens the namespace of an item that the host files under (user_id, "memories"). No host's label can be empty.
USER_FIRST = ""
_TAG = "$type"
_LARGEST_PLAIN_NUMBER = 2**53


Namespace = tuple[str, ...]
Meaning = tuple[bytes, bytes]  # of one text: its int8 vector, and the hashes of its terms
# For each type that JSON lacks: how it becomes plain data, and how it comes back. A subclass comes before its base.
_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    bytes: (lambda value: b64encode(value).decode(), b64decode),
    UUID: (str, UUID),
    Decimal: (str, Decimal),
    int: (hex, lambda text: int(text, 16)),
    float: (str, float),
    tuple: (list, tuple),
    set: (list, set),
    frozenset: (list, frozenset),
    Mapping: (lambda value: [list(pair) for pair in value.items()], dict),
}


_READERS = {kind.__name__: read for kind, (_, read) in _TYPES.items()}


def item_name(namespace: Namespace, key: str) -> str:
    """What an item's id is the fingerprint of."""
    return json.dumps([*namespace, key])


def packed(value: Any, depth: int = 0) -> Any:
    """As JSON data, in which its strings stay readable. No class is named in it, so reading it back runs no code."""
    if depth > MAX_DEPTH:
        raise InvalidInputError(f"A stored value can be nested {MAX_DEPTH} deep.")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value).encode(errors="replace").decode()
    if isinstance(value, int | float) and abs(value) < _LARGEST_PLAIN_NUMBER and math.isfinite(value):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, list):
        return [packed(inner, depth + 1) for inner in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) and key != _TAG for key in value):
        return {packed(key): packed(inner, depth + 1) for key, inner in value.items()}
    for kind, (write, _) in _TYPES.items():
        if isinstance(value, kind):
            return {_TAG: kind.__name__, "value": packed(write(value), depth + 1)}
    raise InvalidInputError(
        f"A {type(value).__name__} cannot be stored. Turn it into plain data first, as with model_dump() or asdict()."
    )


def unpacked(data: Any) -> Any:
    if isinstance(data, list):
        return [unpacked(inner) for inner in data]
    if not isinstance(data, dict):
        return data
    if _TAG in data:
        return _READERS[data[_TAG]](unpacked(data["value"]))
    return {key: unpacked(inner) for key, inner in data.items()}


def nested(data: object) -> Iterator[object]:
    """JSON data, and every value within it."""
    yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from nested(inner)


def strings_in(data: object) -> Iterator[str]:
    return (value for value in nested(data) if isinstance(value, str))


def field_names(data: object) -> set[str]:
    return {name for value in nested(data) if isinstance(value, dict) for name in value}
