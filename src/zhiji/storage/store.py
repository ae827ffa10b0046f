"""Transactions over one person's shard, kept true across processes by a version number."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import msgspec
import sqlalchemy as sa

from zhiji.errors import StoreError
from zhiji.settings import Settings
from zhiji.storage import tables
from zhiji.storage.database import Database
from zhiji.storage.keyring import Keyring
from zhiji.storage.schema import open_schema, store_key
from zhiji.storage.sealing import Key
from zhiji.storage.shard import Record, Shard
from zhiji.storage.tables import people, records

# The shard of the installation itself, for API keys and the like. Blank ids are reserved: no person can have one.
OPERATOR = ""

# A clean-up that failed is tried again after this many times as long as it took.
_SCRUB_BACKOFF = 10

OWE_SCRUB = tables.store.update().values(unscrubbed=tables.store.c.unscrubbed + 1)
_PERSON = people.c.id == sa.bindparam("person_id")
_HEAD_COLUMNS = (people.c.version, people.c.master_key_id, people.c.wrapped_key, people.c.due)
_HEAD = sa.select(*_HEAD_COLUMNS).where(_PERSON)
_ADVANCE = people.update().where(_PERSON).values(version=people.c.version + 1).returning(*_HEAD_COLUMNS)
_SET_DUE = people.update().where(_PERSON).values(due=sa.bindparam("next_due"))
_CHANGES = sa.select(records.c.slot, records.c.sealed).where(
    records.c.person == sa.bindparam("person_id"), records.c.version > sa.bindparam("since")
)
# A deleted record stays as its kind and id, so that other processes learn of the deletion.
_ROW = msgspec.msgpack.Decoder(tuple[str, str, bytes | None])


WasDeleted = Callable[[Shard, Record], bool]


def _slot(shard: Shard, kind: str, record_id: str) -> bytes:
    return shard.key.fingerprint(f"{kind}/{record_id}")


@dataclass
class _Loaded:
    shard: Shard
    wrapped_key: bytes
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
        insert = self.database.insert(records)
        self._upsert = insert.on_conflict_do_update(
            index_elements=["person", "slot"],
            set_={"version": insert.excluded.version, "sealed": insert.excluded.sealed},
        )
        self._cache: OrderedDict[str, _Loaded] = OrderedDict()
        self._spare_bytes = settings.cache_mb * 2**20
        self._locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._retry_scrub_at = math.inf
        with suppress(StoreError):  # A store that cannot be written can still be read.
            self.scrub()

    @contextmanager
    def read(self, user_id: str) -> Iterator[Shard]:
        """The person's records as they are now. Someone unknown has an empty shard, and stays unknown."""
        with self._lock(user_id):
            person = self.key.fingerprint(user_id)
            with self.database.reading() as connection:
                head = connection.execute(_HEAD, {"person_id": person}).first()
                loaded = self._checkout(connection, user_id, person, head) if head else None
            if loaded is None:
                self._take(user_id)
                yield Shard(Key())
                return
            try:
                yield loaded.shard
            finally:
                self._keep(user_id, loaded)

    @contextmanager
    def write(self, user_id: str) -> Iterator[Shard]:
        """One transaction, durable when the block ends. If the block raises, nothing changes. Blocks do not nest."""
        with self._lock(user_id):
            person = self.key.fingerprint(user_id)
            with self.database.writing() as connection:
                head = self._advance(connection, user_id, person)
                # The shard stays out of the cache until the commit, so a failure drops its half-made changes.
                loaded = self._checkout(connection, user_id, person, head, own_steps=1)
                yield loaded.shard
                self._save(connection, person, loaded, head)
            must_scrub, loaded.shard.must_scrub = loaded.shard.must_scrub, False
            self._keep(user_id, loaded)
        if must_scrub:
            self.scrub()
        elif time.monotonic() >= self._retry_scrub_at:
            with suppress(StoreError):  # This write is safe, and is not the one that asked.
                self.scrub()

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
        query = sa.select(records.c.slot).where(records.c.person == self.key.fingerprint(user_id))
        with self.database.reading() as connection:
            slots = set(map(bytes, connection.scalars(query)))

        def was_deleted(shard: Shard, record: Record) -> bool:
            return record.id not in shard.table(type(record)) and _slot(shard, record.KIND, record.id) in slots

        return was_deleted

    def close(self) -> None:
        self._cache.clear()
        self.database.close()

    def _lock(self, user_id: str) -> Any:
        with self._guard:
            return self._locks.setdefault(user_id, threading.Lock())

    def _advance(self, connection: sa.Connection, user_id: str, person: bytes) -> Any:
        """Raising the version also takes the person's row lock."""
        while (head := connection.execute(_ADVANCE, {"person_id": person}).first()) is None:
            if store_key(connection, self.keyring).secret != self.key.secret:
                raise StoreError(f"The store at {self.database.name} was replaced while it was open. Open it again.")
            # Locked, so that a rotation cannot finish while someone is still being added under the old key.
            key_id = connection.execute(sa.select(tables.store.c.master_key_id).with_for_update(read=True)).scalar_one()
            row = {
                "id": person,
                "master_key_id": key_id,
                "wrapped_key": self.keyring.wrap(key_id, Key(), person),
                "sealed_name": self.key.seal(user_id.encode(), person),
                "version": 0,
            }
            connection.execute(self.database.insert(people).on_conflict_do_nothing(), row)
        return head

    def _checkout(
        self, connection: sa.Connection, user_id: str, person: bytes, head: Any, own_steps: int = 0
    ) -> _Loaded:
        version, key_id, wrapped_key, due = head
        loaded = self._take(user_id)
        # Another key means that the person was erased and began again; a lower version, that a backup was restored.
        if loaded is None or loaded.wrapped_key != wrapped_key or loaded.version > version - own_steps:
            loaded = _Loaded(Shard(self.keyring.unwrap(key_id, wrapped_key, person)), wrapped_key)
        if loaded.version < version - own_steps:
            for slot, sealed in connection.execute(_CHANGES, {"person_id": person, "since": loaded.version}).all():
                loaded.shard.load(*_ROW.decode(loaded.shard.key.open(sealed, slot)))
        loaded.version, loaded.shard.due = version, due
        return loaded

    def _save(self, connection: sa.Connection, person: bytes, loaded: _Loaded, head: Any) -> None:
        shard, rows = loaded.shard, []
        if shard.was_reset:
            self._start_over(connection, person, loaded, head.master_key_id)
        for (kind, record_id), packed in shard.unsaved.items():
            slot = _slot(shard, kind, record_id)
            sealed = shard.key.seal(msgspec.msgpack.encode((kind, record_id, packed)), slot)
            rows.append({"person": person, "slot": slot, "version": loaded.version, "sealed": sealed})
        shard.unsaved.clear()
        if rows:
            connection.execute(self._upsert, rows)
        if shard.due != head.due:
            connection.execute(_SET_DUE, {"person_id": person, "next_due": shard.due})
        if shard.must_scrub and self.database.is_sqlite:
            connection.execute(OWE_SCRUB)

    def _start_over(self, connection: sa.Connection, person: bytes, loaded: _Loaded, key_id: str) -> None:
        loaded.shard.was_reset = False
        loaded.wrapped_key = self.keyring.wrap(key_id, loaded.shard.key, person)
        if loaded.shard.unsaved:
            connection.execute(people.update().where(people.c.id == person).values(wrapped_key=loaded.wrapped_key))
        else:
            connection.execute(people.delete().where(people.c.id == person))
        connection.execute(records.delete().where(records.c.person == person))

    def scrub(self) -> None:
        """Clears what has been erased out of free pages and the log, if any such is owed. Later writes retry it."""
        began, is_clean, self._retry_scrub_at = time.monotonic(), False, math.inf
        try:
            is_clean = self._scrub_owed()
        finally:
            if not is_clean:
                self._retry_scrub_at = began + (time.monotonic() - began) * _SCRUB_BACKOFF

    def _scrub_owed(self) -> bool:
        with self.database.reading() as connection:
            owed = connection.execute(sa.select(tables.store.c.unscrubbed)).scalar_one()
        if not owed:
            return True
        if not self.database.scrub():
            return False
        with self.database.writing() as connection:
            connection.execute(tables.store.update().where(tables.store.c.unscrubbed == owed).values(unscrubbed=0))
        return True

    def _take(self, user_id: str) -> _Loaded | None:
        with self._guard:
            loaded = self._cache.pop(user_id, None)
            self._spare_bytes += loaded.counted_bytes if loaded else 0
            return loaded

    def _keep(self, user_id: str, loaded: _Loaded) -> None:
        if loaded.shard.unsaved:  # Changed outside a write, so it no longer matches the database.
            return
        loaded.counted_bytes = loaded.shard.nbytes
        with self._guard:
            self._cache[user_id] = loaded
            self._spare_bytes -= loaded.counted_bytes
            while self._spare_bytes < 0 and len(self._cache) > 1:
                self._spare_bytes += self._cache.popitem(last=False)[1].counted_bytes
