"""What a person thought of a reply, and which template version wrote it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, ClassVar

import msgspec

from zhiji.memory.episodes import Episode, Timeline, time_order
from zhiji.memory.turns import Turn
from zhiji.records import Role
from zhiji.storage.shard import Record, Ref, Shard, refs

SCORES = range(1, 6)
ASPECTS = ("overall", "empathy", "comfort", "personalisation", "naturalness")

Score = Annotated[int, msgspec.Meta(ge=SCORES[0], le=SCORES[-1])]


class StoredRating(Record, frozen=True, kw_only=True):
    """Its id is the reply's, so whatever forgets the reply forgets this too."""

    KIND: ClassVar[str] = "ratings"

    at: datetime
    scores: dict[str, Score]
    template: str | None = None

    def sources(self) -> Iterable[Ref]:
        return refs(Episode, self.id)


def rated_replies(shard: Shard) -> list[tuple[StoredRating, Episode]]:
    """Oldest first. A reply that was regenerated or cleared no longer counts."""
    episodes = shard.table(Episode)
    pairs = [(rating, episodes[rating.id]) for rating in shard.table(StoredRating) if rating.id in episodes]
    return sorted(pairs, key=lambda pair: time_order(pair[1]))


def turn_answered_by(shard: Shard, reply: Episode) -> Turn | None:
    return next((turn for turn in shard.table(Turn) if turn.reply_id == reply.id), None)


def message_answered_by(shard: Shard, reply: Episode) -> Episode | None:
    if reply.reply_to:
        return shard.table(Episode).get(reply.reply_to)
    earlier = shard.view(Timeline).before(reply.at, reply.session)
    return next((e for e in earlier if e.role == Role.USER and time_order(e) < time_order(reply)), None)
