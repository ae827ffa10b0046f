"""Values that a host keeps under a namespace and a key of its own."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, ClassVar
from uuid import UUID

from zhiji.errors import InvalidInputError, StoreError
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.storage.store import Store

Namespace = tuple[str, ...]
Meaning = tuple[bytes, bytes]  # of one text: its int8 vector, and the hashes of its terms

MAX_DEPTH = 40
MEMORIES = "memories"
# The shard for items that are nobody's. No person can have this id, and no list of people shows it.
SHARED = "\t"
# Opens the namespace of an item that the host files under (user_id, "memories"). No host's label can be empty.
USER_FIRST = ""
_TAG = "$type"
_LARGEST_PLAIN_NUMBER = 2**53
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


class StoredItem(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "items"

    namespace: Namespace
    key: str
    value: Any  # as `packed` gives it
    at: datetime
    position: tuple[int, int] = (0, 0)  # when its namespace and its key first appeared, which is the order of a listing
    fields: tuple[str, ...] = ()  # the names in its value, so that forgetting finds those too
    index: tuple[str, ...] | None = None  # the paths that a search reads; None is all of it
    ttl_minutes: float | None = None
    used_at: datetime | None = None
    fact_ids: tuple[str, ...] = ()  # the facts that it became, which tie it to them when one is forgotten
    preference: str | None = None  # the reply preference that it set
    summary: str | None = None  # the conversation summary that it set
    trace: tuple[Meaning, ...] | None = None

    def words(self) -> Iterable[str]:
        return (*strings_in(self.value), self.key, *self.fields, *filter(None, self.namespace))

    def sources(self) -> Iterable[Ref]:
        return [("facts", fact_id) for fact_id in self.fact_ids]

    def has_expired(self, now: datetime) -> bool:
        idle = (now - (self.used_at or self.at)) / timedelta(minutes=1)
        return self.ttl_minutes is not None and idle >= self.ttl_minutes


def item_name(namespace: Namespace, key: str) -> str:
    """What an item's id is the fingerprint of."""
    return json.dumps([*namespace, key])


def claim_items(store: Store) -> None:
    """The first format kept items under (user_id, "memories") as nobody's, where erasing could not reach them."""
    with store.read(SHARED) as shard:
        strays = [item for item in shard.table(StoredItem) if item.namespace[1:2] == (MEMORIES,)]
    with suppress(StoreError):  # A store that cannot be written can still be read.
        for item in (item for item in strays if item.namespace[0].strip() not in ("", MEMORIES)):
            namespace = (USER_FIRST, *item.namespace[2:])
            with store.write(item.namespace[0]) as shard:
                shard.update(item, id=shard.fingerprint(item_name(namespace, item.key)), namespace=namespace)
            with store.write(SHARED) as shard:
                shard.delete(item)


class Shelves:
    """Items by namespace and key."""

    def __init__(self, shard: Shard) -> None:
        self.by_namespace: dict[Namespace, dict[str, StoredItem]] = {}
        self.perishable: dict[str, StoredItem] = {}
        self._items = shard.table(StoredItem)
        for item in self._items:
            self.changed(None, item)

    @property
    def nbytes(self) -> int:
        return 100 * len(self._items)

    def get(self, namespace: Namespace, key: str) -> StoredItem | None:
        return self.by_namespace.get(namespace, {}).get(key)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredItem):
            self.perishable.pop(old.id, None)
            self.by_namespace.get(old.namespace, {}).pop(old.key, None)
        if isinstance(new, StoredItem):
            self.by_namespace.setdefault(new.namespace, {})[new.key] = new
            if new.ttl_minutes is not None or new.fact_ids or new.preference or new.summary:
                self.perishable[new.id] = new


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
