"""One person's records, decrypted, in memory."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import msgspec

from zhiji.storage.cipher import Key, keyed_hash

# Decoded records and their dictionaries take about this many times their packed size.
_MEMORY_PER_PACKED_BYTE = 2
_MEMORY_PER_RECORD = 400
_EMPTY_SHARD_BYTES = 16_000


Ref = tuple[str, str]  # a record's kind and id


def new_id() -> str:
    return secrets.token_hex(6)


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something stored about a person. Records are packed by field name, so a new field needs only a default.

    A subclass names its `KIND`. One that a person has only once gives every field a default and is read with
    `Shard.state`; it must not hold the person's words, because forgetting deletes only records that have an id.
    An id outlives its record, so it must not hold them either. Forgetting goes by `words` and `sources` alone.
    """

    KIND: ClassVar[str]
    IS_PERSONAL: ClassVar[bool] = True  # False for the operator's kinds, which no export may bring in
    KINDS: ClassVar[dict[str, type["Record"]]] = {}

    id: str = ""

    def __init_subclass__(cls) -> None:
        Record.KINDS[cls.KIND] = cls

    @property
    def ref(self) -> Ref:
        return self.KIND, self.id

    def words(self) -> Iterable[str]:
        """Its text about the person. It is forgotten with any subject that this mentions."""
        return ()

    def sources(self) -> Iterable[Ref]:
        """The records that it cannot outlive."""
        return ()

    def remains(self) -> Self | None:
        """What is kept of it when it is removed."""
        return None


def refs(kind: type[Record], *ids: str | None) -> list[Ref]:
    return [(kind.KIND, record_id) for record_id in ids if record_id]


class Salt(Record, frozen=True, kw_only=True):
    """Set when a person is restored from an export, so that the fingerprints in it still match."""

    KIND: ClassVar[str] = "salt"

    value: bytes = b""


class View(Protocol):
    """An index derived from a shard's records, built on first use and told of every later change."""

    @property
    def nbytes(self) -> int: ...

    def changed(self, old: Record | None, new: Record | None) -> None: ...


R = TypeVar("R", bound=Record)
V = TypeVar("V", bound=View)


@cache
def _decoder(kind: type[R]) -> msgspec.msgpack.Decoder[R]:
    return msgspec.msgpack.Decoder(kind)


class Table(Generic[R]):
    """The records of one kind, by id, in no promised order."""

    def __init__(self, records: dict[str, R]) -> None:
        self._records = records

    def __iter__(self) -> Iterator[R]:
        return iter(list(self._records.values()))

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, record_id: str | None) -> bool:
        return record_id in self._records

    def __getitem__(self, record_id: str) -> R:
        return self._records[record_id]

    def get(self, record_id: str | None) -> R | None:
        return None if record_id is None else self._records.get(record_id)


class Shard:
    """Use it only inside the `Store.read` or `Store.write` block that gave it."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.was_reset = False
        self.due: float | None = None  # when background work next needs this person, as a Unix time
        self.unsaved: dict[tuple[str, str], bytes | None] = {}
        self.must_scrub = False
        self._packed: dict[str, dict[str, bytes]] = {}
        self._records: dict[str, dict[str, Any]] = {}
        self._views: dict[Any, Any] = {}
        self._record_bytes = _EMPTY_SHARD_BYTES

    @property
    def nbytes(self) -> int:
        return self._record_bytes + sum(view.nbytes for view in self._views.values())

    @property
    def salt(self) -> bytes:
        return self.state(Salt).value or self.key.fingerprint("salt")

    def fingerprint(self, text: str) -> str:
        """A hash that only this person's salt can reproduce."""
        return keyed_hash(self.salt, text).hex()

    def table(self, kind: type[R]) -> Table[R]:
        return Table(self._decoded(kind))

    def records(self) -> Iterator[Record]:
        return (record for kind in Record.KINDS.values() for record in self.table(kind))

    def state(self, kind: type[R]) -> R:
        """The person's one record of this kind, or its defaults."""
        return self._decoded(kind).get("") or kind()

    def view(self, build: Callable[["Shard"], V]) -> V:
        if build not in self._views:
            self._views[build] = build(self)
        view: V = self._views[build]
        return view

    def put(self, record: R) -> R:
        if self._decoded(type(record)).get(record.id) != record:
            packed = self.unsaved[record.KIND, record.id] = msgspec.msgpack.encode(record)
            self._count(record.KIND, record.id, packed)
            self._apply(record.KIND, record.id, record)
        return record

    def update(self, record: R, **changes: Any) -> R:
        return self.put(msgspec.structs.replace(record, **changes))

    def delete(self, record: Record) -> None:
        if record.id in self._decoded(type(record)):
            self.unsaved[record.KIND, record.id] = None
            self._apply(record.KIND, record.id, None)

    def scrub(self) -> None:
        """Asks that what this transaction deletes or overwrites also leave SQLite's log."""
        self.must_scrub = True

    def reset(self) -> None:
        """Erases everything, the person's key included. What is put afterwards is sealed under a new one."""
        Shard.__init__(self, Key())
        self.was_reset = self.must_scrub = True

    def load(self, kind: str, record_id: str, packed: bytes | None) -> None:
        """Takes a record, or its deletion, from the database."""
        if packed is not None:
            self._count(kind, record_id, packed)
        if kind in self._records:
            self._apply(kind, record_id, None if packed is None else _decoder(Record.KINDS[kind]).decode(packed))
        elif packed is None:
            self._packed.get(kind, {}).pop(record_id, None)
        else:
            self._packed.setdefault(kind, {})[record_id] = packed

    def _count(self, kind: str, record_id: str, packed: bytes) -> None:
        if record_id not in self._records.get(kind, ()) and record_id not in self._packed.get(kind, ()):
            self._record_bytes += len(packed) * _MEMORY_PER_PACKED_BYTE + _MEMORY_PER_RECORD

    def _decoded(self, kind: type[R]) -> dict[str, R]:
        if kind.KIND not in self._records:
            decode = _decoder(kind).decode
            self._records[kind.KIND] = {key: decode(row) for key, row in self._packed.get(kind.KIND, {}).items()}
            self._packed.pop(kind.KIND, None)
        return self._records[kind.KIND]

    def _apply(self, kind: str, record_id: str, new: Record | None) -> None:
        records = self._records[kind]
        old = records.get(record_id)
        if new is None:
            records.pop(record_id, None)
        else:
            records[record_id] = new
        if old is not new:
            for view in list(self._views.values()):
                view.changed(old, new)
