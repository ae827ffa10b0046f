"""A person as JSON-ready data, and back. The file may have been edited, so every value is checked."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any

import msgspec

from zhiji.errors import InvalidInputError
from zhiji.reader.preferences import parse_preference
from zhiji.resources import Resources
from zhiji.storage.cipher import Key
from zhiji.storage.items import unpacked
from zhiji.storage.records import Controls, Pace, Reminder, ReplyPreferences, StoredFact, StoredItem, StoredMessage
from zhiji.storage.rooms import space_named, speaker_named
from zhiji.storage.shard import DEFAULT_ROOM, Record, Room, Salt, Shard
from zhiji.text.dates import REPEAT, next_birthday
from zhiji.text.inputs import YEARS
from zhiji.text.zones import parse_zone

EXPORT_FORMAT = 1

_ROOMS = "rooms"
_HEADER = ("zhiji_export", "user", _ROOMS, *Room._fields)
_LARGEST_NUMBER = 2**53
_LONGEST_TEXT = 2_000_000


def as_data(record: Record) -> dict[str, Any]:
    """Without its trace, which says nothing that the text does not and is rebuilt from it."""
    if getattr(record, "trace", None):
        record = msgspec.structs.replace(record, trace=None)
    return dict(msgspec.json.decode(msgspec.json.encode(record)))


def export_records(shard: Shard) -> dict[str, Any]:
    """The default space, and under `rooms` the others and each speaker of a group. For a speaker, only their own."""
    if shard.room.speaker:
        return _tables(shard)
    others = [{**other.room._asdict(), **_tables(other)} for other in shard.rooms()[1:]]
    return _tables(shard.root) | ({_ROOMS: others} if others else {})


def _tables(shard: Shard) -> dict[str, Any]:
    kinds = sorted((name, kind) for name, kind in Record.KINDS.items() if kind.IS_PERSONAL)
    tables = {name: list(filter(shard.holds, shard.table(kind))) for name, kind in kinds}
    if any(tables.values()):
        tables[Salt.KIND] = [Salt(value=shard.salt)]
    return {name: [as_data(record) for record in records] for name, records in tables.items() if records}


def exported_rooms(export: Mapping[str, Any], given: Room) -> dict[Room, Mapping[str, Any]]:
    """Each as an export of its own. One that has no rooms goes into the room that is `given`."""
    listed = export.get(_ROOMS)
    if listed is None:
        return {given: export}
    if given.speaker or not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
        raise InvalidInputError(f"Its {_ROOMS!r} must be a list of spaces, and cannot be restored to one speaker.")
    rooms = {
        Room(space_named(one.get("space")), speaker_named(one["speaker"]) if one.get("speaker") else ""): one
        | {"zhiji_export": export.get("zhiji_export")}
        for one in listed
    }
    return {DEFAULT_ROOM: export} | {room: one for room, one in rooms.items() if room != DEFAULT_ROOM}


def read_export(resources: Resources, export: Mapping[str, Any]) -> tuple[Shard, list[str]]:
    """The sound records, in a shard that is stored nowhere, and why each other was refused."""
    if export.get("zhiji_export") not in (EXPORT_FORMAT, str(EXPORT_FORMAT)):
        raise InvalidInputError(
            f"It is in export format {export.get('zhiji_export')!r:.20}, and this version reads {EXPORT_FORMAT}. "
            "Upgrade Zhiji."
        )
    shard, refused = Shard(Key()), []
    for name, rows in export.items():
        for row in () if name in _HEADER else rows if isinstance(rows, list) else [None]:
            try:
                if name not in Record.KINDS or not Record.KINDS[name].IS_PERSONAL:
                    raise ValueError("not a kind of record that a person has")
                shard.put(_record(resources, Record.KINDS[name], row))
            except (ValueError, ArithmeticError, LookupError, TypeError, msgspec.MsgspecError) as error:
                refused.append(f"Record in {name!r:.40}: {error!s:.120}")
    shard.unsaved.clear()
    return shard, refused


def _record(resources: Resources, kind: type[Record], row: object) -> Record:
    if isinstance(row, dict):  # Traces are made again here, never taken on trust.
        row = {field: value for field, value in row.items() if field != "trace"}
    record = msgspec.convert(row, kind, strict=False)
    if isinstance(record, StoredFact):
        record = msgspec.structs.replace(record, attribute=record.attribute.strip().lower())
    if not all(map(_is_ordinary, _leaves(record))):
        raise ValueError("a time, number or text is out of range, or a time has no zone")
    if not _is_sound(resources, record):
        raise ValueError("a value is missing or impossible")
    return record


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    elif hasattr(value, "__dataclass_fields__"):
        value = [getattr(value, field) for field in value.__dataclass_fields__]
    if isinstance(value, dict | list | tuple):
        for inner in value.items() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield value


def _is_ordinary(value: object) -> bool:
    if isinstance(value, date):
        return value.year in YEARS and (not isinstance(value, datetime) or value.tzinfo is not None)
    if isinstance(value, int | float):
        return abs(value) < _LARGEST_NUMBER
    return not isinstance(value, str) or len(value) <= _LONGEST_TEXT


def _is_sound(resources: Resources, record: Record) -> bool:
    """What the rest of Zhiji takes for granted. The parsers raise on what they cannot read."""
    match record:
        case StoredMessage():
            return bool(record.id and record.text and record.session and all(record.withheld))
        case StoredFact():
            if record.attribute == "timezone" and not record.is_denial:
                parse_zone(record.value)
            if record.attribute == "birthday" and not record.is_denial:
                next_birthday(record.value, date(2000, 1, 1))
            return bool(record.id and record.statements and 0 <= record.confidence <= 1)
        case ReplyPreferences():
            held = record.by_name.items()
            return all(parse_preference(resources, name, said.value) == (name, said.value) for name, said in held)
        case Pace():
            return bool(record.sent or not record.unanswered) and not (
                record.quiet_from.tzinfo or record.quiet_until.tzinfo
            )
        case Reminder():
            is_near = (
                not (record.wall and record.due) or abs(datetime.combine(*record.wall, UTC) - record.due).days == 0
            )
            return bool(record.text and is_near and (not record.repeats or REPEAT.fullmatch(record.repeats)))
        case StoredItem():
            return isinstance(unpacked(record.value), dict)
        case Controls() if record.question:
            return all(kind.rpartition("/")[2] in Record.KINDS for kind, _ in record.question.records)
    return True
