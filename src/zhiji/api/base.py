"""What every group of calls needs."""

from contextlib import AbstractContextManager
from typing import Self

from zhiji.errors import NotFoundError
from zhiji.pipeline.core import Core
from zhiji.pipeline.inputs import clean_field
from zhiji.storage.shard import R, Shard
from zhiji.understand.secrets import mask_secrets


class Scoped:
    """Calls that reach one person and no other."""

    def __init__(self, core: Core, user_id: str) -> None:
        self._core = core
        self._user_id = user_id

    @classmethod
    def of(cls, user: "Scoped") -> Self:
        """For the groups that only integrations need, which are no part of `User`."""
        return cls(user._core, user._user_id)

    def _read(self) -> AbstractContextManager[Shard]:
        return self._core.store.read(self._user_id)

    def _write(self) -> AbstractContextManager[Shard]:
        return self._core.store.write(self._user_id)

    def _learning(self) -> AbstractContextManager[Shard]:
        return self._core.learning(self._user_id)

    def _storable(self, text: object, what: str) -> str:
        return mask_secrets(self._core.resources, clean_field(text, what))


def find(shard: Shard, kind: type[R], record_id: str, what: str) -> R:
    if record := shard.table(kind).get(record_id):
        return record
    raise NotFoundError(f"There is no {what} with the id {record_id!r}.")
