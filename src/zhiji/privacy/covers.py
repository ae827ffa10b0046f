"""What a model may be shown of a text, a fact or a person, given what has been hidden."""

import re
from collections.abc import Iterable
from dataclasses import replace

import Stemmer

from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex, public_fact
from zhiji.storage.records import WITHHELD, StoredFact, StoredPerson, covered
from zhiji.storage.shard import Shard
from zhiji.text.attributes import RELATIONSHIP, label_of, relationships
from zhiji.text.spelling import fold, mentions, occurrences
from zhiji.types import Fact

# From this length on, a stem finds only its own family: diabet(es), diabet(ic).
_TELLING_STEM = 6


def to_withhold(shard: Shard, text: str, refused_quotes: Iterable[str] = ()) -> tuple[str, ...]:
    """The stretches of a text that no model may be shown."""
    words = {word for fact in shard.view(FactIndex).private.values() for word in telling_words(fact)}
    return longest_first([*stretches_of(text, words), *refused_quotes])


def shown(shard: Shard, fact: StoredFact, text: str) -> str:
    """A fact's value or quote as a model may see it: another fact's hidden words may stand in it."""
    return covered(text, to_withhold(shard, text, fact.withheld))


def shown_label(resources: Resources, shard: Shard, person: StoredPerson, language: str) -> str:
    """How the person is related, unless that is private."""
    label = label_of(person.relationship, relationships(resources), language)
    is_private = any(fact.private for fact in shard.view(FactIndex).every(person.id, RELATIONSHIP))
    return "" if is_private else label


def telling_words(fact: StoredFact) -> list[str]:
    """What gives it away in any message. A bare "Yes", or a number alone, could be about anything."""
    quotes = [fold(said.quote) for said in fact.statements]
    quotes = [quote for quote in quotes if not quote.isdigit() and mentions(quote, fact.key)]
    is_telling = quotes and not fact.key.isdigit() and fact.key not in ("yes", "no")
    return [*quotes, fact.key, *fact.giveaways] if is_telling else list(fact.giveaways)


def stretches_of(text: str, words: Iterable[str]) -> set[str]:
    folded = fold(text) if words else ""
    spans: list[tuple[int, int]] = []
    for word in words:
        spans += occurrences(folded, word)
        if len(word) >= _TELLING_STEM and word[:_TELLING_STEM] in folded and word.isalpha() and word.isascii():
            stem = Stemmer.Stemmer("english", 0).stemWord(word).removesuffix("i")  # allergy becomes allergi
            family = re.finditer(rf"\b{stem}[a-z]*", folded, re.ASCII) if len(stem) >= _TELLING_STEM else ()
            spans += [match.span() for match in family]
    return {text[start:end] for start, end in spans}


def longest_first(stretches: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(stretches), key=lambda stretch: (-len(stretch), stretch)))


def shown_fact(resources: Resources, shard: Shard, fact: StoredFact) -> Fact:
    """As a model may see it. An allergy stays whole, whatever else is hidden."""
    public, person = public_fact(resources, shard, fact), shard.table(StoredPerson).get(fact.person_id)
    is_unlabelled = person and not person.name and not shown_label(resources, shard, person, "en")
    return replace(
        public,
        subject=WITHHELD if is_unlabelled else public.subject,
        value=fact.value if fact.attribute == "allergy" else shown(shard, fact, fact.value),
        quote=shown(shard, fact, public.quote),
    )
