"""Taking in what was stored elsewhere. Each `at` is when it was true there, and nothing newer is replaced."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from zhiji.facts.intake import typed_value
from zhiji.facts.reply_preferences import set_preferences
from zhiji.interests.scores import stance_on
from zhiji.privacy.tombstones import mark_imported, was_imported
from zhiji.reader.claims import Claim
from zhiji.reader.preferences import parse_preference, preference_meant
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer, Progress
from zhiji.storage.account import Account
from zhiji.transfer.paraphrases import add_paraphrase, store_inferred
from zhiji.transfer.restore import Restored, restore
from zhiji.types import USABLE_CONFIDENCE


class Transfer:
    def __init__(self, account: Account, indexer: Indexer, reader: Reader) -> None:
        self._account = account
        self._indexer = indexer
        self._reader = reader

    def importing(self) -> AbstractContextManager[None]:
        """Raises `NotLearningError` before a long read that could store nothing. Erasing stops what runs inside."""
        return self._account.importing()

    def restore(self, export: Mapping[str, Any], progress: Progress | None = None) -> Restored:
        """Takes what `user.export()` gave."""
        return restore(self._account, self._indexer, export, progress)

    def add_paraphrase(self, text: str, at: datetime) -> bool:
        """Stores what a model wrote about the person, as an inference. False when it has been added before."""
        return add_paraphrase(self._account, self._indexer, self._reader, self._account.storable(text, "memory"), at)

    def add_value(self, attribute: str, value: str, at: datetime, confidence: float | None = None) -> None:
        """Likewise, for an attribute such as `name`."""
        value = typed_value(self._account.resources, attribute, self._account.storable(value, attribute), at)
        claim = Claim(attribute, value, value, USABLE_CONFIDENCE if confidence is None else confidence)
        (passage,) = self._indexer.read([value])
        with self._account.learning() as shard:
            store_inferred(self._account.resources, shard, claim, passage, at)

    def add_preference(self, name: str, value: str, at: datetime) -> None:
        name, meant = parse_preference(self._account.resources, name, value)
        with self._account.learning() as shard:
            set_preferences(shard, {name: meant}, at)

    def preference_meant(self, name: str, value: Any) -> str | None:
        """Zhiji's spelling of another program's value, if it has one."""
        meant = preference_meant(self._account.resources, name, value)
        return meant[1] if meant else None

    def add_interest(self, topic: object, at: datetime, **details: Any) -> None:
        """`details` are a score, category, discovery_method and history."""
        with self._account.learning() as shard:
            stance = stance_on(self._account.resources, shard, self._account.storable(topic, "topic"), at)
            if stance.at <= at or stance.score is None:
                shard.update(stance, at=at, **details)

    def has_taken(self, text: str) -> bool:
        with self._account.read() as shard:
            return was_imported(shard, text)

    def mark_taken(self, text: str) -> None:
        with self._account.learning() as shard:
            mark_imported(shard, text)
