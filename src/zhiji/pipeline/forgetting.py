"""Forgetting a subject: what certainly concerns it, what only may, and erasing either."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from zhiji.errors import InvalidInputError
from zhiji.memory.controls import erase_everything
from zhiji.memory.covering import shown, to_withhold
from zhiji.memory.episodes import Episode
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.forget_subject import Fit, Subject, subjects_of, wordings
from zhiji.memory.forgetting import concerning, said_in, with_sources
from zhiji.memory.people import Contact
from zhiji.memory.profile import attribute_of, public_fact
from zhiji.memory.recall.index import RecallIndex
from zhiji.memory.recall.traces import TraceIndex, best
from zhiji.memory.removal import Records, remove, with_dependants
from zhiji.memory.tombstones import bury
from zhiji.models.encoder import unit
from zhiji.pipeline.core import Core
from zhiji.pipeline.learning import retraced
from zhiji.records import Forgotten, Match
from zhiji.storage.shard import Record, Shard
from zhiji.understand.passage import Passage
from zhiji.understand.text import excerpt, language_of

_MOST_BY_MEANING = 5
_NEVER_OFFERED = ("name", "nickname", "timezone")
_EXCERPT_CHARACTERS = 80
# A few words resemble any short text. So a text must also lean towards the subject, as against things in general.
_LEANING = 0.15
_LEANING_BESIDE_A_MATCH = 0.3
_LIKENESS_AND_LEANING = 0.5
_SHARE_OF_THE_BEST = 0.55


@dataclass(frozen=True)
class Matches:
    certain: Records
    doubtful: Records


def find_matches(core: Core, shard: Shard, about: str) -> Matches:
    def likeness(first: str, second: str) -> float:
        one, other = core.indexer.encoder.encode([first, second])
        return float(one.vector @ other.vector)

    found: dict[Fit, list[Record]] = {fit: [] for fit in Fit}
    for subject in subjects_of(core.resources, shard, about, likeness):
        fits = [(record, fit) for record, fit in concerning(shard, subject) if fit]
        for record, fit in fits:
            found[fit].append(record)
        if not subject.is_someone:
            found[Fit.DOUBTFUL] += _by_meaning(core, shard, subject, is_found=bool(fits))
    certain = with_sources(shard, found[Fit.CERTAIN])
    doubtful = with_sources(shard, found[Fit.DOUBTFUL])
    return Matches(certain, {ref: record for ref, record in doubtful.items() if ref not in certain})


def _by_meaning(core: Core, shard: Shard, subject: Subject, *, is_found: bool) -> list[Record]:
    """One name resembles another, and one allergy the next, so those are not offered in the subject's company."""
    leaning = _LEANING_BESIDE_A_MATCH if is_found else _LEANING
    languages = wordings(core.resources)
    wording = languages.get(language_of(subject.term) or "") or languages["en"]
    probes = core.indexer.read([wording.probe.format(about) for about in (subject.term[:200], wording.anything)])
    index = shard.view(FactIndex)
    facts = [shard.table(StoredFact)[key] for key in _leaning(index.meanings, probes, leaning)]
    keys = _leaning(shard.view(RecallIndex).traces, core.indexer.for_recall(probes), leaning)
    others = [
        fact for name in (*_NEVER_OFFERED, *(["allergy"] if is_found else [])) for fact in index.every(None, name)
    ]
    their_messages = {said.message_id for fact in others for said in fact.statements}
    near = [*facts, *said_in(shard, set(keys) - their_messages)]
    return [record for record in near if record not in others]


def _leaning(index: TraceIndex, probes: list[Passage], least: float) -> list[str]:
    subject, anything = (probe.encoding.vector for probe in probes)
    if not len(index) or np.array_equal(subject, anything):
        return []
    index.check_dimensions(len(subject))
    leaning = index.cosines(unit(subject - anything))
    scores = leaning + index.cosines(subject)
    is_near = (leaning >= least) & (scores >= max(_LIKENESS_AND_LEANING, scores.max() * _SHARE_OF_THE_BEST))
    return [index.keys[row] for row in best(np.where(is_near, scores, np.float32(-np.inf)), _MOST_BY_MEANING)]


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
    whole = (r for r in records if not isinstance(r, Contact) or all(fact.ref in refs for fact in about(r.id)))
    return with_dependants(shard, whole)


def erase_records(core: Core, shard: Shard, records: Records) -> None:
    if not records:
        return
    for record in records.values():
        bury(shard, record)
    remove(shard, records.values())
    for fact in shard.table(StoredFact):
        gone = [said for said in fact.statements if (Episode.KIND, said.message_id) in records]
        if (
            gone and attribute_of(core.resources, fact.attribute).safety
        ):  # It stays even if its quote names the subject.
            statements = tuple(replace(said, quote=fact.value) if said in gone else said for said in fact.statements)
            shard.put(retraced(core, replace(fact, statements=statements)))


def erase_person(core: Core, shard: Shard, user_id: str) -> None:
    erase_everything(shard)
    core.masker.forget(user_id)


def items_of(records: Records) -> Iterator[Record]:
    """Those that can be chosen: a reply goes with its message."""
    for record in records.values():
        if any(record.words()) and (isinstance(record, StoredFact) or records.keys().isdisjoint(record.sources())):
            yield record


def match_id(record: Record) -> str:
    return ":".join(record.ref)


def describe(core: Core, shard: Shard, records: Records, doubtful: Records) -> Forgotten:
    facts = tuple(public_fact(core.resources, shard, fact) for fact in records.values() if isinstance(fact, StoredFact))
    messages = tuple(episode.message for episode in records.values() if isinstance(episode, Episode))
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
        case Episode():
            return Match(match_id(record), "message", record.text, certain, bool(record.withheld))
    kind = "person" if isinstance(record, Contact) else "other"
    text = ", ".join(record.words())
    return Match(match_id(record), kind, text, certain, bool(to_withhold(shard, text)))
