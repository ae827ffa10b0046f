"""A host's items by namespace and key."""

from contextlib import suppress

from zhiji.errors import StoreError
from zhiji.storage.items import MEMORIES, SHARED, USER_FIRST, Namespace, item_name
from zhiji.storage.records import StoredItem
from zhiji.storage.shard import Record, Shard
from zhiji.storage.store import Store


class Shelves:
    """Items by namespace and key."""

    def __init__(self, shard: Shard) -> None:
        self.by_namespace: dict[Namespace, dict[str, StoredItem]] = {}
        self.perishable: dict[str, StoredItem] = {}
        self._items = shard.table(StoredItem)
        for item in self._items:
            self.changed(None, item)

    @property
    def nbytes(self) -> int:
        return 100 * len(self._items)

    def get(self, namespace: Namespace, key: str) -> StoredItem | None:
        return self.by_namespace.get(namespace, {}).get(key)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredItem):
            self.perishable.pop(old.id, None)
            self.by_namespace.get(old.namespace, {}).pop(old.key, None)
        if isinstance(new, StoredItem):
            self.by_namespace.setdefault(new.namespace, {})[new.key] = new
            if new.ttl_minutes is not None or new.fact_ids or new.preference or new.summary:
                self.perishable[new.id] = new


def claim_items(store: Store) -> None:
    """The first format kept items under (user_id, "memories") as nobody's, where erasing could not reach them."""
    with store.read(SHARED) as shard:
        strays = [item for item in shard.table(StoredItem) if item.namespace[1:2] == (MEMORIES,)]
    with suppress(StoreError):  # A store that cannot be written can still be read.
        for item in (item for item in strays if item.namespace[0].strip() not in ("", MEMORIES)):
            namespace = (USER_FIRST, *item.namespace[2:])
            with store.write(item.namespace[0]) as shard:
                shard.update(item, id=shard.fingerprint(item_name(namespace, item.key)), namespace=namespace)
            with store.write(SHARED) as shard:
                shard.delete(item)
