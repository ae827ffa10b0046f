"""Which records a person once had. A deleted record leaves a row that holds only its kind and id."""

from collections.abc import Callable

import sqlalchemy as sa

from zhiji.storage.shard import Record, Shard
from zhiji.storage.store import Store
from zhiji.storage.tables import records


def deletions(store: Store, user_id: str) -> Callable[[Shard, Record], bool]:
    """A test of whether a record was stored and has been deleted since. Call this outside any transaction."""
    query = sa.select(records.c.slot).where(records.c.person == store.key.fingerprint(user_id))
    with store.database.reading() as connection:
        slots = set(map(bytes, connection.execute(query).scalars()))

    def was_deleted(shard: Shard, record: Record) -> bool:
        is_gone = record.id not in shard.table(type(record))
        return is_gone and shard.key.fingerprint(f"{record.KIND}/{record.id}") in slots

    return was_deleted
