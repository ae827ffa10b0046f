"""Copying a store, and changing its master key. Neither decrypts anyone's records."""

from contextlib import closing
from dataclasses import dataclass

import sqlalchemy as sa

from zhiji.errors import InvalidInputError
from zhiji.storage import tables
from zhiji.storage.database import Database, rewrite_table
from zhiji.storage.formats import FORMAT, STORE_KEY_PLACE, format_of, upgrade
from zhiji.storage.rows import SPARE
from zhiji.storage.store import Store, owe_scrub
from zhiji.storage.tables import people

_BATCH_ROWS = 1000
_KEYS_IN_USE = sa.union(sa.select(tables.store.c.master_key_id), sa.select(people.c.master_key_id))


@dataclass(frozen=True, slots=True)
class Copied:
    """The copy opens only with the master keys that `master_key_ids` names, and it does not contain them."""

    location: str
    records: int
    master_key_ids: tuple[str, ...]


def require_store(location: str) -> None:
    """Opening a mistyped location would make a new, empty store, and copying that would look like success."""
    with closing(Database(location)) as database:
        if not database.is_sqlite or database.path.is_file():
            with database.reading() as connection:
                if format_of(connection):
                    return
        raise InvalidInputError(f"There is no Zhiji store at {database.name}.")


def copy_store(store: Store, location: str) -> Copied:
    """Copies one moment of a store that may be in use. The target gets all of it or nothing."""
    with closing(Database(location)) as target, store.database.reading() as source, target.changing_schema() as copy:
        found = format_of(copy)
        if found and (found > FORMAT or copy.execute(sa.select(people.c.id).limit(1)).first()):
            raise InvalidInputError(f"{target.name} already holds a store. Name an empty folder or database.")
        upgrade(copy, store.keyring)
        copy.execute(tables.store.delete())
        unused = sa.union(sa.select(tables.erased.c.shard), sa.select(sa.literal(SPARE, sa.LargeBinary)))
        in_use = tables.records.select().where(tables.records.c.shard.not_in(unused))
        for table, query in {
            tables.store: tables.store.select(),
            people: people.select(),
            tables.records: in_use,
        }.items():
            for rows in source.execute(query.execution_options(yield_per=_BATCH_ROWS)).mappings().partitions():
                copy.execute(table.insert(), [dict(row) for row in rows])
        key_ids = copy.scalars(_KEYS_IN_USE)
        records = sa.select(sa.func.count()).select_from(tables.records)
        return Copied(target.name, master_key_ids=tuple(sorted(key_ids)), records=copy.execute(records).scalar_one())


def rotate_master_key(store: Store) -> str:
    """Wraps every key under a new master key, and returns its id. Interrupted, it leaves each under a known one."""
    keyring = store.keyring
    with store.database.reading() as connection:
        in_use = set(connection.scalars(_KEYS_IN_USE))
    # A newest key that is not yet everyone's was put there for this, or left by an interrupted rotation.
    key_id = keyring.add() if in_use == {keyring.newest_id} else keyring.newest_id
    with store.database.writing() as connection:
        wrapped = keyring.wrap(key_id, store.key, STORE_KEY_PLACE)
        connection.execute(tables.store.update().values(master_key_id=key_id, wrapped_key=wrapped))
    while _rewrap_batch(store, key_id):
        pass
    with store.database.writing() as connection:
        rewrite_table(connection, people.name)
        owe_scrub(connection)
    store.scrub()
    return key_id


def _rewrap_batch(store: Store, key_id: str) -> bool:
    waiting = sa.select(people.c.id, people.c.master_key_id, people.c.wrapped_key).where(
        people.c.master_key_id != key_id
    )
    with store.database.writing() as connection:
        rows = connection.execute(waiting.limit(_BATCH_ROWS).with_for_update()).all()
        for person, old_id, wrapped in rows:
            rewrapped = store.keyring.wrap(key_id, store.keyring.unwrap(old_id, wrapped, person), person)
            connection.execute(
                people.update().where(people.c.id == person).values(master_key_id=key_id, wrapped_key=rewrapped)
            )
    return bool(rows)
