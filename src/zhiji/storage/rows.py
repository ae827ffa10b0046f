"""Seals records into rows, and writes them so that SQLite keeps no copy of one that is replaced.

`secure_delete` alone is not enough: when rows grow, shrink or go, SQLite moves their neighbours between pages and
leaves copies in the unused space. So no row here is ever resized or deleted. Rows are appended, in a few sizes, and
overwritten where they lie. One that is no longer needed is filled with noise, and waits for a record of its size.
"""

import os
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from zhiji.storage.cipher import Key
from zhiji.storage.tables import records

# SQLite stores a small number in fewer bytes. From here up, each takes eight.
FIRST_VERSION = 2**48
# The shard of spare rows. Their version tells their size, so that the index of changes finds one that fits.
SPARE = bytes(16)

Row = dict[str, Any]

# A deleted record stays as its kind and id, so that other processes learn of the deletion.
_PLAIN = msgspec.msgpack.Decoder(tuple[str, str, bytes | None])
_PADDING_MARK = b"\x80"
_LEAST_STEP_BITS = 5
_SIZE_BITS = 4  # Eight sizes to each doubling.

_SPARE = f"x'{SPARE.hex()}'"
_RELEASE = f"""
    UPDATE zhiji_records SET shard = {_SPARE}, slot = randomblob(16), version = {FIRST_VERSION} + length(sealed),
    sealed = randomblob(length(sealed))
"""
_RELEASE_MISFIT = f"{_RELEASE} WHERE shard = :shard AND slot = :slot AND length(sealed) != length(:sealed)"
_RELEASE_SOME = f"{_RELEASE} WHERE rowid IN (SELECT rowid FROM zhiji_records WHERE shard = :shard LIMIT :most)"
_PLACE = f"""
    INSERT INTO zhiji_records (rowid, shard, slot, version, sealed) VALUES (
        coalesce(
            (SELECT rowid FROM zhiji_records WHERE shard = :shard AND slot = :slot),
            (SELECT rowid FROM zhiji_records WHERE shard = {_SPARE} AND version = {FIRST_VERSION} + length(:sealed))
        ),
        :shard, :slot, :version, :sealed
    ) ON CONFLICT (rowid) DO UPDATE SET shard = :shard, slot = :slot, version = :version, sealed = :sealed
"""
_INSERT = postgresql.insert(records)
_UPSERT = _INSERT.on_conflict_do_update(
    index_elements=["shard", "slot"], set_={"version": _INSERT.excluded.version, "sealed": _INSERT.excluded.sealed}
)


def shard_id(key: Key) -> bytes:
    """It comes from the person's key, so their rows are nobody's from the moment that they are erased."""
    return key.fingerprint("shard")


def slot_of(key: Key, kind: str, record_id: str) -> bytes:
    return key.fingerprint(f"{kind}/{record_id}")


def sealed_row(key: Key, kind: str, record_id: str, packed: bytes | None) -> Row:
    plain, slot = msgspec.msgpack.encode((kind, record_id, packed)) + _PADDING_MARK, slot_of(key, kind, record_id)
    step = 1 << max(len(plain).bit_length() - _SIZE_BITS, _LEAST_STEP_BITS)
    return {"shard": shard_id(key), "slot": slot, "sealed": key.seal(plain + bytes(-len(plain) % step), slot)}


def opened_row(key: Key, slot: bytes, sealed: bytes) -> tuple[str, str, bytes | None]:
    return _PLAIN.decode(key.open(sealed, slot).rpartition(_PADDING_MARK)[0])


def put_rows(connection: sa.Connection, rows: list[Row], version: int) -> None:
    if not (rows := [row | {"version": version} for row in rows]):
        return
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(_RELEASE_MISFIT, rows)
        connection.exec_driver_sql(_PLACE, rows)
    else:
        connection.execute(_UPSERT, rows)


def drop_rows(connection: sa.Connection, shard: bytes, *, most: int) -> bool:
    """Whether the shard is now empty. `most` binds only SQLite, where other people's writes wait meanwhile."""
    if connection.dialect.name == "sqlite":
        return connection.exec_driver_sql(_RELEASE_SOME, {"shard": shard, "most": most}).rowcount < most
    connection.execute(records.delete().where(records.c.shard == shard))
    return True


def try_room(connection: sa.Connection, size: int) -> None:
    """Needs the room that a record of this size would, and keeps nothing."""
    shard = os.urandom(len(SPARE))
    put_rows(connection, [{"shard": shard, "slot": shard, "sealed": os.urandom(size)}], FIRST_VERSION)
    drop_rows(connection, shard, most=1)
