"""AES-GCM, and keyed hashes for what must be looked up without being readable."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from zhiji.errors import StoreError

KEY_BYTES = 32
_NONCE_BYTES = 12


def keyed_hash(key: bytes, text: str) -> bytes:
    return hashlib.blake2b(text.encode(), key=key, digest_size=16).digest()


class Key:
    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or os.urandom(KEY_BYTES)
        self._cipher = AESGCM(self.secret)
        self._hash_key = hashlib.blake2b(b"zhiji fingerprints", key=self.secret).digest()

    def seal(self, plain: bytes, place: bytes) -> bytes:
        """`place` is authenticated, so a sealed value cannot be moved to another row."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, place)

    def open(self, sealed: bytes, place: bytes) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], place)
        except (InvalidTag, ValueError):
            raise StoreError("A stored record is damaged or was altered. Restore the store from a backup.") from None

    def fingerprint(self, text: str) -> bytes:
        return keyed_hash(self._hash_key, text)
