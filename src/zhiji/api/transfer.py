"""Taking in what was stored elsewhere. Each `at` is when it was true there, and nothing newer is replaced."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from zhiji.api.base import Scoped
from zhiji.companion.interests import stance_on
from zhiji.memory.preferences import set_preferences
from zhiji.memory.tombstones import mark_imported, was_imported
from zhiji.pipeline.editing import typed_value
from zhiji.pipeline.indexing import Progress
from zhiji.pipeline.paraphrases import add_paraphrase, store_inferred
from zhiji.pipeline.restoring import Restored, restore
from zhiji.records import USABLE_CONFIDENCE
from zhiji.understand.claims import Claim
from zhiji.understand.preferences import parse_preference, preference_meant


class Transfer(Scoped):
    def importing(self) -> AbstractContextManager[None]:
        """Raises `NotLearningError` before a long read that could store nothing. Erasing stops what runs inside."""
        return self._core.importing(self._user_id)

    def restore(self, export: Mapping[str, Any], progress: Progress | None = None) -> Restored:
        """Takes what `user.export()` gave."""
        return restore(self._core, self._user_id, export, progress)

    def add_paraphrase(self, text: str, at: datetime) -> bool:
        """Stores what a model wrote about the person, as an inference. False when it has been added before."""
        return add_paraphrase(self._core, self._user_id, self._storable(text, "memory"), at)

    def add_value(self, attribute: str, value: str, at: datetime, confidence: float | None = None) -> None:
        """Likewise, for an attribute such as `name`."""
        value = typed_value(self._core, attribute, self._storable(value, attribute), at)
        claim = Claim(attribute, value, value, USABLE_CONFIDENCE if confidence is None else confidence)
        (passage,) = self._core.indexer.read([value])
        with self._learning() as shard:
            store_inferred(self._core, shard, claim, passage, at)

    def add_preference(self, name: str, value: str, at: datetime) -> None:
        name, meant = parse_preference(self._core.resources, name, value)
        with self._learning() as shard:
            set_preferences(shard, {name: meant}, at)

    def preference_meant(self, name: str, value: Any) -> str | None:
        """Zhiji's spelling of another program's value, if it has one."""
        meant = preference_meant(self._core.resources, name, value)
        return meant[1] if meant else None

    def add_interest(self, topic: object, at: datetime, **details: Any) -> None:
        """`details` are a score, category, discovery_method and history."""
        with self._learning() as shard:
            stance = stance_on(self._core.resources, shard, self._storable(topic, "topic"), at)
            if stance.at <= at or stance.score is None:
                shard.update(stance, at=at, **details)

    def has_taken(self, text: str) -> bool:
        with self._read() as shard:
            return was_imported(shard, text)

    def mark_taken(self, text: str) -> None:
        with self._learning() as shard:
            mark_imported(shard, text)
