"""Keeps the words of private, rejected and deleted facts out of recall, summaries and briefs."""

from collections.abc import Iterable
from typing import ClassVar

from zhiji.memory.episodes import Episode, Timeline, covered, rewrite
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.profile_items import drop_overruled_items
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


def _telling_words(fact: StoredFact) -> list[str]:
    """What gives it away in any message. A bare "Yes", or a number alone, could be about anything."""
    quotes = [quote for quote in _quotes(fact) if not quote.isdigit() and mentions(quote, fact.key)]
    return [*quotes, fact.key] if quotes and not fact.key.isdigit() else quotes


def _words_by_message(shard: Shard, fact: StoredFact) -> dict[str, list[str]]:
    """Its quotes in the messages that stated it, and its echoes in the replies to them."""
    words: dict[str, list[str]] = {}
    for said in fact.statements:
        if source := shard.table(Episode).get(said.message_id):
            words |= {reply.id: _telling_words(fact) for reply in shard.view(Timeline).replies_to(source)}
            words[source.id] = _quotes(fact)
    return words


def _stretches(text: str, words: Iterable[str]) -> set[str]:
    folded = fold(text)
    return {text[start:end] for word in words for start, end in occurrences(folded, word)}


def _longest_first(stretches: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(stretches), key=lambda stretch: (-len(stretch), stretch)))


def _private_words(shard: Shard) -> set[str]:
    return {word for fact in shard.view(FactIndex).private.values() for word in _telling_words(fact)}


def to_withhold(shard: Shard, text: str, refused_quotes: Iterable[str] = ()) -> tuple[str, ...]:
    """The stretches of a new message that recall must not show."""
    words = _private_words(shard)
    return _longest_first([*(_stretches(text, words) if words else ()), *refused_quotes])


def without_private(shard: Shard, text: str) -> str:
    return covered(text, to_withhold(shard, text))


def drop_copies(shard: Shard) -> None:
    """Call after hiding or removing anything: a host's items and the kept briefs hold their own copies of the words."""
    drop_overruled_items(shard)
    drop_briefs(shard)


def set_private(shard: Shard, fact: StoredFact, private: bool) -> StoredFact:
    fact = shard.update(fact, private=private)
    telling, own, still_private = _telling_words(fact), _words_by_message(shard, fact), _private_words(shard)
    for episode in shard.table(Episode):
        if stretches := _stretches(episode.text, telling + own.get(episode.id, [])):
            withheld = set(episode.withheld) | stretches if private else set(episode.withheld) - stretches
            withheld |= _stretches(episode.text, still_private)
            rewrite(shard, episode, withheld=_longest_first(withheld))
            drop_summaries(shard, episode)
    drop_copies(shard)
    return fact


def remove_fact(shard: Shard, fact: StoredFact, *, erase_words: bool) -> None:
    """Rejecting leaves the transcript whole and hides the words from recall; deleting cuts them out."""
    shard.delete(fact)
    for said in fact.statements:
        shard.put(Refused(id=_refusal_id(shard, fact.attribute, said.quote)))
    for message_id, words in _words_by_message(shard, fact).items():
        episode = shard.table(Episode)[message_id]
        if stretches := _stretches(episode.text, words):
            _cover(shard, episode, stretches, erase_words=erase_words)
    drop_copies(shard)
    if erase_words:
        shard.scrub()


def _cover(shard: Shard, episode: Episode, stretches: set[str], *, erase_words: bool) -> None:
    drop_summaries(shard, episode)
    if not erase_words:
        rewrite(shard, episode, withheld=_longest_first([*episode.withheld, *stretches]))
        return
    text = covered(episode.text, _longest_first(stretches))
    rewrite(shard, episode, text=text, withheld=tuple(kept for kept in episode.withheld if kept in text))
