"""Creates a store or brings it up to date, after checking that the master key fits."""

from pathlib import Path

import sqlalchemy as sa

from zhiji.errors import MasterKeyError, StoreError
from zhiji.storage import tables
from zhiji.storage.cipher import Key
from zhiji.storage.database import Database
from zhiji.storage.keyring import Keyring

STORE_KEY_PLACE = b"store"
_MIGRATIONS = Path(__file__).with_name("migrations")
FORMAT = max(path.name[1:5] for path in _MIGRATIONS.glob("versions/v*.py"))


def open_schema(database: Database, keyring: Keyring) -> Key:
    """Returns the store's own key. A store that is refused is left as it was."""
    with database.reading() as connection:
        found = format_of(connection)
        if found and found > FORMAT:
            raise StoreError(
                f"The store at {database.name} has format {found}, from a newer Zhiji; this one reads up to {FORMAT}. "
                "Upgrade Zhiji. The store has not been changed."
            )
        key = store_key(connection, keyring) if found else None
    if key and found == FORMAT:
        return key
    try:
        return _bring_up_to_date(database, keyring)
    except StoreError as error:
        if not found or isinstance(error, MasterKeyError):
            raise
        raise StoreError(
            f"The store has format {found} and must be upgraded to {FORMAT}, which needs write access and free space. "
            f"Give it those, or open a copy that has them. Its records have not been changed. {error}"
        ) from error


def _bring_up_to_date(database: Database, keyring: Keyring) -> Key:
    with database.changing_schema() as connection:
        is_new = format_of(connection) is None
        upgrade(connection, keyring)
        if is_new:
            wrapped = keyring.wrap(keyring.newest_id, Key(), STORE_KEY_PLACE)
            connection.execute(
                tables.store.insert().values(id=1, master_key_id=keyring.newest_id, wrapped_key=wrapped, unscrubbed=0)
            )
        return store_key(connection, keyring)


def format_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(tables.VERSION_TABLE):
        return None
    return connection.scalar(sa.select(sa.column("version_num", sa.String)).select_from(sa.table(tables.VERSION_TABLE)))


def store_key(connection: sa.Connection, keyring: Keyring) -> Key:
    key_id, wrapped = connection.execute(sa.select(tables.store.c.master_key_id, tables.store.c.wrapped_key)).one()
    return keyring.unwrap(key_id, wrapped, STORE_KEY_PLACE)


def upgrade(connection: sa.Connection, keyring: Keyring) -> None:
    # Alembic takes a fifth of a second to import, which only a new or old store has to pay.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "keyring": keyring})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
