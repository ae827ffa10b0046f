"""One person's records, decrypted, in memory."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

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

    @property
    def is_shared(self) -> bool:
        """Whether all of the person's spaces have it."""
        return False

    def inherited(self) -> Self:
        """Of a record that a room has once: what a new space starts with."""
        return type(self)()


def refs(kind: type[Record], *ids: str | None) -> list[Ref]:
    return [(kind.KIND, record_id) for record_id in ids if record_id]


class Salt(Record, frozen=True, kw_only=True):
    """Set when a person is restored from an export, so that the fingerprints in it still match."""

    KIND: ClassVar[str] = "salt"

    value: bytes = b""


class Booking(Record, frozen=True, kw_only=True):
    """Only for someone with several rooms, as the store's index holds one time for each person."""

    KIND: ClassVar[str] = "booking"
    IS_PERSONAL: ClassVar[bool] = False

    due: float | None = None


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


class Room(NamedTuple):
    """A part of a shard with records of its own: a space, or one speaker of a group within a space."""

    space: str = ""
    speaker: str = ""

    @property
    def prefix(self) -> str:
        """Of its records' kinds, as they are stored. No name holds a line break."""
        return f"{self.space}\n{self.speaker}/" if any(self) else ""


DEFAULT_ROOM = Room()


def room_of(stored_kind: str) -> tuple[Room, str]:
    prefix, _, kind = stored_kind.rpartition("/")
    return Room(*prefix.split("\n", 1)), kind


