"""One person's place in a store, and the consent that guards it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from zhiji.errors import NotFoundError, NotLearningError
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.records import Controls, RunningImport
from zhiji.storage.shard import R, Shard, new_id
from zhiji.storage.store import Store
from zhiji.text.inputs import clean_field
from zhiji.text.secrets import mask_secrets

_import: ContextVar[tuple[str, RunningImport] | None] = ContextVar("import", default=None)


@dataclass(frozen=True, eq=False)
class Account:
    """It reaches one person and no other."""

    store: Store
    settings: Settings
    resources: Resources
    user_id: str

    def read(self) -> AbstractContextManager[Shard]:
        return self.store.read(self.user_id)

    def write(self) -> AbstractContextManager[Shard]:
        return self.store.write(self.user_id)

    def is_learning(self, shard: Shard) -> bool:
        return shard.state(Controls).is_learning(self.settings)

    def require_learning(self, shard: Shard) -> None:
        if not self.is_learning(shard):
            paused = shard.state(Controls).paused
            cause = "has paused learning; resume it" if paused else "has not consented to being remembered; ask them"
            raise NotLearningError(f"Nothing was stored. This person {cause} first.")

    @contextmanager
    def learning(self) -> Iterator[Shard]:
        """A write that has no other purpose than to learn, and so raises while learning is off."""
        with self.write() as shard:
            self.require_learning(shard)
            user_id, running = _import.get() or (None, None)
            if running and user_id == self.user_id and running.id not in shard.table(RunningImport):
                raise NotLearningError("The import was stopped, because this person was erased while it ran.")
            yield shard

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Around several `learning` writes that are one job."""
        if _import.get():
            yield
            return
        with self.learning() as shard:
            running = shard.put(RunningImport(id=new_id()))
        token = _import.set((self.user_id, running))
        try:
            yield
        finally:
            _import.reset(token)
            with self.write() as shard:
                shard.delete(running)
                if not any(shard.records()):  # An import that brought nothing leaves nobody behind.
                    shard.reset()

    def storable(self, text: object, what: str) -> str:
        return mask_secrets(self.resources, clean_field(text, what))


def find(shard: Shard, kind: type[R], record_id: str, what: str) -> R:
    if record := shard.table(kind).get(record_id):
        return record
    raise NotFoundError(f"There is no {what} with the id {record_id!r}.")
