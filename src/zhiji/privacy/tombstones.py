"""Fingerprints of what a person has removed, so that history which is sent again cannot bring it back."""

import re
from datetime import datetime
from typing import TypeVar

from zhiji.storage.cipher import keyed_hash
from zhiji.storage.records import Erased, FormerSalt, Refused, StoredFact, StoredMessage
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import CONVERSATION_GAP
from zhiji.text.spelling import HAN, fold
from zhiji.types import Message

_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\W{HAN}]+")
_BARE_WORDS = 2
_BARE_CHARACTERS = 30


T = TypeVar("T", Erased, Refused)


def _find(shard: Shard, kind: type[T], text: str) -> T | None:
    table = shard.table(kind)
    salts = [shard.salt, *(former.value for former in shard.table(FormerSalt))] if len(table) else []
    return next(filter(None, (table.get(keyed_hash(salt, text).hex()) for salt in salts)), None)


def is_bare(text: str) -> bool:
    """ "Yes" and 好的 mean something else each time that they are said."""
    return len(text) <= _BARE_CHARACTERS and len(_WORD.findall(text)) <= _BARE_WORDS


def _saying(message: StoredMessage | Message) -> str:
    words = f"{message.role} {' '.join(fold(message.text).split())}"
    return f"{words} at {message.at.timestamp():.0f}" if is_bare(message.text) else words


def bury(shard: Shard, record: Record) -> None:
    names = [f"fact {record.id}"] if isinstance(record, StoredFact) else []
    if isinstance(record, StoredMessage):
        names = [f"message {record.id}", _saying(record)]
        if record.request:
            shard.put(Erased(id=record.request))
    for name in names:
        shard.put(Erased(id=shard.fingerprint(name)))


def is_buried(shard: Shard, record: StoredMessage | Message | StoredFact) -> bool:
    if not len(shard.table(Erased)):
        return False
    names = [f"fact {record.id}"] if isinstance(record, StoredFact) else [f"message {record.id}", _saying(record)]
    return any(_find(shard, Erased, name) for name in names)


def refuse(shard: Shard, attribute: str, quote: str, said_at: datetime | None) -> None:
    shard.put(Refused(id=shard.fingerprint(f"{attribute} {fold(quote)}"), said_at=said_at))


def is_refused(shard: Shard, attribute: str, quote: str, at: datetime | None = None) -> bool:
    """Another program's clock may date the same message a little later."""
    refused = _find(shard, Refused, f"{attribute} {fold(quote)}")
    return refused is not None and not (at and refused.said_at and at > refused.said_at + CONVERSATION_GAP)


def mark_imported(shard: Shard, text: str) -> None:
    """So that it is not imported again once it has been changed or forgotten."""
    shard.put(Refused(id=shard.fingerprint(f"imported {text}")))


def was_imported(shard: Shard, text: str) -> bool:
    return _find(shard, Refused, f"imported {text}") is not None
