"""Finds what certainly concerns a subject, and what only may."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from zhiji.models.encoder import unit
from zhiji.privacy.removal import Records, placed, with_dependants
from zhiji.privacy.subject import Fit, Subject, subjects_of, wordings
from zhiji.reader.passage import Passage
from zhiji.recall.fact_meanings import FactMeanings
from zhiji.recall.index import RecallIndex
from zhiji.recall.indexer import Indexer
from zhiji.recall.trace_index import TraceIndex, best
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Reminder, StoredFact, StoredMessage, StoredPerson, covered
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold, language_of, sentences

_SHORT_ANSWER = 30

_MOST_BY_MEANING = 5
_NEVER_OFFERED = ("name", "nickname", "timezone")
# A few words resemble any short text. So a text must also lean towards the subject, as against things in general.
_LEANING = 0.15
_LEANING_BESIDE_A_MATCH = 0.3
_LIKENESS_AND_LEANING = 0.5
_SHARE_OF_THE_BEST = 0.55


def concerning(shard: Shard, subject: Subject) -> Iterator[tuple[Record, Fit]]:
    namesakes: dict[str | None, list[str]] = {}
    for fact in shard.table(StoredFact):
        yield fact, subject.fit_of_fact(fact)
        for said in fact.statements if subject.is_namesake(fact) else ():
            namesakes.setdefault(said.message_id, []).append(said.quote)
    for record in shard.records():
        if isinstance(record, StoredMessage):
            told = namesakes.get(record.id, ())
            fit = subject.fit(covered(record.text, told))
            yield record, min(fit, Fit.DOUBTFUL) if record.reply_to in namesakes else fit
            if fit and (answer := _short_answer(shard, record, subject)):
                yield from ((told_by_it, fit) for told_by_it in said_in(shard, {answer.id}))
        elif isinstance(record, StoredPerson):
            yield record, Fit.CERTAIN if record.id in subject.person_ids else Fit.NONE
        elif not isinstance(record, StoredFact) and record.remains() != record:
            yield record, max(map(subject.fit, record.words()), default=Fit.NONE)


def said_in(shard: Shard, message_ids: set[str]) -> list[Record]:
    """The messages, the facts that rest on them alone, and the reminders that they asked for."""
    reminders = [reminder for reminder in shard.table(Reminder) if reminder.message_id in message_ids]
    facts = [fact for fact in shard.table(StoredFact) if all(s.message_id in message_ids for s in fact.statements)]
    return [*facts, *reminders, *filter(None, map(shard.table(StoredMessage).get, message_ids))]


def with_sources(shard: Shard, records: Iterable[Record]) -> Records:
    """Adds the messages that facts were read from, and whatever rests on any of them."""
    found = with_dependants(shard, records).values()
    statements = (said for fact in found if isinstance(fact, StoredFact) for said in fact.statements)
    sources = (shard.table(StoredMessage).get(said.message_id) for said in statements)
    return with_dependants(shard, [*found, *filter(None, sources)])


def _short_answer(shard: Shard, message: StoredMessage, subject: Subject) -> StoredMessage | None:
    """After "What is your cat called?", "Miso" is about the cat without saying so."""
    if not message.is_assistant:
        return None
    folded = fold(message.text)
    asks = any(folded[end - 1] == "?" and subject.fit(message.text[start:end]) for start, end in sentences(folded))
    answer = next(shard.view(Timeline).after(message), None)
    return answer if asks and answer and len(answer.text) <= _SHORT_ANSWER else None


@dataclass(frozen=True)
class Matches:
    certain: Records
    doubtful: Records


def find_matches(resources: Resources, indexer: Indexer, shard: Shard, about: str) -> Matches:
    """In every space. Those of another have its prefix before their kind; see `placed`."""
    certain: Records = {}
    doubtful: Records = {}
    for space in shard.spaces():
        found = _find_in(resources, indexer, space, about)
        certain |= placed(shard, space, found.certain)
        doubtful |= placed(shard, space, found.doubtful)
    return Matches(certain, {ref: record for ref, record in doubtful.items() if ref not in certain})


def _find_in(resources: Resources, indexer: Indexer, shard: Shard, about: str) -> Matches:
    def likeness(first: str, second: str) -> float:
        one, other = indexer.encoder.encode([first, second])
        return float(one.vector @ other.vector)

    found: dict[Fit, list[Record]] = {fit: [] for fit in Fit}
    for subject in subjects_of(resources, shard, about, likeness):
        fits = [(record, fit) for record, fit in concerning(shard, subject) if fit]
        for record, fit in fits:
            found[fit].append(record)
        if not subject.is_someone and not indexer.is_foreign(shard):
            found[Fit.DOUBTFUL] += _by_meaning(resources, indexer, shard, subject, is_found=bool(fits))
    return Matches(with_sources(shard, found[Fit.CERTAIN]), with_sources(shard, found[Fit.DOUBTFUL]))


def _by_meaning(
    resources: Resources, indexer: Indexer, shard: Shard, subject: Subject, *, is_found: bool
) -> list[Record]:
    """One name resembles another, and one allergy the next, so those are not offered in the subject's company."""
    leaning = _LEANING_BESIDE_A_MATCH if is_found else _LEANING
    languages = wordings(resources)
    wording = languages.get(language_of(subject.term) or "") or languages["en"]
    probes = indexer.read([wording.probe.format(about) for about in (subject.term[:200], wording.anything)])
    index = shard.view(FactIndex)
    facts = [shard.table(StoredFact)[key] for key in _leaning(shard.view(FactMeanings), probes, leaning)]
    keys = _leaning(shard.view(RecallIndex).traces, indexer.for_recall(probes), leaning)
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
