"""Taking in what was stored elsewhere."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

from zhiji.api.base import Scoped
from zhiji.pipeline.indexing import Progress
from zhiji.pipeline.inputs import checked_time
from zhiji.pipeline.paraphrases import add_paraphrase
from zhiji.pipeline.restoring import Restored, restore


class Transfer(Scoped):
    @classmethod
    def of(cls, user: Scoped) -> Self:
        return cls(user._core, user._user_id)

    def require_learning(self) -> None:
        """Raises `NotLearningError` now, before a long read that could store nothing."""
        with self._read() as shard:
            self._core.require_learning(shard)

    def restore(self, export: Mapping[str, Any], progress: Progress | None = None) -> Restored:
        """Takes what `user.export()` gave."""
        return restore(self._core, self._user_id, export, progress)

    def add_paraphrase(self, text: str, at: datetime | None = None) -> bool:
        """Stores what a model wrote about the person, as an inference. False when it has been added before."""
        return add_paraphrase(self._core, self._user_id, self._storable(text, "memory"), checked_time(at))
