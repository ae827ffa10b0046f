"""An open store, and the people in it."""

import os
from datetime import datetime
from types import TracebackType
from typing import Any, Self

from zhiji.items.calls import Items
from zhiji.models.chat import ChatModel
from zhiji.parts import Parts
from zhiji.reader.passage import Context
from zhiji.settings import Settings, load_settings
from zhiji.storage.api_keys import Keys
from zhiji.storage.items import SHARED
from zhiji.storage.maintenance import Copied, copy_store, rotate_master_key
from zhiji.storage.relayed import RelayedResponses
from zhiji.storage.rooms import space_named
from zhiji.storage.shard import Room
from zhiji.text.inputs import checked_id, checked_time, clean_text
from zhiji.types import Mood
from zhiji.user import User


class Zhiji:
    """`store` is a folder or a postgresql:// URL, and any setting can be given by keyword. Threads may share one."""

    def __init__(self, store: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self.settings: Settings = load_settings(store=None if store is None else os.fspath(store), **settings)
        self._parts = Parts(self.settings)
        self.resources, self.templates = self._parts.resources, self._parts.templates
        self.keys, self.relayed = Keys(self._parts.store), RelayedResponses(self._parts.store)

    def user(self, user_id: str, *, space: str | None = None) -> User:
        """Each `space` has a persona, a history and facts of its own."""
        return User(self._parts, checked_id(user_id, "user id"), Room(space_named(space)))

    def users(self) -> list[str]:
        """The ids of everyone about whom something is stored."""
        return sorted(self._parts.store.user_ids())

    def due(self, *, at: datetime | None = None, delivering: bool = True) -> list[str]:
        """The ids of the people who may have a check-in or a reminder due, found by an index without loading anyone.

        From then on briefs promise reminders, unless the caller is not `delivering` them to everyone.
        """
        self._parts.has_scheduler |= delivering
        return self._parts.store.user_ids(due_by=checked_time(at).timestamp())

    def read_mood(self, text: str) -> Mood:
        """Stores nothing."""
        (passage,) = self._parts.indexer.read([clean_text(text)])
        return self._parts.reader.read(passage, Context(checked_time(None))).mood

    def chat_model(self) -> ChatModel | None:
        return self._parts.models.connected()

    def require_model(self) -> ChatModel:
        """Raises `ChatModelError`, saying how to connect one."""
        return self._parts.models.required()

    def connect_model(self, url: str | None, name: str | None = None, key: str | None = None) -> None:
        """Saves a chat model in the store, encrypted, for every process that opens it. None disconnects."""
        self._parts.models.connect(url, name, key)

    def warm_up(self, *, wait: bool = True) -> None:
        """Loads the encoders, dictionaries and templates, so that the first turn does not."""
        if wait:
            self._parts.warm_up()
        else:
            self._parts.errands.run(self._parts.warm_up)

    def items(self, owner: str | None) -> Items:
        """A host's own values: a person's, or with None those that are nobody's."""
        return User(self._parts, SHARED).items if owner is None else self.user(owner).items

    def is_writable(self) -> bool:
        return self._parts.store.is_writable()

    @property
    def location(self) -> str:
        """The store's folder, or its URL without the password."""
        return self._parts.store.database.name

    @property
    def is_local(self) -> bool:
        """False for PostgreSQL, which other machines may be using too."""
        return self._parts.store.database.is_sqlite

    @property
    def key_origin(self) -> str:
        """Where the master keys are: ZHIJI_KEY, or the key file's path."""
        return self._parts.store.keyring.origin

    def copy_to(self, location: str | os.PathLike[str]) -> Copied:
        """Copies the store, still encrypted, into an empty folder or database: a backup, a restore or a move."""
        return copy_store(self._parts.store, os.fspath(location))

    def rotate_key(self) -> str:
        """Puts the store under a new master key and returns its id. Old keys stay in the key file."""
        return rotate_master_key(self._parts.store)

    def close(self) -> None:
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()
