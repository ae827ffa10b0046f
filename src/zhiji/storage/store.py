"""Transactions over one person's shard, kept true across processes by a version number."""

import math
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa

from zhiji.errors import StoreError
from zhiji.settings import Settings
from zhiji.storage import tables
from zhiji.storage.cipher import Key
from zhiji.storage.database import Database, rewrite_table
from zhiji.storage.forks import delaying_forks
from zhiji.storage.formats import open_schema, store_key
from zhiji.storage.keyring import Keyring
from zhiji.storage.rows import FIRST_VERSION, drop_rows, opened_row, put_rows, sealed_row, shard_id, slot_of, try_room
from zhiji.storage.shard import Record, Shard
from zhiji.storage.tables import erased, people, records

# The shard of the installation itself, for API keys and the like. Blank ids are reserved: no person can have one.
OPERATOR = ""

# A clean-up that failed is tried again after this many times as long as it took.
_SCRUB_BACKOFF = 10
_DROPPED_AT_ONCE = 200
# More than a turn writes, so that the last scrap of a full disk does not pass for room.
_ROOM_BYTES = 2**18

_PERSON = people.c.id == sa.bindparam("person_id")
_HEAD_COLUMNS = (people.c.version, people.c.master_key_id, people.c.wrapped_key, people.c.due)
_HEAD = sa.select(*_HEAD_COLUMNS).where(_PERSON)
_ADVANCE = (
    people.update()
    .where(_PERSON, people.c.version == sa.bindparam("seen"))
    .values(version=people.c.version + 1, due=sa.bindparam("next_due"))
    .returning(people.c.version)
)
_CHANGES = sa.select(records.c.slot, records.c.sealed).where(
    records.c.shard == sa.bindparam("shard_id"), records.c.version > sa.bindparam("since")
)

WasDeleted = Callable[[Shard, Record], bool]


def owe_scrub(connection: sa.Connection) -> None:
    """Each debt has a number of its own, so that a clean-up which began before it cannot mark it as paid."""
    connection.execute(tables.store.update().values(unscrubbed=1 + secrets.randbelow(2**31 - 1)))


@dataclass
class _Loaded:
    shard: Shard
    wrapped_key: bytes = b""  # Empty while the person is not stored.
    version: int = 0
    counted_bytes: int = 0


