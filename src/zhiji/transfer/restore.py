"""Brings back a person's export: whole for someone new, merged for someone already known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from msgspec import structs

from zhiji.checkins.limits import CHECKIN_SETTINGS, is_wanted
from zhiji.checkins.onboarding import steps
from zhiji.interests.bank import topic_bank
from zhiji.interests.scores import stance_on
from zhiji.messages.raised import raised
from zhiji.privacy.consent import set_controls
from zhiji.recall.indexer import Indexer, Progress
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.items import item_name
from zhiji.storage.records import (
    Awaited,
    Controls,
    FormerSalt,
    IndexedWith,
    Pace,
    Raised,
    Reminder,
    Sent,
    Stance,
    StoredFact,
    StoredItem,
    StoredMessage,
    Summary,
    Unread,
)
from zhiji.storage.shard import Record, Salt, Shard
from zhiji.storage.store import WasDeleted
from zhiji.transfer.export import exported_rooms, read_export
from zhiji.transfer.merger import merge_export


@dataclass(frozen=True, slots=True)
class Restored:
    """Counts of records. `known` were there already or have been forgotten; `refused` has a reason for each."""

    added: int
    known: int
    refused: list[str]


def restore(account: Account, indexer: Indexer, export: Mapping[str, Any], progress: Progress | None) -> Restored:
    """Learning is checked once, as a pause that is in the export must not keep its other spaces out."""
    rooms = exported_rooms(export, account.room).items()
    done = [
        _restore_room(replace(account, room=room), indexer, one, progress, is_first=not place)
        for place, (room, one) in enumerate(rooms)
    ]
    refused = [reason for one in done for reason in one.refused]
    return Restored(sum(one.added for one in done), sum(one.known for one in done), refused)


def _restore_room(
    account: Account, indexer: Indexer, export: Mapping[str, Any], progress: Progress | None, *, is_first: bool
) -> Restored:
    """The records arrive in one transaction. Messages then become searchable in batches, which can be resumed."""
    saved, refused = read_export(account.resources, export)
    for local in (*saved.table(Unread), *saved.table(IndexedWith)):
        saved.delete(local)
    _trace_facts(indexer, saved)
    total = _size(saved)
    was_deleted = account.store.deletions(account.user_id)
    with account.learning() if is_first else account.write() as shard:
        indexer.adopt(shard)
        before = _size(shard)
        _bring_in(account.resources, shard, saved, was_deleted)
        for message in shard.table(StoredMessage):
            if message.trace is None:
                shard.put(Unread(id=message.id))
        if len(shard.table(Reminder)) or (shard.due is None and is_wanted(shard, account.settings)):
            shard.due = 0  # The scheduler works out the real time when it next looks.
        added = max(0, _size(shard) - before)
    indexer.catch_up(account, progress)
    return Restored(added, max(0, total - added), refused)


def _bring_in(resources: Resources, shard: Shard, saved: Shard, was_deleted: WasDeleted) -> None:
    is_new = all(
        isinstance(record, Controls | IndexedWith) or not record.IS_PERSONAL
        for record in filter(shard.holds, shard.records())
    )
    is_new &= shard is shard.root or not any(record.is_shared for record in saved.records())
    if is_new and not any(was_deleted(shard, record) for record in saved.records()):
        _adopt(shard, saved)
        return
    # A question asked or a check-in queued back then is not one now.
    for stale in (*saved.table(Awaited), *(sent for sent in saved.table(Sent) if not sent.delivered)):
        saved.delete(stale)
    if shard.state(Controls).checkins is None and saved.state(Controls).checkins is not None:
        set_controls(shard, checkins=saved.state(Controls).checkins)
    _merge_pace(shard, saved)
    merge_export(resources, shard, saved, was_deleted, partial(_rekeyed, resources, shard, saved))


def _adopt(shard: Shard, saved: Shard) -> None:
    """What they have already chosen here, such as a refusal of check-ins, stands."""
    controls = structs.asdict(shard.state(Controls))
    chosen = {name: value for name, value in controls.items() if value != getattr(Controls(), name)}
    for record in saved.records():
        shard.put(record)
    if chosen:
        set_controls(shard, **chosen)


def _merge_pace(shard: Shard, saved: Shard) -> None:
    """Each of the export's check-in settings holds unless another has been chosen here."""
    here, there, usual = shard.state(Pace), saved.state(Pace), Pace()
    if here != usual:
        unset = [name for name in CHECKIN_SETTINGS if getattr(here, name) == getattr(usual, name)]
        merged = structs.replace(here, **{name: getattr(there, name) for name in unset})
        shard.put(merged if merged.quiet_from != merged.quiet_until else here)


def _rekeyed(resources: Resources, shard: Shard, saved: Shard, record: Record) -> Record:
    """An id that is looked up as a fingerprint is made again under this person's salt."""
    match record:
        case Summary():
            return structs.replace(record, id=shard.fingerprint(record.session))
        case StoredItem():
            return structs.replace(record, id=shard.fingerprint(item_name(record.namespace, record.key)))
        case Stance():
            return structs.replace(record, id=stance_on(resources, shard, record.topic, record.at).id)
        case Raised():  # It does not hold its key, so those that a person can decline are tried.
            for key in (record.fact_id or "", *steps(resources), *topic_bank(resources).categories):
                if raised(saved, record.purpose, key).id == record.id:
                    return structs.replace(record, id=raised(shard, record.purpose, key).id)
    return record


def _size(shard: Shard) -> int:
    return sum(len(shard.table(kind)) for kind in Record.KINDS.values() if kind not in (Unread, Salt, FormerSalt))


def _trace_facts(indexer: Indexer, saved: Shard) -> None:
    for fact in saved.table(StoredFact):
        if not fact.is_denial:
            saved.put(indexer.retraced(fact))
