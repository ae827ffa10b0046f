"""Erases what has been found, and says what that was."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from msgspec.structs import replace

from zhiji.errors import InvalidInputError
from zhiji.privacy.consent import erase_everything
from zhiji.privacy.covers import shown, to_withhold
from zhiji.privacy.masker import Masker
from zhiji.privacy.removal import Records, by_space, is_elsewhere, placed, remove, with_dependants
from zhiji.privacy.tombstones import bury
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex, public_fact, quote_of
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import excerpt
from zhiji.types import DEFAULT_SPACE, Forgotten, Match

_EXCERPT_CHARACTERS = 80
_MATCH_ID = re.compile(r"(?P<space>[^:]*/)?(?P<kind>\w+):(?P<key>.+)", re.DOTALL)


def chosen(shard: Shard, ids: Iterable[str]) -> Records:
    """The items with these ids that are still there, with what rests on them. A fact left out keeps its person."""
    wanted = []
    for match_id in ids:
        found = _MATCH_ID.fullmatch(str(match_id))
        if not found or found["kind"] not in Record.KINDS:
            raise InvalidInputError(f"{match_id!r:.80} is not the id of an item of a preview.")
        wanted.append((unquote(found["space"] or "") + found["kind"], found["key"]))
    records: Records = {}
    for space, held in by_space(shard, wanted):
        worded = [record for record in held if any(record.words())]
        refs, about = {record.ref for record in worded}, space.view(FactIndex).about
        whole = (r for r in worded if not isinstance(r, StoredPerson) or all(fact.ref in refs for fact in about(r.id)))
        records |= placed(shard, space, with_dependants(space, whole))
    return records


def erase_records(resources: Resources, indexer: Indexer, shard: Shard, records: Records) -> None:
    for space, held in by_space(shard, records):
        _erase(resources, indexer, space, {record.ref: record for record in held})


def _erase(resources: Resources, indexer: Indexer, shard: Shard, records: Records) -> None:
    for record in records.values():
        bury(shard, record)
    remove(shard, records.values())
    for fact in shard.table(StoredFact):
        gone = [said for said in fact.statements if (StoredMessage.KIND, said.message_id) in records]
        if gone and attribute_of(resources, fact.attribute).safety:  # It stays even if its quote names the subject.
            statements = tuple(replace(said, quote=fact.value) if said in gone else said for said in fact.statements)
            shard.put(indexer.retraced(replace(fact, statements=statements)))


def erase_person(account: Account, masker: Masker, shard: Shard) -> None:
    erase_everything(shard)
    masker.forget(account.user_id)


def items_of(records: Records) -> Iterator[tuple[Ref, Record]]:
    """Those that can be chosen: a reply goes with its message."""
    refs = {record.ref for record in records.values()}
    for ref, record in records.items():
        if any(record.words()) and (isinstance(record, StoredFact) or refs.isdisjoint(record.sources())):
            yield ref, record


def describe(resources: Resources, shard: Shard, records: Records, doubtful: Records) -> Forgotten:
    """What lies in another space is listed only among the items, and is for no model."""
    here = [record for ref, record in records.items() if not is_elsewhere(ref)]
    facts = tuple(public_fact(resources, shard, fact) for fact in here if isinstance(fact, StoredFact))
    messages = tuple(message.public for message in here if isinstance(message, StoredMessage))
    items = [
        _match(shard, *item, certain=group is records) for group in (records, doubtful) for item in items_of(group)
    ]
    near = (item for item in items if not item.certain and item.space is None)
    similar = tuple(dict.fromkeys(excerpt(item.text, _EXCERPT_CHARACTERS) for item in near))
    return Forgotten(facts, messages, len(records) - len(facts) - len(messages), similar, tuple(items))


def _match(shard: Shard, ref: Ref, record: Record, *, certain: bool) -> Match:
    match record:
        case StoredFact():
            kind, text = "fact", quote_of(shard, record)
            is_hidden = record.private or shown(shard, record, text) != text
        case StoredMessage():
            kind, text, is_hidden = "message", record.text, bool(record.withheld)
        case _:
            kind, text = "person" if isinstance(record, StoredPerson) else "other", ", ".join(record.words())
            is_hidden = bool(to_withhold(shard, text))
    space = ref[0].rpartition("/")[0] or DEFAULT_SPACE if is_elsewhere(ref) else None
    return Match(f"{quote(ref[0])}:{ref[1]}", kind, text, certain, is_hidden or space is not None, space)
