"""Works out what "forget about X" covers: the words, people and facts that X stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from zhiji.errors import InvalidInputError
from zhiji.memory.facts import StoredFact
from zhiji.memory.merging import comparable
from zhiji.memory.people import Contact
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.claims import attributes, relationships
from zhiji.understand.text import fold, language_of, mentions, occurrences

_SAME_THING = 0.75
_WORD_REACH = 6
_INFLECTED_LETTERS = 6

Likeness = Callable[[str, str], float]


@dataclass(frozen=True)
class _Wording:
    padding: str
    pet_name: str
    attributes: dict[str, list[str]]


@dataclass
class Subject:
    terms: set[str]
    likeness: Likeness
    contact_ids: set[str] = field(default_factory=set)
    fact_ids: set[str] = field(default_factory=set)
    _word_verdicts: dict[str, bool] = field(default_factory=dict)

    def is_in(self, text: str) -> bool:
        folded = fold(text)
        return any(self._stands_in(folded, term) for term in self.terms if term in folded)

    def _stands_in(self, folded: str, term: str) -> bool:
        if len(term) > 1 or language_of(term) != "zh":
            return mentions(folded, term)
        return any(self._is_meant(term, _word_at(folded, start)) for start, _ in occurrences(folded, term))

    def _is_meant(self, character: str, word: str) -> bool:
        """One character is often part of another word: 小猫 is a 猫, but 花生 is no 花."""
        if word not in self._word_verdicts:
            self._word_verdicts[word] = word == character or self.likeness(character, word) >= _SAME_THING
        return self._word_verdicts[word]


def _word_at(folded: str, position: int) -> str:
    import rjieba

    start = max(0, position - _WORD_REACH)
    words = rjieba.tokenize(folded[start : position + _WORD_REACH])
    return str(next(word for word, first, end in words if first <= position - start < end))


def subject_of(resources: Resources, shard: Shard, about: str, likeness: Likeness) -> Subject:
    wordings = list(resources.load_all("forgetting", _Wording).values())
    term = comparable(about)
    for wording in wordings:
        term = re.sub(wording.padding, "", term).strip() or term
    if not any(character.isalnum() for character in term):
        raise InvalidInputError("Say what to forget, such as a name or a subject. To erase everything, use erase.")
    subject = Subject({term, _singular(term), *_verb_forms(term)}, likeness)
    _add_people(subject, resources, shard)
    named = {name for name, attribute in attributes(resources).items() if term in (attribute.en, attribute.zh)}
    named |= {name for wording in wordings for name, words in wording.attributes.items() if term in words}
    for fact in shard.table(StoredFact):
        is_named = fact.person_id is None and fact.attribute in named
        if is_named or fact.person_id in subject.contact_ids or subject.is_in(f"{fact.value}\n{fact.said.quote}"):
            subject.fact_ids.add(fact.id)
            if is_named and not fact.key.isdigit() and mentions(fold(fact.said.quote), fact.key):
                subject.terms.add(fact.key)
            if fact.attribute == "pets":
                subject.terms |= _pet_names(fact, wordings)
    return subject


def _singular(term: str) -> str:
    """Plurals of a term are matched anyway; this lets "cats" find "cat" too."""
    return re.sub(r"(?<=[a-z]{2}[^\Wsiua])s$", "", term)


def _verb_forms(term: str) -> list[str]:
    """ "divorce" also finds "divorced". A short word would find strangers: "car" is not in "cared"."""
    if len(term) < _INFLECTED_LETTERS or not (term.isascii() and term.isalpha()):
        return []
    return [term.removesuffix("e") + ending for ending in ("ed", "ing")]


def _pet_names(fact: StoredFact, wordings: list[_Wording]) -> set[str]:
    found = (
        match for wording in wordings for said in fact.statements for match in re.finditer(wording.pet_name, said.quote)
    )
    return {fold(match[match.lastindex or 0]) for match in found}


def _add_people(subject: Subject, resources: Resources, shard: Shard) -> None:
    """A name brings in the relationship when no one else has it, and a relationship brings in the names."""
    asked, kinds, contacts = set(subject.terms), relationships(resources), list(shard.table(Contact))
    for contact in contacts:
        kind = kinds.get(contact.relationship or "")
        words = {*kind.en, *kind.zh} if kind else {fold(contact.relationship or "")} - {""}
        name = fold(contact.name or "")
        is_named = any((mentions(name, term) and len(term) > 1) or name == term for term in asked)
        if is_named or asked & words or any(_is_title_and_name(term, words, name) for term in asked):
            subject.contact_ids.add(contact.id)
            subject.terms |= {name} - {""}
            is_only_one = sum(other.relationship == contact.relationship for other in contacts) == 1
            if kind and is_only_one and (kind.single or kind.importance > 3):
                subject.terms |= {word for word in words if len(word) > 1}


def _is_title_and_name(term: str, words: set[str], name: str) -> bool:
    return bool(name) and term.endswith(name) and term.removesuffix(name).strip(" ,") in words
