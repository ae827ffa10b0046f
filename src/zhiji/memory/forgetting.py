"""Finds every record that concerns a subject."""

from collections.abc import Iterable, Iterator

from zhiji.memory.episodes import Episode, Timeline, covered
from zhiji.memory.facts import StoredFact
from zhiji.memory.forget_subject import Fit, Subject
from zhiji.memory.people import Contact
from zhiji.memory.removal import Records, with_dependants
from zhiji.storage.shard import Record, Shard
from zhiji.understand.text import fold, sentences

_SHORT_ANSWER = 30


def concerning(shard: Shard, subject: Subject) -> Iterator[tuple[Record, Fit]]:
    namesakes: dict[str | None, list[str]] = {}
    for fact in shard.table(StoredFact):
        yield fact, subject.fit_of_fact(fact)
        for said in fact.statements if subject.is_namesake(fact) else ():
            namesakes.setdefault(said.message_id, []).append(said.quote)
    for record in shard.records():
        if isinstance(record, Episode):
            told = namesakes.get(record.id, ())
            fit = subject.fit(covered(record.text, told))
            yield record, min(fit, Fit.DOUBTFUL) if record.reply_to in namesakes else fit
            if fit and (answer := _short_answer(shard, record, subject)):
                yield from ((told_by_it, fit) for told_by_it in said_in(shard, {answer.id}))
        elif isinstance(record, Contact):
            yield record, Fit.CERTAIN if record.id in subject.contact_ids else Fit.NONE
        elif not isinstance(record, StoredFact) and record.remains() != record:
            yield record, max(map(subject.fit, record.words()), default=Fit.NONE)


def said_in(shard: Shard, message_ids: set[str]) -> list[Record]:
    """The messages, and the facts that rest on them alone."""
    facts = [fact for fact in shard.table(StoredFact) if all(s.message_id in message_ids for s in fact.statements)]
    return [*facts, *filter(None, map(shard.table(Episode).get, message_ids))]


def with_sources(shard: Shard, records: Iterable[Record]) -> Records:
    """Adds the messages that facts were read from, and whatever rests on any of them."""
    found = with_dependants(shard, records).values()
    statements = (said for fact in found if isinstance(fact, StoredFact) for said in fact.statements)
    sources = (shard.table(Episode).get(said.message_id) for said in statements)
    return with_dependants(shard, [*found, *filter(None, sources)])


def _short_answer(shard: Shard, episode: Episode, subject: Subject) -> Episode | None:
    """After "What is your cat called?", "Miso" is about the cat without saying so."""
    if not episode.is_assistant:
        return None
    folded = fold(episode.text)
    asks = any(folded[end - 1] == "?" and subject.fit(episode.text[start:end]) for start, end in sentences(folded))
    answer = next(shard.view(Timeline).after(episode), None)
    return answer if asks and answer and len(answer.text) <= _SHORT_ANSWER else None
