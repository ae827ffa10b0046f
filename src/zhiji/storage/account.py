"""One person's place in a store, and the consent that guards it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from zhiji.errors import NotFoundError, NotLearningError
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.records import Controls, Persona, RunningImport
from zhiji.storage.rooms import check_room_count
from zhiji.storage.shard import DEFAULT_ROOM, R, Room, Shard, new_id
from zhiji.storage.store import Store
from zhiji.text.inputs import clean_field
from zhiji.text.secrets import mask_secrets

_import: ContextVar[tuple["Account", RunningImport] | None] = ContextVar("import", default=None)


@dataclass(frozen=True)
class Account:
    """It reaches one person and no other."""

    store: Store
    settings: Settings = field(compare=False)
    resources: Resources
    user_id: str
    room: Room = DEFAULT_ROOM

    @contextmanager
    def read(self) -> Iterator[Shard]:
        with self.store.read(self.user_id) as root:
            yield root.enter(self.room)

    @contextmanager
    def write(self) -> Iterator[Shard]:
        with self.store.write(self.user_id) as root:
            yield (shard := root.enter(self.room))
            check_room_count(shard)

    def is_learning(self, shard: Shard) -> bool:
        return is_learning(shard, self.settings)

    def require_learning(self, shard: Shard) -> None:
        if not self.is_learning(shard):
            paused = is_paused(shard)
            cause = "has paused learning; resume it" if paused else "has not consented to being remembered; ask them"
            raise NotLearningError(f"Nothing was stored. This person {cause} first.")

    @contextmanager
    def learning(self) -> Iterator[Shard]:
        """A write that has no other purpose than to learn, and so raises while learning is off."""
        with self.write() as shard:
            self.require_learning(shard)
            importer, running = _import.get() or (None, None)
            if running and importer == self and running.id not in shard.table(RunningImport):
                raise NotLearningError("The import was stopped, because this person was erased while it ran.")
            yield shard

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Around several `learning` writes that are one job."""
        if (begun := _import.get()) and begun[0] == self:
            yield
            return
        with self.learning() as shard:
            running = shard.put(RunningImport(id=new_id()))
        token = _import.set((self, running))
        try:
            yield
        finally:
            _import.reset(token)
            with self.write() as shard:
                shard.delete(running)
                if not shard.rooms()[1:] and not any(
                    shard.root.records()
                ):  # An import that brought nothing leaves nobody behind.
                    shard.reset()

    def storable(self, text: object, what: str) -> str:
        return mask_secrets(self.resources, clean_field(text, what))


def is_paused(shard: Shard) -> bool:
    """Whoever holds a group can pause it for all its speakers."""
    return shard.state(Controls).paused or shard.root.state(Controls).paused


def is_learning(shard: Shard, settings: Settings) -> bool:
    consent = shard.state(Controls).consent
    return not is_paused(shard) and (not settings.require_consent if consent is None else consent)


def persona_of(shard: Shard, settings: Settings) -> str | None:
    return shard.enter(Room(shard.room.space)).state(Persona).text or settings.persona


def find(shard: Shard, kind: type[R], record_id: str, what: str) -> R:
    if record := shard.table(kind).get(record_id):
        return record
    raise NotFoundError(f"There is no {what} with the id {record_id!r}.")
