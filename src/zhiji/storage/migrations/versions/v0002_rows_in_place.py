"""Rewrites each person's records, into rows that can be overwritten where they lie."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import context, op

from zhiji.errors import StoreError
from zhiji.storage.cipher import Key
from zhiji.storage.database import rewrite_table
from zhiji.storage.rows import FIRST_VERSION, Row, sealed_row, shard_id

revision = "0002"
down_revision = "0001"

Fields = dict[str, Any]  # As packed: a field that has its default is absent.
Records = dict[str, dict[str, Fields]]  # By kind, then id. A kind that the person lacks is empty.
Changes = dict[tuple[str, str], Fields | None]  # By kind and id. None deletes.


def changes(records: Records) -> Changes:
    """What this format changes in one person's records."""
    # A turn with no message was taken while paused or without consent, yet holds its mood, brief and wishes.
    return {("turns", turn_id): None for turn_id, turn in records["turns"].items() if not turn.get("message_id")}


def upgrade() -> None:
    connection = op.get_bind()
    op.create_table("zhiji_erased", sa.Column("shard", sa.LargeBinary, primary_key=True))
    # A new table, since dropping the old one is what clears its pages and dead rows.
    table = op.create_table(
        "zhiji_records_0002",
        sa.Column("shard", sa.LargeBinary, primary_key=True),
        sa.Column("slot", sa.LargeBinary, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    # First, so that a process of the older format finishes its write before the copying, or not at all.
    connection.execute(sa.text("UPDATE zhiji_people SET version = :first"), {"first": FIRST_VERSION})
    people = connection.execute(sa.text("SELECT id, master_key_id, wrapped_key FROM zhiji_people")).all()
    take = sa.text("DELETE FROM zhiji_records WHERE person = :person RETURNING slot, sealed")
    for person, key_id, wrapped in people:
        key = context.config.attributes["keyring"].unwrap(key_id, wrapped, person)
        if rows := list(_rewritten(key, connection.execute(take, {"person": person}).all())):
            connection.execute(table.insert().values(version=FIRST_VERSION), rows)
    op.drop_table("zhiji_records")
    op.rename_table(table.name, "zhiji_records")
    op.create_index("ix_zhiji_records_changes", "zhiji_records", ["shard", "version"])
    if people:
        rewrite_table(connection, "zhiji_people")
    op.execute("UPDATE zhiji_store SET unscrubbed = 1")


def _rewritten(key: Key, old_rows: Any) -> Iterator[Row]:
    packed: dict[tuple[str, str], bytes | None] = {}
    records: Records = defaultdict(dict)
    for slot, sealed in old_rows:
        try:
            kind, record_id, value = msgspec.msgpack.decode(key.open(sealed, slot))
        except StoreError:  # It stays damaged for this person, and does not keep everyone else out.
            yield {"shard": shard_id(key), "slot": slot, "sealed": sealed}
            continue
        packed[kind, record_id] = value
        if value is not None:
            records[kind][record_id] = msgspec.msgpack.decode(value)
    for place, fields in changes(records).items():
        packed[place] = None if fields is None else msgspec.msgpack.encode(fields)
    for (kind, record_id), value in packed.items():
        yield sealed_row(key, kind, record_id, value)
