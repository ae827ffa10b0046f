"""Connections, and the few things that SQLite and PostgreSQL do differently."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from filelock import FileLock

from zhiji.errors import InvalidInputError, StoreError
from zhiji.storage.forks import before_fork, delaying_forks

FILE_NAME = "zhiji.db"
_LOCK_WAIT_SECONDS = 120
_POSTGRES_CONNECTIONS = 10
_READ_ONLY_SIGNS = ("default_transaction_read_only", "in_hot_standby")
_SCHEMA_LOCK = 0x7A68696A69
_LOCK_NAME_DIGITS = 3
_LOCK_POLL_SECONDS = 0.005
_READER_WAIT_MS = 10
# Longer than SQLite's early pauses between tries for its lock, so that a waiting process gets in.
_GIVE_WAY_SECONDS = 0.03


class Access(NamedTuple):
    """How to reach the database while holding a person's lock."""

    reading: Callable[[], AbstractContextManager[sa.Connection]]
    writing: Callable[[], AbstractContextManager[sa.Connection]]


def rewrite_table(connection: sa.Connection, name: str) -> None:
    """Clears the copies of old rows that SQLite leaves in a table's pages. Emptying a table zeroes them all."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"CREATE TEMP TABLE kept AS SELECT * FROM {name}")
        connection.exec_driver_sql(f"DELETE FROM {name}")
        connection.exec_driver_sql(f"INSERT INTO {name} SELECT * FROM kept ORDER BY 1")
        connection.exec_driver_sql("DROP TABLE kept")


class Database:
    def __init__(self, location: str) -> None:
        self.is_sqlite = "://" not in location
        if self.is_sqlite:
            self.path = Path(location).expanduser() / FILE_NAME
            self.name = str(self.path.parent)
            self.engine = _sqlite_engine(self.path)
        else:
            self.engine = _postgres_engine(location)
            self.name = self.engine.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
        sa.event.listen(self.engine, "checkin", self._drop_if_read_only)
        # SQLite has one writer and makes the others poll, so this process's threads queue here instead.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        # Neither kind of connection can be shared with a child, or even be closed by it.
        before_fork(self, Database.close)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Every statement of the block sees the same moment."""
        with self._connected() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, durable when the block ends."""
        with delaying_forks(), self._one_writer, self._connected() as connection, connection.begin():
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def holding(self, person: bytes) -> Iterator[Access]:
        """Keeps out the person's other writers, in any process. What is written is durable when the block ends."""
        if self.is_sqlite:
            # SQLite's own lock would keep everyone waiting while one person's change is worked out.
            path = self.path.with_name("locks") / person.hex()[:_LOCK_NAME_DIGITS]
            lock = FileLock(path, _LOCK_WAIT_SECONDS, mode=0o666)
            with self._clear_errors(), lock.acquire(poll_interval=_LOCK_POLL_SECONDS):
                yield Access(self.reading, self.writing)
        else:
            with self.writing() as connection:
                number = sa.literal(int.from_bytes(person[:8], signed=True), sa.BigInteger)
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(number)))
                yield Access(lambda: nullcontext(connection), lambda: nullcontext(connection))

    @contextmanager
    def changing_schema(self) -> Iterator[sa.Connection]:
        if self.is_sqlite:
            # Switching to WAL does not wait for other connections, so processes that start together take turns.
            with self._connected() as connection, FileLock(f"{self.path}.lock"):
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                self.path.with_name("locks").mkdir(exist_ok=True)
        with self.writing() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            yield connection

    def give_way(self) -> None:
        """Call between the transactions of a long job. SQLite's lock does not go to whoever has waited longest."""
        if self.is_sqlite:
            time.sleep(_GIVE_WAY_SECONDS)

    def empty_log(self) -> bool:
        """SQLite's log holds earlier states of pages. False when a long reader kept it alive."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while self.is_sqlite and not self._try_emptying_log():
            if time.monotonic() >= deadline:
                return False
            self.give_way()
        return True

    def _try_emptying_log(self) -> bool:
        """Truncating keeps writers out, so the copying is done before it, and it hardly waits for readers."""
        with self._connected() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_READER_WAIT_MS}")
            try:
                with self._one_writer:
                    return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_LOCK_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()

    def _drop_if_read_only(self, connection: Any, entry: sa.pool.ConnectionPoolEntry) -> None:
        """In the pool, it would stay read-only after the store could be written again."""
        if self.is_sqlite or connection is None:
            is_read_only = isinstance(connection, _ReadOnly)
        else:
            is_read_only = "on" in map(connection.info.parameter_status, _READ_ONLY_SIGNS)
        if is_read_only:
            entry.invalidate()

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        with delaying_forks(), self._clear_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise StoreError(f"Cannot use the store at {self.name}: {cause}") from error


class _ReadOnly(sqlite3.Connection):
    """A connection to files that could not be written when it was made."""


def _connect_read_only(path: Path) -> sqlite3.Connection:
    # With no log, SQLite would have to create one, unless it is told that nobody is writing.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    address = f"{path.absolute().as_uri()}?{mode}"
    return sqlite3.connect(address, uri=True, factory=_ReadOnly, isolation_level=None, check_same_thread=False)


def _sqlite_engine(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        if path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            return _connect_read_only(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        for setting in ("synchronous=FULL", "fullfsync=ON", "secure_delete=ON", "temp_store=MEMORY"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    return sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )


def _postgres_engine(location: str) -> sa.Engine:
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError("A store is a folder or a URL like postgresql://user:password@host/database.")
    try:
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
        # A connection past the pool would be closed after each use, and PostgreSQL starts a process for every one.
        pool = {"pool_size": _POSTGRES_CONNECTIONS, "max_overflow": 0, "pool_timeout": _LOCK_WAIT_SECONDS}
        return sa.create_engine(url, pool_pre_ping=True, pool_use_lifo=True, hide_parameters=True, **pool)
    except ImportError as error:
        raise StoreError("PostgreSQL needs Zhiji's `postgres` extra: pip install '.[postgres]'.") from error
