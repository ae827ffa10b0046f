"""Everything stored about a person, as JSON-ready data."""

from typing import Any

import msgspec

from zhiji.storage.shard import Record, Salt, Shard

EXPORT_FORMAT = 1


def as_data(record: Record) -> dict[str, Any]:
    """Without its trace, which says nothing that the text does not and is rebuilt from it."""
    if getattr(record, "trace", None):
        record = msgspec.structs.replace(record, trace=None)
    return dict(msgspec.json.decode(msgspec.json.encode(record)))


def export_records(shard: Shard) -> dict[str, list[dict[str, Any]]]:
    tables = {name: list(shard.table(kind)) for name, kind in sorted(Record.KINDS.items()) if kind.IS_PERSONAL}
    if any(tables.values()):
        tables[Salt.KIND] = [Salt(value=shard.salt)]
    return {name: [as_data(record) for record in records] for name, records in tables.items() if records}
