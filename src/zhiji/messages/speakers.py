"""Tells the user from others who speak on their side of a log."""

from collections.abc import Set

from zhiji.storage.fact_index import FactIndex
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold


def other_speaker(shard: Shard, user_id: str, name: str | None, speakers: Set[str] = frozenset()) -> str | None:
    """A named speaker is the user when the name is theirs, or when the log has no other."""
    if not name:
        return None
    index = shard.view(FactIndex)
    own = [user_id, index.value(None, "name"), index.value(None, "nickname")]
    is_user = (
        fold(name) in {fold(known) for known in own if known} or len(speakers | shard.view(Timeline).speakers) == 1
    )
    return None if is_user else name
