"""What every group of calls needs."""

from contextlib import AbstractContextManager

from zhiji.errors import NotFoundError
from zhiji.pipeline.core import Core
from zhiji.pipeline.inputs import clean_field
from zhiji.records import Role
from zhiji.storage.shard import R, Shard


class Scoped:
    """Calls that reach one person and no other."""

    def __init__(self, core: Core, user_id: str) -> None:
        self._core = core
        self._user_id = user_id

    def _read(self) -> AbstractContextManager[Shard]:
        return self._core.store.read(self._user_id)

    def _write(self) -> AbstractContextManager[Shard]:
        return self._core.store.write(self._user_id)

    def _storable(self, text: object, what: str) -> str:
        return self._core.masker.mask(self._user_id, Role.USER, clean_field(text, what))


def find(shard: Shard, kind: type[R], record_id: str, what: str) -> R:
    if record := shard.table(kind).get(record_id):
        return record
    raise NotFoundError(f"There is no {what} with the id {record_id!r}.")
