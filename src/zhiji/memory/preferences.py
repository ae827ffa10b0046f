"""How the person wants to be answered."""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar

import msgspec

from zhiji.storage.shard import Record, Shard


class Preference(msgspec.Struct, frozen=True):
    value: str | None  # a cleared one is kept, so that an older imported message cannot set it again
    said_at: datetime


class ReplyPreferences(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "reply_preferences"

    by_name: dict[str, Preference] = msgspec.field(default_factory=dict)


def current_preferences(shard: Shard) -> dict[str, str]:
    return {name: held.value for name, held in shard.state(ReplyPreferences).by_name.items() if held.value}


def set_preferences(shard: Shard, values: Mapping[str, str | None], at: datetime, *, force: bool = False) -> None:
    held = shard.state(ReplyPreferences).by_name
    newer = {
        name: Preference(value, at)
        for name, value in values.items()
        if force or name not in held or held[name].said_at <= at
    }
    if newer:
        shard.put(ReplyPreferences(by_name=held | newer))
