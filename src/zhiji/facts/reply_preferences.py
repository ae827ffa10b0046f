"""How the person wants to be answered."""

from collections.abc import Mapping
from datetime import datetime

from zhiji.storage.records import SHARED_PREFERENCE, Preference, ReplyPreferences
from zhiji.storage.shard import Shard
from zhiji.text.zones import is_misdated


def current_preferences(shard: Shard) -> dict[str, str]:
    return {name: held.value for name, held in shard.state(ReplyPreferences).by_name.items() if held.value}


def set_preferences(shard: Shard, values: Mapping[str, str | None], at: datetime, *, force: bool = False) -> None:
    held = shard.state(ReplyPreferences).by_name
    newer = {
        name: Preference(value, at, held[name].value if name in held else None)
        for name, value in values.items()
        if name not in held or force or held[name].said_at <= at or is_misdated(held[name].said_at, at)
        if name not in held or (held[name].value, held[name].said_at) != (value, at)
    }
    if newer:
        shard.put(ReplyPreferences(by_name=held | newer))
    for other in shard.spaces()[1:] if SHARED_PREFERENCE in newer else ():
        theirs = other.state(ReplyPreferences).by_name
        other.put(ReplyPreferences(by_name=theirs | {SHARED_PREFERENCE: newer[SHARED_PREFERENCE]}))
