"""Keeps the words of private, rejected and deleted facts out of recall, summaries and briefs."""

from collections.abc import Iterable
from typing import ClassVar

from zhiji.memory.episodes import WITHHELD, Episode, Timeline, rewrite
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.summaries import drop_summaries
from zhiji.memory.turns import drop_briefs
from zhiji.storage.shard import Record, Shard
from zhiji.understand.text import fold, mentions, occurrences


class Refused(Record, frozen=True, kw_only=True):
    """The fingerprint of words from which a fact must not be proposed again."""

    KIND: ClassVar[str] = "refused"


def _refusal_id(shard: Shard, attribute: str, quote: str) -> str:
    return shard.fingerprint(f"{attribute} {fold(quote)}")


def is_refused(shard: Shard, attribute: str, quote: str) -> bool:
    refused = shard.table(Refused)
    return len(refused) > 0 and _refusal_id(shard, attribute, quote) in refused


def _quotes(fact: StoredFact) -> list[str]:
    return [fold(said.quote) for said in fact.statements]


def _words(fact: StoredFact) -> list[str]:
    """Its quotes, and its value unless that is a code such as "yes", or a number that could be anything."""
    quotes = _quotes(fact)
    is_telling = not fact.key.isdigit() and any(mentions(quote, fact.key) for quote in quotes)
    return [*quotes, fact.key] if is_telling else quotes


def _stretches(text: str, words: Iterable[str]) -> set[str]:
    folded = fold(text)
    return {text[start:end] for word in words for start, end in occurrences(folded, word)}


def _longest_first(stretches: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(stretches), key=lambda stretch: (-len(stretch), stretch)))


def _private_words(shard: Shard) -> set[str]:
    return {word for fact in shard.view(FactIndex).private.values() for word in _words(fact)}


def to_withhold(shard: Shard, text: str, refused_quotes: Iterable[str] = ()) -> tuple[str, ...]:
    """The stretches of a new message that recall must not show."""
    words = _private_words(shard)
    return _longest_first([*(_stretches(text, words) if words else ()), *refused_quotes])


def set_private(shard: Shard, fact: StoredFact, private: bool) -> StoredFact:
    fact = shard.update(fact, private=private)
    words, still_private = _words(fact), _private_words(shard)
    for episode in shard.table(Episode):
        if stretches := _stretches(episode.text, words):
            withheld = set(episode.withheld) - stretches | _stretches(episode.text, still_private)
            rewrite(shard, episode, withheld=_longest_first(withheld))
            drop_summaries(shard, episode)
    drop_briefs(shard)
    return fact


def remove_fact(shard: Shard, fact: StoredFact, *, erase_words: bool) -> None:
    """Rejecting leaves the transcript whole and hides the words from recall; deleting cuts them out."""
    shard.delete(fact)
    for said in fact.statements:
        shard.put(Refused(id=_refusal_id(shard, fact.attribute, said.quote)))
    episodes = shard.table(Episode)
    sources = [episodes[said.message_id] for said in fact.statements if said.message_id and said.message_id in episodes]
    echoes = {reply.id for source in sources for reply in shard.view(Timeline).replies_to(source)}
    quotes, words = _quotes(fact), _words(fact)
    for episode in episodes:
        if stretches := _stretches(episode.text, words if episode.id in echoes else quotes):
            _cover(shard, episode, stretches, erase_words=erase_words)
    drop_briefs(shard)
    if erase_words:
        shard.scrub()


def _cover(shard: Shard, episode: Episode, stretches: set[str], *, erase_words: bool) -> None:
    drop_summaries(shard, episode)
    if not erase_words:
        rewrite(shard, episode, withheld=_longest_first([*episode.withheld, *stretches]))
        return
    text = episode.text
    for stretch in _longest_first(stretches):
        text = text.replace(stretch, WITHHELD)
    rewrite(shard, episode, text=text, withheld=tuple(kept for kept in episode.withheld if kept in text))