class Store:
    def __init__(self, settings: Settings) -> None:
        self.keyring = Keyring(settings)
        self.database = Database(settings.store)
        try:
            self.key = open_schema(self.database, self.keyring)
        except StoreError:
            self.database.close()
            raise
        self._cache: OrderedDict[str, _Loaded] = OrderedDict()
        self._spare_bytes = settings.cache_mb * 2**20
        self._locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._retry_scrub_at = math.inf
        self._has_failed_to_write = False
        with suppress(StoreError):  # A store that cannot be written can still be read.
            self.scrub()

    @contextmanager
    def read(self, user_id: str) -> Iterator[Shard]:
        """The person's records as they are now. Someone unknown has an empty shard, and stays unknown."""
        with delaying_forks(), self._lock(user_id):
            with self.database.reading() as connection:
                loaded = self._checkout(connection, user_id)
            try:
                yield loaded.shard
            finally:
                self._keep(user_id, loaded)

    @contextmanager
    def write(self, user_id: str) -> Iterator[Shard]:
        """One transaction, durable when the block ends. Blocks do not nest.

        If the block raises or changes nothing, nothing is written, and someone unknown stays unknown.
        """
        with delaying_forks(), self._lock(user_id):
            with self._noting_failure(), self.database.holding(self.key.fingerprint(user_id)) as access:
                # The shard stays out of the cache until the commit, so a failure drops its half-made changes.
                with access.reading() as connection:
                    loaded = self._checkout(connection, user_id)
                shard = loaded.shard
                key, due = shard.key, shard.earliest_due
                yield shard
                if shard.unsaved or shard.earliest_due != due or (shard.was_reset and loaded.wrapped_key):
                    with access.writing() as connection:
                        self._save(connection, user_id, loaded, key)
                    self._has_failed_to_write = False
            must_scrub, shard.must_scrub, shard.was_reset = shard.must_scrub, False, False
            self._keep(user_id, loaded)
        if must_scrub:
            self.scrub()
        elif time.monotonic() >= self._retry_scrub_at:
            with suppress(StoreError):  # This write is safe, and is not the one that asked.
                self.scrub()

    def is_writable(self) -> bool:
        """Only a real write shows that a disk is full, so one is tried while this process's last has failed."""
        try:
            with self._noting_failure(), self.database.writing() as connection:
                connection.execute(people.delete().where(sa.false()))
                if self._has_failed_to_write:
                    try_room(connection, _ROOM_BYTES)
        except StoreError:
            return False
        self._has_failed_to_write = False
        return True

    def user_ids(self, *, due_by: float | None = None) -> list[str]:
        """Everyone, or those whose `Shard.due` has come, longest waiting first."""
        query = sa.select(people.c.id, people.c.sealed_name)
        if due_by is not None:
            query = query.where(people.c.due <= due_by).order_by(people.c.due)
        with self.database.reading() as connection:
            names = [self.key.open(sealed, person).decode() for person, sealed in connection.execute(query)]
        return [name for name in names if name.strip()]

    def deletions(self, user_id: str) -> WasDeleted:
        """A test of whether a record was stored and has been deleted since. Call this outside any transaction."""
        with self.read(user_id) as known:
            query = sa.select(records.c.slot).where(records.c.shard == shard_id(known.key))
        with self.database.reading() as connection:
            slots = set(map(bytes, connection.scalars(query)))

        def was_deleted(shard: Shard, record: Record) -> bool:
            slot = slot_of(shard.key, shard.stored_kind(record), record.id)
            return record.id not in shard.table(type(record)) and slot in slots

        return was_deleted

    def close(self) -> None:
        self._cache.clear()
        self.database.close()

    def _lock(self, user_id: str) -> Any:
        with self._guard:
            return self._locks.setdefault(user_id, threading.Lock())

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            self._has_failed_to_write = True
            raise

    def _checkout(self, connection: sa.Connection, user_id: str) -> _Loaded:
        person, loaded = self.key.fingerprint(user_id), self._take(user_id)
        if (head := connection.execute(_HEAD, {"person_id": person}).first()) is None:
            return _Loaded(Shard(Key()))
        version, key_id, wrapped_key, due = head
        # Another key means that the person was erased and began again; a lower version, that a backup was restored.
        if loaded is None or loaded.wrapped_key != wrapped_key or loaded.version > version:
            loaded = _Loaded(Shard(self.keyring.unwrap(key_id, wrapped_key, person)), wrapped_key)
        if loaded.version < version:
            key = loaded.shard.key
            for slot, sealed in connection.execute(
                _CHANGES, {"shard_id": shard_id(key), "since": loaded.version}
            ).all():
                loaded.shard.load(*opened_row(key, slot, sealed))
        loaded.version, loaded.shard.earliest_due = version, due
        return loaded

    def _save(self, connection: sa.Connection, user_id: str, loaded: _Loaded, old_key: Key) -> None:
        shard, person = loaded.shard, self.key.fingerprint(user_id)
        if loaded.wrapped_key:
            step = {"person_id": person, "seen": loaded.version, "next_due": shard.earliest_due}
            if connection.execute(_ADVANCE, step).first() is None:
                raise StoreError(f"The store at {self.database.name} was replaced during a write. Try again.")
            loaded.version += 1
            if shard.was_reset:
                connection.execute(people.delete().where(people.c.id == person))
                connection.execute(erased.insert().values(shard=shard_id(old_key)))
                loaded.wrapped_key = b""
        if shard.was_reset or (shard.must_scrub and self.database.is_sqlite):
            owe_scrub(connection)
        if not loaded.wrapped_key and (shard.unsaved or shard.earliest_due is not None):
            self._add(connection, user_id, person, loaded)
        rows = [sealed_row(shard.key, *place, packed) for place, packed in shard.unsaved.items()]
        put_rows(connection, rows, loaded.version)
        shard.unsaved.clear()

    def _add(self, connection: sa.Connection, user_id: str, person: bytes, loaded: _Loaded) -> None:
        if store_key(connection, self.keyring).secret != self.key.secret:
            raise StoreError(f"The store at {self.database.name} was replaced while it was open. Open it again.")
        # Locked, so that a rotation cannot finish while someone is still being added under the old key.
        key_id = connection.execute(sa.select(tables.store.c.master_key_id).with_for_update(read=True)).scalar_one()
        loaded.wrapped_key, loaded.version = self.keyring.wrap(key_id, loaded.shard.key, person), FIRST_VERSION
        row = {
            "id": person,
            "master_key_id": key_id,
            "wrapped_key": loaded.wrapped_key,
            "sealed_name": self.key.seal(user_id.encode(), person),
            "version": loaded.version,
            "due": loaded.shard.earliest_due,
        }
        connection.execute(people.insert(), row)

    def scrub(self) -> None:
        """Clears erased people's rows and SQLite's log, if that is owed. Later writes retry it."""
        began, is_clean, self._retry_scrub_at = time.monotonic(), False, math.inf
        try:
            is_clean = self._scrub_owed()
        finally:
            if not is_clean:
                self._retry_scrub_at = began + (time.monotonic() - began) * _SCRUB_BACKOFF

    def _scrub_owed(self) -> bool:
        with self.database.reading() as connection:
            owed = connection.execute(sa.select(tables.store.c.unscrubbed)).scalar_one()
            shards = connection.scalars(sa.select(erased.c.shard)).all()
        if not owed:
            return True
        for shard in shards:
            self._drop(shard)
        if not self.database.empty_log():
            return False
        with self.database.writing() as connection:
            connection.execute(tables.store.update().where(tables.store.c.unscrubbed == owed).values(unscrubbed=0))
        return True

    def _drop(self, shard: bytes) -> None:
        """A little at a time, with other people's writes in between."""
        is_empty = False
        while not is_empty:
            with self.database.writing() as connection:
                is_empty = drop_rows(connection, shard, most=_DROPPED_AT_ONCE)
            self.database.give_way()
        with self.database.writing() as connection:
            rewrite_table(connection, people.name)  # It held their key and their id.
            connection.execute(erased.delete().where(erased.c.shard == shard))

    def _take(self, user_id: str) -> _Loaded | None:
        with self._guard:
            loaded = self._cache.pop(user_id, None)
            self._spare_bytes += loaded.counted_bytes if loaded else 0
            return loaded

    def _keep(self, user_id: str, loaded: _Loaded) -> None:
        # A shard that was changed outside a write no longer matches the database.
        if loaded.shard.unsaved or not loaded.wrapped_key:
            return
        loaded.shard.drop_empty_rooms()
        loaded.counted_bytes = loaded.shard.nbytes
        with self._guard:
            self._cache[user_id] = loaded
            self._spare_bytes -= loaded.counted_bytes
            while self._spare_bytes < 0 and len(self._cache) > 1:
                self._spare_bytes += self._cache.popitem(last=False)[1].counted_bytes
