"""Tells history that is sent again from words that are said again, where messages have no time and no id."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from zhiji.privacy.tombstones import is_bare, is_buried
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline
from zhiji.types import Message, Role

_Words = tuple[str, str | None, str]


def with_ids(shard: Shard, messages: list[Message], unmarked: list[int]) -> list[Message]:
    """Each message at an `unmarked` place gets the id under which it is stored already, or a new one."""
    named, chats = list(messages), defaultdict[str | None, list[int]](list)
    for place in unmarked:
        if messages[place].text:
            chats[messages[place].session].append(place)
    for session, places in chats.items():
        timeline, chat = shard.view(Timeline), _chained(shard, [messages[place] for place in places])
        stored = timeline.sessions.get(session, []) if session else timeline.messages
        known = list(_known_start(shard, chat, stored))
        if not _is_resent(chat, known, stored):
            known = []
        fresh = (replace(one, id=new_id()) if _is_taken(shard, one) else one for one in chat[len(known) :])
        for place, message in zip(places, [*known, *fresh], strict=True):
            named[place] = message
    return named


def _words(message: Message | StoredMessage) -> _Words:
    return message.role, message.name, message.text


def _chained(shard: Shard, chat: list[Message]) -> list[Message]:
    """An id made of everything up to the message finds it even after its words have been cut or forgotten."""
    so_far, chained = hashlib.sha256(ascii(chat[0].session).encode()), []
    for message in chat:
        so_far.update(ascii((str(message.role), message.name, message.text)).encode())
        chained.append(replace(message, id=shard.fingerprint(so_far.hexdigest())))
    return chained


def _is_taken(shard: Shard, message: Message) -> bool:
    return message.id in shard.table(StoredMessage) or is_buried(shard, message)


def _known_start(shard: Shard, chat: list[Message], stored: list[StoredMessage]) -> Iterator[Message]:
    """As much of its start as was stored in this order. Other chats, and what a client has trimmed, may lie between."""
    places: dict[_Words, list[int]] = {_words(message): [] for message in chat}
    for place, earlier in enumerate(stored):
        if (found := places.get(_words(earlier))) is not None:
            found.append(place)
    last, was_forgotten = -1, False
    for message in chat:
        found = places[_words(message)]
        goes_with_forgotten = was_forgotten and (message.role == Role.ASSISTANT or is_bare(message.text))
        if was_forgotten := goes_with_forgotten or is_buried(shard, message):
            yield message
        elif (index := bisect_right(found, last)) < len(found):
            last = found[index]
            yield replace(message, id=stored[last].id)
        elif message.id in shard.table(StoredMessage):
            yield message
        else:
            return


def _is_resent(chat: list[Message], known: list[Message], stored: list[StoredMessage]) -> bool:
    """One familiar message or exchange may well have been said again. In doubt it is kept."""
    goes_on = len(chat) > len(known)
    if sum(message.role == Role.USER for message in known) > 1 or (goes_on and len(known) > 1):
        return True
    if not known or not stored:
        return bool(known)
    if goes_on or known[0].at - stored[-1].at < CONVERSATION_GAP:
        return list(map(_words, stored[-len(known) :])) == list(map(_words, known))
    return False
