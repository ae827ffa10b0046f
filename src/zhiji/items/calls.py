"""A host's own values, by namespace and key, sealed and forgotten with the person."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from zhiji.errors import InvalidInputError
from zhiji.facts.calls import Profile
from zhiji.facts.reply_preferences import set_preferences
from zhiji.items.likeness import PathReader, meanings, trace_item
from zhiji.items.profile_items import (
    FACTS,
    PREFERENCES,
    PROFILE_FIELDS,
    SESSIONS,
    is_private,
    learnt_items,
    remove_item,
)
from zhiji.messages.summaries import put_summary
from zhiji.privacy.copies import drop_overruled_items, overruled_items
from zhiji.reader.preferences import preference_meant
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.items import SHARED, Meaning, Namespace, field_names, item_name, packed
from zhiji.storage.records import StoredFact, StoredItem
from zhiji.storage.shard import Shard
from zhiji.storage.shelves import Shelves
from zhiji.text.inputs import checked_id, checked_time
from zhiji.types import USABLE_CONFIDENCE, Source


class Items:
    """The namespaces ("facts",), ("preferences",) and ("sessions",) of a person are also their profile."""

    def __init__(self, account: Account, indexer: Indexer, profile: Profile) -> None:
        self._account = account
        self._indexer = indexer
        self._profile = profile

    def get(self, namespace: Namespace, key: str, at: datetime) -> StoredItem | None:
        self.sweep(at)
        with self._account.read() as shard:
            item = self._find(shard, namespace, key)
            return None if item is None or is_private(shard, item) else item

    def under(self, prefix: Namespace, at: datetime) -> list[StoredItem]:
        self.sweep(at)
        with self._account.read() as shard:
            shelves = shard.view(Shelves).by_namespace
            items = [i for name, shelf in shelves.items() if name[: len(prefix)] == prefix for i in shelf.values()]
            for namespace in (FACTS, PREFERENCES, SESSIONS):
                if prefix in ((), namespace):
                    items += learnt_items(self._account.resources, shard, namespace)
            return [item for item in items if not is_private(shard, item)]

    def put(
        self,
        namespace: Namespace,
        key: str,
        value: Mapping[str, Any],
        at: datetime,
        *,
        read_path: PathReader = lambda value, path: [],
        index: Sequence[str] | None = None,
        ttl_minutes: float | None = None,
    ) -> None:
        """Like a message, it is not stored while the person has learning off."""
        item = StoredItem(namespace=namespace, key=key, value=packed(value), at=at, ttl_minutes=ttl_minutes)
        names = tuple(sorted(field_names(item.value) - PROFILE_FIELDS))
        item = replace(item, fields=names, index=None if index is None else tuple(index))
        item = replace(item, trace=trace_item(self._account.resources, self._indexer, item, read_path))
        with self._account.read() as shard:
            if self._account.user_id != SHARED and not self._account.is_learning(shard):
                return
        # Facts are added first, in a transaction of their own, so that a failure in between loses nothing.
        has_facts = self._account.user_id != SHARED and self._add_facts(item, value)
        with self._account.write() as shard:
            old = self._find(shard, namespace, key)
            item = replace(item, id=shard.fingerprint(item_name(namespace, key)), position=_position(shard, item))
            if has_facts:
                said_now = (fact.id for fact in shard.table(StoredFact) if any(s.at == at for s in fact.statements))
                item = replace(item, fact_ids=tuple(said_now))
            if old:
                remove_item(shard, old, at)
            shard.put(item if self._account.user_id == SHARED else self._mirrored(shard, item, value))

    def delete(self, namespace: Namespace, key: str, at: datetime) -> None:
        with self._account.read() as shard:
            item = self._find(shard, namespace, key)
        if item and not item.id and item.fact_ids:
            self._profile.delete(key)
        elif item:
            with self._account.write() as shard:
                remove_item(shard, item, at)

    def keep_alive(self, items: Sequence[StoredItem], at: datetime) -> None:
        """Starts their time to live again."""
        self._update([(item, {"used_at": at}) for item in items if item.ttl_minutes is not None])

    def traces(self, items: Sequence[StoredItem], read_path: PathReader) -> list[tuple[Meaning, ...]]:
        """Items that came from an export have none until they are first searched."""
        traces = [
            trace_item(self._account.resources, self._indexer, item, read_path) if item.trace is None else item.trace
            for item in items
        ]
        made = zip(items, traces, strict=True)
        self._update([(item, {"trace": trace}) for item, trace in made if item.id and item.trace is None])
        return traces

    def meaning_of(self, query: str) -> Meaning:
        """To `score` against an item's traces."""
        return meanings(self._account.resources, self._indexer, [query])[0]

    def sweep(self, at: datetime) -> int:
        """Deletes the items that have expired or been overruled, and says how many had expired."""
        with self._account.read() as shard:
            if not _expired(shard, at) and not overruled_items(shard):
                return 0
        with self._account.write() as shard:
            drop_overruled_items(shard)
            expired = _expired(shard, at)
            for item in expired:
                remove_item(shard, item, at)
            return len(expired)

    def _update(self, changes: list[tuple[StoredItem, dict[str, Any]]]) -> None:
        if changes:
            with self._account.write() as shard:
                for item, fields in changes:
                    if (now := shard.table(StoredItem).get(item.id)) and now.at == item.at:
                        shard.update(now, **fields)

    def _find(self, shard: Shard, namespace: Namespace, key: str) -> StoredItem | None:
        if item := shard.view(Shelves).get(namespace, key):
            return item
        name = preference_meant(self._account.resources, key, None) if namespace == PREFERENCES else None
        learnt = learnt_items(self._account.resources, shard, namespace)
        return next((replace(item, key=key) for item in learnt if item.key == (name[0] if name else key)), None)

    def _add_facts(self, item: StoredItem, value: Mapping[str, Any]) -> bool:
        """A value that does not fit the profile, such as an empty text, is kept as a plain item."""
        profile, confidence = self._profile, _confidence(value)
        with suppress(InvalidInputError):
            if item.namespace == FACTS and isinstance(text := value.get("text"), str):
                named = str(value.get("source") or Source.MANUAL).lower()
                source = named if named in list(Source) else Source.INFERRED
                profile.add(text, source=source, confidence=confidence, at=item.at)
                return True
            wish = value.get("value") if item.namespace == PREFERENCES and confidence >= USABLE_CONFIDENCE else None
            if wish and isinstance(wish, str) and not preference_meant(self._account.resources, item.key, wish):
                profile.set("preference", f"{item.key}: {wish}", at=item.at)
                return True
        return False

    def _mirrored(self, shard: Shard, item: StoredItem, value: Mapping[str, Any]) -> StoredItem:
        wish = value.get("value")
        is_wish = item.namespace == PREFERENCES and wish and _confidence(value) >= USABLE_CONFIDENCE
        if is_wish and (known := preference_meant(self._account.resources, item.key, wish)):
            set_preferences(shard, {known[0]: known[1]}, item.at, force=True)
            return replace(item, preference=known[0])
        with suppress(InvalidInputError):
            if item.namespace == SESSIONS and checked_id(item.key, "session") == item.key:
                text = self._account.storable(value.get("summary"), "summary")
                put_summary(shard, item.key, text, _date(value.get("date")) or item.at)
                return replace(item, summary=text)
        return item


def _position(shard: Shard, item: StoredItem) -> tuple[int, int]:
    shelf, now = shard.view(Shelves).by_namespace.get(item.namespace, {}), round(item.at.timestamp() * 10**6)
    if item.key in shelf:
        return shelf[item.key].position
    return next((sibling.position[0] for sibling in shelf.values()), now), now


def _expired(shard: Shard, at: datetime) -> list[StoredItem]:
    return [item for item in shard.view(Shelves).perishable.values() if item.has_expired(at)]


def _confidence(value: Mapping[str, Any]) -> float:
    confidence = value.get("confidence")
    return float(confidence) if isinstance(confidence, int | float) and 0 <= confidence <= 1 else USABLE_CONFIDENCE


def _date(given: object) -> datetime | None:
    try:
        at = datetime.fromisoformat(str(given))
        return checked_time(at if at.tzinfo else at.replace(tzinfo=UTC))
    except ValueError:
        return None
