"""LangGraph's long-term store, on a Zhiji store."""

import asyncio
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any, NamedTuple

from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
)
from langgraph.store.memory import InMemoryStore

from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.items.likeness import score
from zhiji.storage.items import MEMORIES, USER_FIRST, Namespace, packed, unpacked
from zhiji.storage.records import StoredItem


class _Found(NamedTuple):
    owner: str | None
    item: StoredItem
    score: float | None = None

    @property
    def namespace(self) -> Namespace:
        rest = self.item.namespace
        if self.owner is None:
            return rest
        return (self.owner, MEMORIES, *rest[1:]) if rest[:1] == (USER_FIRST,) else (MEMORIES, self.owner, *rest)

    @property
    def fields(self) -> dict[str, Any]:
        item = self.item
        times = {"created_at": item.at, "updated_at": item.at}
        return {"namespace": self.namespace, "key": item.key, "value": unpacked(item.value), **times}


class ZhijiStore(BaseStore):
    """Use it where you would use `InMemoryStore`.

    Items under ("memories", user_id, ...) or (user_id, "memories", ...) belong to that person.
    Of `index`, only `fields` is read: Zhiji's own encoder does the embedding.
    """

    supports_ttl = True

    def __init__(self, z: Zhiji, *, index: IndexConfig | None = None, ttl: TTLConfig | None = None) -> None:
        self._z = z
        self._fields = index.get("fields") if index else None
        self.ttl_config = ttl
        self._latest = datetime.now(UTC)
        self._lock = threading.Lock()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in `InMemoryStore`, the reads of a batch see none of its writes, and the last write to a key wins."""
        ops = list(ops)
        puts = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        for op in puts.values():
            packed(op.value)  # A value that cannot be stored stops the batch before any of it is written.
        results = [self._read(op) for op in ops]
        for op in puts.values():
            self._write(op)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Deletes everyone's expired items now, instead of at the next read of theirs, and says how many."""
        return sum(self._z.items(owner).sweep(self._now()) for owner in (None, *self._z.users()))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                return self._get(op)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp():
                return None
        raise ValueError(f"Unknown operation type: {type(op)}")

    def _get(self, op: GetOp) -> Item | None:
        owner, namespace = self._locate(op.namespace)
        item = self._z.items(owner).get(namespace, op.key, self._now())
        if item and op.refresh_ttl:
            self._z.items(owner).keep_alive([item], self._now())
        return Item(**_Found(owner, item).fields) if item else None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        found = self._under(op.namespace_prefix)
        if op.filter:
            found = _filtered(found, op.filter)
        if op.query and found:
            found = self._ranked(found, op.query)
        page = found[op.offset : op.offset + op.limit]
        for owner, own in groupby(page if op.refresh_ttl else (), lambda one: one.owner):
            self._z.items(owner).keep_alive([one.item for one in own], self._now())
        return [SearchItem(**one.fields, score=one.score) for one in page]

    def _ranked(self, found: list[_Found], query: str) -> list[_Found]:
        asked = self._z.items(None).meaning_of(query)
        traces = [
            trace
            for owner, own in groupby(found, lambda one: one.owner)
            for trace in self._z.items(owner).traces([one.item for one in own], get_text_at_path)
        ]
        scored = [one._replace(score=score(asked, trace)) for one, trace in zip(found, traces, strict=True)]
        return sorted(scored, key=lambda one: (one.score is None, -(one.score or 0)))

    def _namespaces(self, op: ListNamespacesOp) -> Result:
        path = next((tuple(c.path) for c in op.match_conditions or () if c.match_type == "prefix"), ())
        prefix = path[: path.index("*")] if "*" in path else path
        namespaces = {one.namespace for one in self._under(prefix)}
        return _scratch(PutOp(namespace, "", {}) for namespace in namespaces).batch([op])[0]

    def _write(self, op: PutOp) -> None:
        owner, namespace = self._locate(op.namespace)
        if op.value is None:
            self._z.items(owner).delete(namespace, op.key, self._now())
            return
        index = self._fields if op.index is None else op.index or []
        self._z.items(owner).put(
            namespace, op.key, op.value, self._now(), read_path=get_text_at_path, index=index, ttl_minutes=op.ttl
        )

    def _under(self, prefix: Namespace) -> list[_Found]:
        places = [self._locate(prefix)]
        if tuple(prefix) in ((), (MEMORIES,)):
            places += [(owner, ()) for owner in self._z.users()]
        elif len(prefix) == 1:
            places += [self._locate((*prefix, MEMORIES))]
        found = [
            _Found(owner, item) for owner, rest in places for item in self._z.items(owner).under(rest, self._now())
        ]
        within = {(one.namespace, one.item.key): one for one in found if one.namespace[: len(prefix)] == tuple(prefix)}
        return sorted(within.values(), key=lambda one: one.item.position)

    def _locate(self, namespace: Namespace) -> tuple[str | None, Namespace]:
        """Whose it is, and its namespace among theirs."""
        with suppress(InvalidInputError):  # A label that cannot be a person's id is just a label.
            match tuple(namespace):
                case (first, owner, *rest) if first == MEMORIES and self._z.user(owner).id == owner:
                    return owner, tuple(rest)
                case (owner, second, *rest) if second == MEMORIES != owner and self._z.user(owner).id == owner:
                    return owner, (USER_FIRST, *rest)
        return None, tuple(namespace)

    def _now(self) -> datetime:
        """Never the same twice, since an item's time orders it and ties it to its facts."""
        with self._lock:
            self._latest = max(datetime.now(UTC), self._latest + timedelta(microseconds=1))
            return self._latest


def _scratch(puts: Iterable[PutOp]) -> InMemoryStore:
    """Filters and wildcards are left to LangGraph's own store, so that they mean exactly what they mean there."""
    store = InMemoryStore()
    store.batch(puts)
    return store


def _filtered(found: list[_Found], conditions: dict[str, Any]) -> list[_Found]:
    store = _scratch(PutOp(("found",), str(row), unpacked(one.item.value)) for row, one in enumerate(found))
    return [found[int(item.key)] for item in store.search(("found",), filter=conditions, limit=len(found))]
