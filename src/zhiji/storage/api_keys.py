"""The server's keys. Only hashes are kept, in the store, so that every worker sees a revocation at once."""

import hashlib
import hmac
import secrets
from datetime import UTC, datetime

from zhiji.errors import NotFoundError
from zhiji.storage.records import ApiKey, KeyKind
from zhiji.storage.rooms import space_named
from zhiji.storage.shard import Shard
from zhiji.storage.store import OPERATOR, Store
from zhiji.text.inputs import MAX_ID_CHARACTERS, checked_id, clean_text
from zhiji.types import OWNER

_KEPT_SIGN_INS = 20
_ID_LENGTH = 12


class Keys:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, user_id: str | None, label: str = "", space: str | None = None) -> tuple[str, ApiKey]:
        """A person's key, or with None an application's. The text that is returned cannot be had again."""
        user_id = None if user_id is None else checked_id(user_id, "user id")
        label = clean_text(label, "label", MAX_ID_CHARACTERS)
        with self._store.write(OPERATOR) as shard:
            secret, key = _mint(shard, "personal" if user_id else "application", user_id, label, datetime.now(UTC))
            return secret, shard.update(key, space=space_named(space))

    def first_owner_key(self) -> str | None:
        """A new key, unless the owner has one."""
        with self._store.write(OPERATOR) as shard:
            if any(key.kind == "personal" and key.is_operator for key in shard.table(ApiKey)):
                return None
            return _mint(shard, "personal", OWNER, "first start", datetime.now(UTC))[0]

    def sign_in(self, at: datetime | None = None) -> str:
        """A key of the owner's that expires, for a link. Earlier ones stay, so that a restart signs no browser out."""
        with self._store.write(OPERATOR) as shard:
            earlier = [key for key in _oldest_first(shard) if key.kind == "sign-in"]
            for key in earlier[: 1 - _KEPT_SIGN_INS]:
                shard.delete(key)
            return _mint(shard, "sign-in", OWNER, "", at or datetime.now(UTC))[0]

    def all(self) -> list[ApiKey]:
        with self._store.read(OPERATOR) as shard:
            return [key for key in _oldest_first(shard) if not key.has_expired(datetime.now(UTC))]

    def find(self, secret: str) -> ApiKey | None:
        digest = _digest(secret)
        with self._store.read(OPERATOR) as shard:
            key = shard.table(ApiKey).get(digest[:_ID_LENGTH])
        is_valid = key and hmac.compare_digest(key.digest, digest) and not key.has_expired(datetime.now(UTC))
        return key if is_valid else None

    def revoke(self, id_or_secret: str) -> ApiKey:
        with self._store.write(OPERATOR) as shard:
            keys = shard.table(ApiKey)
            key = keys.get(id_or_secret) or keys.get(_digest(id_or_secret)[:_ID_LENGTH])
            if key is None:
                raise NotFoundError("There is no such key. `zhiji keys` lists their ids.")
            shard.delete(key)
        return key

    def admits(self, key: ApiKey, forwarded_id: str) -> bool:
        """A client's own ids mean nothing here, so the first to arrive with a personal key is taken for its holder."""
        fingerprint = self._store.key.fingerprint(forwarded_id).hex()
        if key.first_forwarded is None:
            with self._store.write(OPERATOR) as shard:
                key = shard.table(ApiKey).get(key.id) or key
                if key.first_forwarded is None and key.id in shard.table(ApiKey):
                    key = shard.update(key, first_forwarded=fingerprint)
        return key.first_forwarded == fingerprint


def _digest(secret: str) -> str:
    """A key is 192 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _mint(shard: Shard, kind: KeyKind, user_id: str | None, label: str, at: datetime) -> tuple[str, ApiKey]:
    secret = f"zj-{secrets.token_hex(24)}"
    digest = _digest(secret)
    key = ApiKey(id=digest[:_ID_LENGTH], digest=digest, kind=kind, created_at=at, user=user_id, label=label)
    return secret, shard.put(key)


def _oldest_first(shard: Shard) -> list[ApiKey]:
    return sorted(shard.table(ApiKey), key=lambda key: key.created_at)
