"""Tells the user from others who speak on their side of a log."""

from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold


def own_name_facts(shard: Shard) -> list[StoredFact]:
    standing = (fact for name in ("name", "nickname") for fact in shard.view(FactIndex).standing(None, name))
    return [fact for fact in standing if fact.is_believed]


def other_speaker(shard: Shard, user_id: str, name: str | None) -> str | None:
    """A named speaker is the user when the name is theirs, or when nobody else has spoken under a name."""
    if not name:
        return None
    own = {fold(known) for known in (user_id, *(fact.value for fact in own_name_facts(shard)))}
    return None if fold(name) in own or shard.view(Timeline).speakers <= {fold(name)} else name
