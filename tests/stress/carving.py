"""Looks for what was forgotten or erased in SQLite's raw files, as someone who also holds the master key would.

It does not ask SQLite what is stored. It finds every row's key in the bytes of the file and its log, free pages
included, and decrypts what follows with every key that it can unwrap. PostgreSQL keeps dead rows and its log, as
docs/deployment.md says, so there it checks only the live rows.
"""

import random
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from benchmarks.comparison.people import history
from tests.stress.ground import Ground
from zhiji import Zhiji
from zhiji.errors import StoreError
from zhiji.storage import tables
from zhiji.storage.cipher import Key
from zhiji.storage.database import FILE_NAME, Database
from zhiji.storage.formats import store_key
from zhiji.storage.keyring import Keyring
from zhiji.storage.rows import shard_id
from zhiji.user import User

_HASH_BYTES = 16
_KEY_ID_BYTES = 16
_WRAPPED_BYTES = 60
_NONCE_BYTES = 12
_VERSION_BYTES = 8
_PAGE_BYTES = 4096
_PIECE_BYTES = 32
_PACKED_ROW = re.compile(rb"\x93[\xa4-\xbf][a-z_]{4}")  # MessagePack: a list of three that begins with a kind
_SECRET = "gooseberries"


def _forget_by_speech(user: User) -> None:
    user.turn(f"Forget everything about {_SECRET}")
    user.replied("Shall I erase it?")
    user.turn("yes")


_REMOVALS: dict[str, Callable[[User], object]] = {
    "forget": lambda user: user.forget(_SECRET),
    "a spoken request to forget": _forget_by_speech,
    "erase": lambda user: user.erase(),
}


def run(ground: Ground, *, messages: int = 400, seed: int = 0) -> None:
    store, chance = ground.new_store(), random.Random(seed)
    # A second opener, as a running server would be, keeps SQLite from removing its log on closing.
    with Zhiji(store, threads=1) as z, Zhiji(store) as other:
        other.users()
        for name, remove in _REMOVALS.items():
            user = z.user(name)
            _talk(user, z.user("neighbour"), messages, chance)
            ground.check(_SECRET.encode() in _recovered(z, name), f"before {name}, the text is recovered")
            sealed = [value for value, plain in _live_rows(z, name) if _SECRET.encode() in plain]
            remove(user)
            found = _recovered(z, name)
            ground.check(_SECRET.encode() not in found, f"after {name}, it is not")
            if not ground.postgres:
                raw, pieces = _raw_bytes(Path(store)), [piece for value in sealed for piece in _pieces(value)]
                ground.check(pieces and not any(piece in raw for piece in pieces), "nor is any piece of its ciphertext")
            if name == "erase":
                ground.check(not found, "after erase, nothing at all of the person decrypts")
            else:
                ground.check(b"Oslo" in found, "what they did not ask to forget is still recovered")
        ground.check(_recovered(z, "neighbour"), "their neighbour's records are still recovered")


def _talk(user: User, neighbour: User, messages: int, chance: random.Random) -> None:
    """Rewrites and splits pages around the secret, which is how stale copies come to lie about."""
    filler = list(history(messages, f"{user.id} {chance.random()}"))
    user.turn("I live in Oslo")
    user.turn(f"I'm allergic to {_SECRET}")
    user.replied(f"No {_SECRET}, then. {' ' * 5000} Noted.")  # Long enough to overflow a page.
    user.observe(filler[::2])
    user.turn("What should I bake?")  # Its stored brief quotes the allergy.
    neighbour.observe(filler[1::2])


def _recovered(z: Zhiji, user_id: str) -> bytes:
    store = z._parts.store
    if store.database.is_sqlite:
        return b"".join(readable_records(store.database.path.parent, user_id, store.keyring))
    return b"".join(plain for _, plain in _live_rows(z, user_id))


def _pieces(value: bytes) -> list[bytes]:
    return [value[start : start + _PIECE_BYTES] for start in range(0, len(value) - _PIECE_BYTES, _PIECE_BYTES)]


def _live_rows(z: Zhiji, user_id: str) -> list[tuple[bytes, bytes]]:
    """Each sealed, and opened."""
    store = z._parts.store
    person, people, records = store.key.fingerprint(user_id), tables.people.c, tables.records.c
    with store.database.reading() as connection:
        heads = connection.execute(sa.select(people.master_key_id, people.wrapped_key).where(people.id == person)).all()
        keys = [store.keyring.unwrap(*head, person) for head in heads]
        query = sa.select(records.sealed, records.slot)
        return [
            (row.sealed, key.open(*row))
            for key in keys
            for row in connection.execute(query.where(records.shard == shard_id(key)))
        ]


def readable_records(folder: Path, user_id: str, keyring: Keyring) -> Iterator[bytes]:
    """The start of every record of the person's, live or not. GCM is a stream cipher, so a fragment decrypts too."""
    with closing(Database(str(folder))) as database, database.reading() as connection:
        person = store_key(connection, keyring).fingerprint(user_id)
    raw = _raw_bytes(folder)
    places = [found.end() for found in re.finditer(re.escape(person), raw)]
    for key in _keys(raw, places, person, keyring):
        for found in re.finditer(re.escape(shard_id(key)), raw):
            if _PACKED_ROW.match(plain := _fragment(raw, found.end() + _HASH_BYTES + _VERSION_BYTES, key)):
                yield plain


def _keys(raw: bytes, places: list[int], person: bytes, keyring: Keyring) -> list[Key]:
    """In a row of the people table, the master key's id and the wrapped key follow the person's id."""
    keys = {}
    for place in places:
        key_id, start = raw[place : place + _KEY_ID_BYTES], place + _KEY_ID_BYTES
        if re.fullmatch(rb"[0-9a-f]+", key_id):
            with suppress(StoreError):
                key = keyring.unwrap(key_id.decode(), raw[start : start + _WRAPPED_BYTES], person)
                keys[key.secret] = key
    return list(keys.values())


def _fragment(raw: bytes, start: int, key: Key) -> bytes:
    """The sealed value's tag is not checked, so its end may be lost."""
    counter = raw[start : start + _NONCE_BYTES].ljust(_NONCE_BYTES) + (2).to_bytes(4)
    stream = Cipher(algorithms.AES(key.secret), modes.CTR(counter)).decryptor()
    return stream.update(raw[start + _NONCE_BYTES : start + _PAGE_BYTES])


def _raw_bytes(folder: Path) -> bytes:
    """Read by another process: closing a file drops all of this one's locks on it, SQLite's included."""
    return subprocess.run(["cat", *folder.glob(f"{FILE_NAME}*")], capture_output=True, check=True).stdout
