"""Brings back a person's export: whole for someone new, merged for someone already known."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from zhiji.memory.controls import Controls
from zhiji.memory.deletions import deletions
from zhiji.memory.episodes import Episode, Unread
from zhiji.memory.export_merging import merge_export
from zhiji.memory.export_reading import read_export
from zhiji.memory.facts import StoredFact
from zhiji.pipeline.core import Core, SavedModel
from zhiji.pipeline.indexing import IndexedWith, Progress
from zhiji.pipeline.learning import propose
from zhiji.storage.shard import Record, Salt, Shard
from zhiji.understand.claims import Claim


@dataclass(frozen=True, slots=True)
class Restored:
    """Counts of records. `known` were there already or have been forgotten; `refused` has a reason for each."""

    added: int
    known: int
    refused: list[str]


def restore(core: Core, user_id: str, export: Mapping[str, Any], progress: Progress | None) -> Restored:
    """The records arrive in one transaction. Messages then become searchable in batches, which can be resumed."""
    saved, refused = read_export(core.resources, export, _personal_kinds())
    for local in (*saved.table(Unread), *saved.table(IndexedWith)):
        saved.delete(local)
    _trace_facts(core, saved)
    total = _size(saved)
    was_deleted = deletions(core.store, user_id)
    with core.store.write(user_id) as shard:
        core.require_learning(shard)
        core.indexer.adopt(shard)
        before = _size(shard)
        _bring_in(core, shard, saved, was_deleted)
        for episode in shard.table(Episode):
            if episode.trace is None:
                shard.put(Unread(id=episode.id))
        added = max(0, _size(shard) - before)
    core.indexer.catch_up(user_id, progress)
    return Restored(added, max(0, total - added), refused)


def _bring_in(core: Core, shard: Shard, saved: Shard, was_deleted: Callable[[Shard, Record], bool]) -> None:
    is_new = all(isinstance(record, Controls | IndexedWith) for record in _records(shard))
    if not is_new or any(was_deleted(shard, record) for record in _records(saved)):
        merge_export(core.resources, shard, saved, was_deleted)
        return
    # What they have chosen here, such as a refusal of check-ins, stands.
    chosen = {name: value for name, value in structs.asdict(shard.state(Controls)).items() if value is not None}
    chosen = {name: value for name, value in chosen.items() if value != getattr(Controls(), name)}
    for record in _records(saved):
        shard.put(record)
    if chosen:
        shard.update(shard.state(Controls), **chosen)


def _personal_kinds() -> dict[str, type[Record]]:
    """The server's kinds, such as API keys, are the operator's."""
    return {
        name: kind
        for name, kind in Record.KINDS.items()
        if kind is not SavedModel and not kind.__module__.startswith("zhiji.server")
    }


def _records(shard: Shard) -> Iterator[Record]:
    return (record for kind in Record.KINDS.values() for record in shard.table(kind))


def _size(shard: Shard) -> int:
    return sum(len(shard.table(kind)) for kind in Record.KINDS.values() if kind not in (Unread, Salt))


def _trace_facts(core: Core, saved: Shard) -> None:
    for fact in saved.table(StoredFact):
        if fact.replaced_by != fact.id:  # A denial is never searched.
            (passage,) = core.indexer.read([fact.said.quote])
            claim = Claim(fact.attribute, fact.value, fact.said.quote, fact.confidence)
            saved.update(fact, trace=propose(core, claim, passage, fact.said, fact.source).trace)
