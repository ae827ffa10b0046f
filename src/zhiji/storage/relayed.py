"""Which of a host's responses, items and conversations are whose. Everyone shares one key there."""

from collections.abc import Iterable
from typing import Any

from zhiji.storage.records import Erased, Refused, Relayed, StoredMessage
from zhiji.storage.shard import Record, Shard
from zhiji.storage.store import Store

KEPT_RESPONSES = 5000

# The shard for application keys that name nobody. Blank ids are reserved: no person can have one.
NOBODY = "\n"

_BYTES_PER_NAME = 100


class _Names:
    """A conversation's name is in all its responses, and leads to the latest."""

    def __init__(self, shard: Shard) -> None:
        self.by_name: dict[str, Relayed] = {}
        self.next_number = 0
        for record in shard.table(Relayed):
            self.changed(None, record)

    @property
    def nbytes(self) -> int:
        return len(self.by_name) * _BYTES_PER_NAME

    def changed(self, old: Record | None, new: Record | None) -> None:
        for name in old.names if isinstance(old, Relayed) else ():
            if self.by_name.get(name) == old:
                del self.by_name[name]
        if isinstance(new, Relayed):
            self.next_number = max(self.next_number, new.number + 1)
            self.by_name |= {name: new for name in new.names if self.by_name.get(name, new).number <= new.number}


class RelayedResponses:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, owner: str, names: Iterable[str]) -> dict[str, Relayed]:
        """Those of the names that are the owner's."""
        with self._store.read(owner) as shard:
            known = shard.view(_Names).by_name
            return {name: record for name in names if (record := known.get(_fingerprint(shard, name)))}

    def removals(self, owner: str) -> int:
        """A number that changes whenever they have something forgotten or deleted."""
        with self._store.read(owner) as shard:
            return sum(len(room.table(kind)) for room in shard.rooms() for kind in (Erased, Refused))

    def chain(self, owner: str, last: Relayed) -> list[Relayed]:
        """The responses that lead to this one, oldest first, as far back as they are kept."""
        with self._store.read(owner) as shard:
            chain = [last]
            while (number := chain[-1].follows) is not None and number < chain[-1].number:
                before = shard.table(Relayed).get(str(number % KEPT_RESPONSES))
                if before is None or before.number != number:
                    break
                chain.append(before)
            return chain[::-1]

    def add(self, owner: str, names: list[str], **fields: Any) -> None:
        """The first name is the response's own, by which it is replaced if it is there already."""
        with self._store.write(owner) as shard:
            view, prints = shard.view(_Names), tuple(_fingerprint(shard, name) for name in names)
            number = same.number if (same := view.by_name.get(prints[0])) else view.next_number
            record = Relayed(id=str(number % KEPT_RESPONSES), number=number, names=prints, **fields)
            shard.put(record if record.message_id in shard.table(StoredMessage) else record.remains() or record)

    def drop(self, owner: str, name: str) -> None:
        with self._store.write(owner) as shard:
            fingerprint = _fingerprint(shard, name)
            for record in shard.table(Relayed):
                if fingerprint in record.names:
                    shard.update(record, names=tuple(kept for kept in record.names if kept != fingerprint))


def _fingerprint(shard: Shard, name: str) -> str:
    """By the key, since restoring an export changes the salt."""
    return shard.key.fingerprint(ascii(name)).hex()
