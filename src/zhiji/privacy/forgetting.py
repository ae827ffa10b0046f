"""Erases what has been found, and says what that was."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from zhiji.errors import InvalidInputError
from zhiji.privacy.consent import erase_everything
from zhiji.privacy.covers import shown, to_withhold
from zhiji.privacy.masker import Masker
from zhiji.privacy.removal import Records, remove, with_dependants
from zhiji.privacy.tombstones import bury
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex, public_fact
from zhiji.storage.records import StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Record, Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import excerpt
from zhiji.types import Forgotten, Match

_EXCERPT_CHARACTERS = 80


def chosen(shard: Shard, ids: Iterable[str]) -> Records:
    """The items with these ids that are still there, with what rests on them. A fact left out keeps its person."""
    records = []
    for match_id in ids:
        kind, _, record_id = str(match_id).partition(":")
        if kind not in Record.KINDS or not record_id:
            raise InvalidInputError(f"{match_id!r:.80} is not the id of an item of a preview.")
        if (record := shard.table(Record.KINDS[kind]).get(record_id)) and any(record.words()):
            records.append(record)
    refs, about = {record.ref for record in records}, shard.view(FactIndex).about
    whole = (r for r in records if not isinstance(r, StoredPerson) or all(fact.ref in refs for fact in about(r.id)))
    return with_dependants(shard, whole)


def erase_records(resources: Resources, indexer: Indexer, shard: Shard, records: Records) -> None:
    if not records:
        return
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


def items_of(records: Records) -> Iterator[Record]:
    """Those that can be chosen: a reply goes with its message."""
    for record in records.values():
        if any(record.words()) and (isinstance(record, StoredFact) or records.keys().isdisjoint(record.sources())):
            yield record


def match_id(record: Record) -> str:
    return ":".join(record.ref)


def describe(resources: Resources, shard: Shard, records: Records, doubtful: Records) -> Forgotten:
    facts = tuple(public_fact(resources, shard, fact) for fact in records.values() if isinstance(fact, StoredFact))
    messages = tuple(message.public for message in records.values() if isinstance(message, StoredMessage))
    items = [
        _match(shard, record, certain=group is records) for group in (records, doubtful) for record in items_of(group)
    ]
    similar = tuple(dict.fromkeys(excerpt(item.text, _EXCERPT_CHARACTERS) for item in items if not item.certain))
    return Forgotten(facts, messages, len(records) - len(facts) - len(messages), similar, tuple(items))


def _match(shard: Shard, record: Record, *, certain: bool) -> Match:
    match record:
        case StoredFact():
            is_hidden = record.private or shown(shard, record, record.said.quote) != record.said.quote
            return Match(match_id(record), "fact", record.said.quote, certain, is_hidden)
        case StoredMessage():
            return Match(match_id(record), "message", record.text, certain, bool(record.withheld))
    kind = "person" if isinstance(record, StoredPerson) else "other"
    text = ", ".join(record.words())
    return Match(match_id(record), kind, text, certain, bool(to_withhold(shard, text)))
