"""How the person wants to be answered."""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar

import msgspec

from zhiji.storage.shard import Record, Shard
from zhiji.zones import is_misdated


class Preference(msgspec.Struct, frozen=True, omit_defaults=True):
    value: str | None  # a cleared one is kept, so that an older imported message cannot set it again
    said_at: datetime
    before: str | None = None


class ReplyPreferences(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "reply_preferences"

    by_name: dict[str, Preference] = msgspec.field(default_factory=dict)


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


def take_back_preferences(shard: Shard, said_at: datetime) -> None:
    held = shard.state(ReplyPreferences).by_name.items()
    set_preferences(shard, {name: said.before for name, said in held if said.said_at == said_at}, said_at)