class Shard:
    """One room of a person's records. Use it only inside the `Store.read` or `Store.write` block that gave it.

    The store gives the `root`, which is the default space and holds what the others have not saved yet. A record
    that `is_shared` is stored there, and appears in the tables of every space, but not in those of a speaker.
    """

    def __init__(self, key: Key, root: "Shard | None" = None, room: Room = DEFAULT_ROOM) -> None:
        self.key, self.root, self.room = key, root or self, room
        self.was_reset = False
        self.earliest_due: float | None = None  # of all its rooms
        self.unsaved: dict[tuple[str, str], bytes | None] = {}
        self.must_scrub = False
        self._others: dict[Room, Shard] = {}
        self._packed: dict[str, dict[str, bytes]] = {}
        self._records: dict[str, dict[str, Any]] = {}
        self._views: dict[Any, Any] = {}
        self._stored: set[Ref] = set()  # only outside the root, where it tells whether the room is in use
        self._record_bytes = _EMPTY_SHARD_BYTES

    @property
    def nbytes(self) -> int:
        held = (*self._views.values(), *self._others.values())
        return self._record_bytes + sum(one.nbytes for one in held)

    @property
    def due(self) -> float | None:
        """When background work next needs this room, as a Unix time."""
        booking = self.table(Booking).get("")
        return booking.due if booking else self.earliest_due

    @due.setter
    def due(self, due: float | None) -> None:
        root = self.root
        if self is root and not len(root.table(Booking)):
            root.earliest_due = due
        elif due != self.due:
            root.put(Booking(due=root.due))
            self.put(Booking(due=due))
            root.earliest_due = min((one.due for one in root.rooms() if one.due is not None), default=None)

    @property
    def salt(self) -> bytes:
        return self.state(Salt).value or self.key.fingerprint("salt")

    def fingerprint(self, text: str) -> str:
        """A hash that only this person's salt can reproduce."""
        return keyed_hash(self.salt, text).hex()

    def enter(self, room: Room) -> "Shard":
        """Another room of the same person. It exists once something is stored in it."""
        root = self.root
        if room != root.room and room not in root._others:
            root._others[room] = Shard(root.key, root, room)
        return root._others.get(room, root)

    def rooms(self) -> list["Shard"]:
        """The default space, and every other room that holds something."""
        return [self.root, *(other for other in self.root._others.values() if other._stored)]

    def spaces(self) -> list["Shard"]:
        """This room, and then the others of the same person: for a speaker in a group, none."""
        others = (one for one in self.rooms() if not (one is self or one.room.speaker or self.room.speaker))
        return [self, *others]

    def drop_empty_rooms(self) -> None:
        self._others = {room: other for room, other in self._others.items() if other._stored}

    def table(self, kind: type[R]) -> Table[R]:
        return Table(self._decoded(kind))

    def records(self) -> Iterator[Record]:
        return (record for kind in Record.KINDS.values() for record in self.table(kind))

    def holds(self, record: Record) -> bool:
        """Whether the record is stored in this room, and not merely shared with it."""
        return self._home(record) is self

    def stored_kind(self, record: Record) -> str:
        return self._home(record).room.prefix + record.KIND

    def state(self, kind: type[R]) -> R:
        """The room's one record of this kind, or its defaults."""
        if own := self._decoded(kind).get(""):
            return own
        return self.root.state(kind).inherited() if self._is_named_space else kind()

    def view(self, build: Callable[["Shard"], V]) -> V:
        if build not in self._views:
            self._views[build] = build(self)
        view: V = self._views[build]
        return view

    def put(self, record: R) -> R:
        if (old := self._decoded(type(record)).get(record.id)) != record:
            if old and self._home(old) is not self._home(record):
                self.delete(old)
            self._home(record)._write(record.KIND, record.id, record)
        return record

    def update(self, record: R, **changes: Any) -> R:
        return self.put(msgspec.structs.replace(record, **changes))

    def delete(self, record: Record) -> None:
        if old := self._decoded(type(record)).get(record.id):
            self._home(old)._write(record.KIND, record.id, None)

    def scrub(self) -> None:
        """Asks that what this transaction deletes or overwrites also leave SQLite's log."""
        self.root.must_scrub = True

    def clear(self) -> None:
        """Erases what is stored in this room."""
        self.due = None
        for record in filter(self.holds, list(self.records())):
            self.delete(record)
        self.scrub()

    def reset(self) -> None:
        """Erases every room, and the person's key. What is put afterwards is sealed under a new one."""
        root, key = self.root, Key()
        others = root._others
        Shard.__init__(root, key)
        for room, other in others.items():
            Shard.__init__(other, key, root, room)
        root._others = others
        root.was_reset = root.must_scrub = True

    def load(self, stored_kind: str, record_id: str, packed: bytes | None) -> None:
        """Takes a record, or its deletion, from the database."""
        room, kind = room_of(stored_kind) if "/" in stored_kind else (DEFAULT_ROOM, stored_kind)
        shard = self.enter(room)
        shard._count(kind, record_id, packed)
        if kind not in shard._records and packed is None:
            shard._packed.get(kind, {}).pop(record_id, None)
        elif kind not in shard._records and packed is not None:
            shard._packed.setdefault(kind, {})[record_id] = packed
        elif packed is not None:
            shard._apply(kind, record_id, _decoder(Record.KINDS[kind]).decode(packed))
        elif (old := shard._records[kind].get(record_id)) and shard.holds(old):  # It may have moved, and come first.
            shard._apply(kind, record_id, None)

    @property
    def _is_named_space(self) -> bool:
        return bool(self.room.space and not self.room.speaker)

    def _home(self, record: Record) -> "Shard":
        return self.root if self._is_named_space and record.is_shared else self

    def _write(self, kind: str, record_id: str, record: Record | None) -> None:
        packed = None if record is None else msgspec.msgpack.encode(record)
        self.root.unsaved[self.room.prefix + kind, record_id] = packed
        self._count(kind, record_id, packed)
        self._decoded(Record.KINDS[kind])
        self._apply(kind, record_id, record)

    def _count(self, kind: str, record_id: str, packed: bytes | None) -> None:
        if self is not self.root:
            (self._stored.discard if packed is None else self._stored.add)((kind, record_id))
        if packed and record_id not in self._records.get(kind, ()) and record_id not in self._packed.get(kind, ()):
            self._record_bytes += len(packed) * _MEMORY_PER_PACKED_BYTE + _MEMORY_PER_RECORD

    def _decoded(self, kind: type[R]) -> dict[str, R]:
        if kind.KIND not in self._records:
            decode = _decoder(kind).decode
            records = {key: decode(row) for key, row in self._packed.get(kind.KIND, {}).items()}
            if self._is_named_space and kind.is_shared is not Record.is_shared:
                records |= {key: record for key, record in self.root._decoded(kind).items() if record.is_shared}
            self._records[kind.KIND] = records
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
        for other in self._others.values():
            if other._is_named_space and kind in other._records:
                seen = other._records[kind].get(record_id)
                if (new and new.is_shared) or (seen and seen.is_shared):
                    other._apply(kind, record_id, new if new and new.is_shared else None)
