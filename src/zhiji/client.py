"""An open store, and the people in it."""

import os
from datetime import datetime
from types import TracebackType
from typing import Any, Self

from zhiji.errors import InvalidInputError
from zhiji.models.chat import ChatModel
from zhiji.pipeline.core import Core, SavedModel
from zhiji.pipeline.inputs import checked_id, checked_time, clean_text
from zhiji.records import Mood
from zhiji.settings import Settings, checked_url, load_settings
from zhiji.storage.maintenance import Copied, copy_store, rotate_master_key
from zhiji.storage.store import OPERATOR
from zhiji.user import User


class Zhiji:
    """`store` is a folder or a postgresql:// URL, and any setting can be given by keyword. Threads may share one."""

    def __init__(self, store: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self.settings: Settings = load_settings(store=None if store is None else os.fspath(store), **settings)
        self.core = Core(self.settings)

    def user(self, user_id: str) -> User:
        return User(self.core, checked_id(user_id, "user id"))

    def users(self) -> list[str]:
        """The ids of everyone about whom something is stored."""
        return sorted(self.core.store.user_ids())

    def due(self, *, at: datetime | None = None) -> list[str]:
        """The ids of the people who may have a check-in due, found by an index without loading anyone."""
        return self.core.store.user_ids(due_by=checked_time(at).timestamp())

    def read_mood(self, text: str) -> Mood:
        """Stores nothing."""
        return self.core.reader.mood(self.core.indexer.read([clean_text(text)])[0])

    def chat_model(self) -> ChatModel | None:
        return self.core.chat_model()

    def connect_model(self, url: str | None, name: str | None = None, key: str | None = None) -> None:
        """Saves a chat model in the store, encrypted, for every process that opens it. None disconnects."""
        if self.settings.upstream:
            raise InvalidInputError("The chat model is fixed by the `upstream` setting. Change it there.")
        with self.core.store.write(OPERATOR) as shard:
            shard.put(
                SavedModel(url=checked_url(url), name=name or None, key=(key or "").strip() or None)
                if url
                else SavedModel()
            )

    @property
    def key_origin(self) -> str:
        """Where the master keys are: ZHIJI_KEY, or the key file's path."""
        return self.core.store.keyring.origin

    def copy_to(self, location: str | os.PathLike[str]) -> Copied:
        """Copies the store, still encrypted, into an empty folder or database: a backup, a restore or a move."""
        return copy_store(self.core.store, os.fspath(location))

    def rotate_key(self) -> str:
        """Puts the store under a new master key and returns its id. Old keys stay in the key file."""
        return rotate_master_key(self.core.store)

    def close(self) -> None:
        self.core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()
