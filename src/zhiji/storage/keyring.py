"""Master keys, which live outside the store and wrap every key inside it."""

import base64
import os
import tempfile
from pathlib import Path

from filelock import FileLock

from zhiji.errors import MasterKeyError
from zhiji.settings import Settings, config_folder
from zhiji.storage.cipher import KEY_BYTES, Key


def new_key_text() -> str:
    return base64.urlsafe_b64encode(Key().secret).decode()


def _key_id(key: Key) -> str:
    return key.fingerprint("id").hex()[:16]


class Keyring:
    """ZHIJI_KEY if it is set, else the key file. The newest key comes first."""

    def __init__(self, settings: Settings) -> None:
        self._given = settings.key.get_secret_value() if settings.key else None
        self.path: Path = config_folder() / "master.key"
        self.origin = "ZHIJI_KEY" if self._given else str(self.path)
        self._keys = self._parse(self._text())

    @property
    def newest_id(self) -> str:
        if not self._keys:
            self._add(only_if_empty=True)
        return next(iter(self._keys))

    def add(self) -> str:
        """Puts a new key at the top of the key file and returns its id. No key is ever removed."""
        if self._given:
            raise MasterKeyError("The master keys come from ZHIJI_KEY. Put a new key first in it, before a comma.")
        self._add(only_if_empty=False)
        return self.newest_id

    def wrap(self, key_id: str, key: Key, place: bytes) -> bytes:
        return self._master(key_id).seal(key.secret, place)

    def unwrap(self, key_id: str, wrapped: bytes, place: bytes) -> Key:
        return Key(self._master(key_id).open(wrapped, place))

    def _master(self, key_id: str) -> Key:
        if key_id not in self._keys:  # Another process may have added it since.
            self._keys = self._parse(self._text())
        if key_id not in self._keys:
            found = f"{self.origin} holds other keys" if self._keys else f"there is no key in {self.origin}"
            raise MasterKeyError(
                f"This store is sealed with master key {key_id}, but {found}. Restore master.key from your backup, "
                "or set ZHIJI_KEY to its content. The store has not been changed."
            )
        return self._keys[key_id]

    def _text(self) -> str:
        try:
            return self._given or self.path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except (OSError, UnicodeError) as error:
            raise MasterKeyError(f"Cannot read the master key file {self.path}: {error}") from error

    def _parse(self, text: str) -> dict[str, Key]:
        try:
            secrets = [base64.urlsafe_b64decode(word + "==") for word in text.replace(",", " ").split()]
        except ValueError:
            secrets = [b""]
        if any(len(secret) != KEY_BYTES for secret in secrets) or (self._given and not secrets):
            raise MasterKeyError(
                f"{self.origin} is not a list of master keys. Each is {KEY_BYTES} random bytes in base64, "
                f"as `openssl rand -base64 {KEY_BYTES}` prints."
            )
        return {_key_id(key): key for key in map(Key, secrets)}

    def _add(self, *, only_if_empty: bool) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock"):
                text = self._text()
                if not (only_if_empty and text.strip()):
                    text = f"{new_key_text()}\n{text}"
                    _write_durably(self.path, text)
        except OSError as error:
            raise MasterKeyError(f"Cannot write the master key to {self.path}: {error}. Set ZHIJI_KEY.") from error
        self._keys = self._parse(text)


def _write_durably(path: Path, text: str) -> None:
    """The key must be on disk, whole, before anything is sealed with it. The temporary file is born 0600."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, encoding="utf-8", delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
