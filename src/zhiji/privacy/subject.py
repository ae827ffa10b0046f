"""Works out what "forget about X" covers: the person or thing that X stands for, and not its letters."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum
from functools import cache

from zhiji.errors import InvalidInputError
from zhiji.reader.values import value_words
from zhiji.recall.terms import terms_of
from zhiji.resources import Resources
from zhiji.storage.fact_index import names_of
from zhiji.storage.records import StoredFact, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of, attributes, relationships, words_for
from zhiji.text.dates import find_dates
from zhiji.text.patterns import compiled
from zhiji.text.spelling import Span, comparable, fold, language_of, mentions, occurrences

_SAME_THING = 0.75
_NEARLY_THE_SAME = 0.6
_WORD_REACH = 6
_CONTEXT = 24
_INFLECTED_LETTERS = 6
_NEVER = "(?!)"
# A namesake of a person or a pet is the value of such a fact: "I work at Iris".
_NAMESAKES = ("employer", "home", "hometown", "workplace", "birthday", "vehicle", "name", "nickname", "allergy", "diet")

Likeness = Callable[[str, str], float]


class Fit(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Wording:
    """See data/forgetting/en.toml."""

    padding: str
    pet_name: str
    attributes: dict[str, list[str]]
    joint: str = _NEVER
    someone_elses: str = _NEVER
    the_one: str = _NEVER
    before_a_thing: str = _NEVER
    after_a_person: str = _NEVER
    probe: str = "{}"
    anything: str = ""


@cache
def wordings(resources: Resources) -> dict[str, Wording]:
    return resources.load_all("forgetting", Wording)


@dataclass
class Subject:
    """`words` say what it is; `names` and `kinds` ("cat", "mum") are those of a particular person or pet."""

    resources: Resources
    likeness: Likeness
    term: str
    words: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)
    person_ids: set[str] = field(default_factory=set)
    fact_ids: set[str] = field(default_factory=set)  # those that it is, as against those that mention it
    _likenesses: dict[tuple[str, str], float] = field(default_factory=dict)

    @property
    def is_someone(self) -> bool:
        return bool(self.names or self.kinds or self.person_ids)

    def fit(self, text: str) -> Fit:
        folded = fold(text)
        judges = ((self.words, self._as_word), (self.names, self._as_name), (self.kinds, self._as_kind))
        found = (
            judge(text, folded, span)
            for terms, judge in judges
            for term in terms
            if term in folded
            for span in occurrences(folded, term)
        )
        return max(found, default=Fit.NONE)

    def fit_of_fact(self, fact: StoredFact) -> Fit:
        """A safety fact goes only for what it is, not for what its sentence happened to mention."""
        if fact.id in self.fact_ids or fact.person_id in self.person_ids:
            return Fit.CERTAIN
        if fact.attribute == "timezone" or self.is_namesake(fact):
            return Fit.NONE
        if attribute_of(self.resources, fact.attribute).safety:
            return Fit.NONE if self.is_someone else self.fit(fact.value)
        return max(map(self.fit, fact.words()))

    def is_namesake(self, fact: StoredFact) -> bool:
        """Whether the fact's value is something else that goes by the same word."""
        is_own = fact.id in self.fact_ids or fact.person_id in self.person_ids
        is_alike = any(mentions(fact.key, term) for term in self.names | self.kinds)
        return fact.attribute in _NAMESAKES and is_alike and not is_own

    def _as_word(self, text: str, folded: str, span: Span) -> Fit:
        """Chinese words hide in others: 小猫 is a 猫, but 花生 is no 花."""
        term, whole = folded[slice(*span)], _word_around(folded, span)
        if whole == term:
            return Fit.CERTAIN
        if term not in whole:
            return Fit.DOUBTFUL
        if (term, whole) not in self._likenesses:
            self._likenesses[term, whole] = self.likeness(term, whole)
        likeness = self._likenesses[term, whole]
        return Fit.CERTAIN if likeness >= _SAME_THING else Fit(likeness >= _NEARLY_THE_SAME or len(term) > 1)

    def _as_kind(self, text: str, folded: str, span: Span) -> Fit:
        before = folded[max(0, span.start - _CONTEXT) : span.start]
        if self._says("someone_elses", before):
            return Fit.NONE
        if language_of(folded[slice(*span)]) == "zh":
            return self._as_word(text, folded, span)
        is_singular = folded[slice(*span)] in self.kinds
        return Fit.CERTAIN if is_singular or self._says("the_one", before) else Fit.DOUBTFUL

    def _as_name(self, text: str, folded: str, span: Span) -> Fit:
        name, before = folded[slice(*span)], folded[max(0, span.start - _CONTEXT) : span.start]
        if language_of(name) == "zh":
            whole = _word_around(folded, span)
            is_in_title = before.rfind("《") > before.rfind("》")
            return Fit.NONE if is_in_title or whole != name in whole else Fit.CERTAIN if whole == name else Fit.DOUBTFUL
        is_capitalised, opens = text[span.start].isupper(), not before.rstrip("\"'( ")[-1:].isalnum()
        if self._says("before_a_thing", before) and not is_capitalised:
            return Fit.NONE
        if name.removesuffix("s") not in value_words(self.resources).everyday_names.split():
            return Fit.CERTAIN
        near = before + folded[span.start : span.end + _CONTEXT]
        if any(found.start <= len(before) < found.end for found in _date_spans(self.resources, near)):
            return Fit.NONE
        is_acting = self._says("after_a_person", folded[span.end : span.end + _CONTEXT])
        if is_capitalised:
            return Fit.CERTAIN if is_acting or not opens else Fit.NONE
        return Fit.DOUBTFUL if is_acting else Fit.NONE

    @property
    def _wordings(self) -> list[Wording]:
        return list(wordings(self.resources).values())

    def _says(self, pattern: str, folded: str) -> bool:
        return any(compiled(getattr(wording, pattern), re.ASCII).search(folded) for wording in self._wordings)


def _date_spans(resources: Resources, folded: str) -> list[Span]:
    return [found.span for found in find_dates(resources, folded, date(2000, 1, 1))]


def _word_around(folded: str, span: Span) -> str:
    """The dictionary word that reaches beyond a stretch of Chinese, or else the stretch itself."""
    import rjieba

    term, start = folded[slice(*span)], max(0, span.start - _WORD_REACH)
    if language_of(term) != "zh":
        return term
    for word, first, end in rjieba.tokenize(folded[start : span.end + _WORD_REACH], hmm=False):
        if first < span.start - start < end or first < span.end - start < end:
            return str(word)
    return term


def subjects_of(resources: Resources, shard: Shard, about: str, likeness: Likeness) -> list[Subject]:
    """ "My dog and my cat" is two, and "salt and vinegar" is one if it was ever said so."""
    whole = _subject(resources, shard, about, likeness)
    parts = re.split("|".join(wording.joint for wording in wordings(resources).values()), comparable(about))
    parts = [part for part in parts if any(map(str.isalnum, part))]
    if len(parts) < 2 or whole.is_someone or whole.fact_ids:
        return [whole]
    is_one = any(whole.term in fold(text) for record in shard.records() for text in record.words())
    is_one = is_one and all(_bare(resources, part) == part.strip() for part in parts[1:])
    return [whole] if is_one else [_subject(resources, shard, part, likeness) for part in parts]


def _bare(resources: Resources, about: str) -> str:
    term = comparable(about)
    for wording in wordings(resources).values():
        term = re.sub(wording.padding, "", term).strip() or term
    return term


def _subject(resources: Resources, shard: Shard, about: str, likeness: Likeness) -> Subject:
    term = _bare(resources, about)
    if not any(character.isalnum() for character in term):
        raise InvalidInputError("Say what to forget, such as a name or a subject. To erase everything, use erase.")
    subject, forms = Subject(resources, likeness, term), {term, _singular(term)}
    _add_people(subject, shard, forms)
    for fact in shard.table(StoredFact):
        if fact.attribute == "pets" and (_is_named(subject, fact) or any(mentions(fact.key, form) for form in forms)):
            _add_pet(subject, fact, forms)
        elif _is_named(subject, fact):
            subject.fact_ids.add(fact.id)
            if not fact.key.isdigit() and mentions(fold(fact.said.quote), fact.key) and fact.attribute != "timezone":
                (subject.names if fact.attribute in ("name", "nickname") else subject.words).add(fact.key)
    if not subject.is_someone:
        subject.words |= {*forms, *_verb_forms(term)}
    return subject


def _is_named(subject: Subject, fact: StoredFact) -> bool:
    """By its kind, as "my job" does, or by its kind and value, as "my peanut allergy" does."""
    attribute, term = attributes(subject.resources).get(fact.attribute), subject.term
    labels = {attribute.en, attribute.zh} if attribute else set()
    labels.update(
        word for one in wordings(subject.resources).values() for word in one.attributes.get(fact.attribute, ())
    )
    if fact.person_id is not None:
        return False
    rests = [term.replace(label, " ") for label in labels if mentions(term, label)]
    held = {hashed for hashed, _, _ in terms_of(subject.resources, fact.key)} if rests else set()
    return term in labels or any(
        set() < {hashed for hashed, _, _ in terms_of(subject.resources, rest)} <= held for rest in rests
    )


def _singular(term: str) -> str:
    """Plurals of a term are matched anyway; this lets "cats" find "cat" too."""
    return re.sub(r"(?<=[a-z]{2}[^\Wsiua])s$", "", term)


def _verb_forms(term: str) -> list[str]:
    """ "divorce" also finds "divorced". A short word would find strangers: "car" is not in "cared"."""
    if len(term) < _INFLECTED_LETTERS or not (term.isascii() and term.isalpha()):
        return []
    return [term.removesuffix("e") + ending for ending in ("ed", "ing")]


def names_in(resources: Resources, fact: StoredFact) -> Iterator[str]:
    """Those that a fact gives to a pet or a thing, which later messages may use alone."""
    for wording in wordings(resources).values():
        for text in fact.words() if fact.attribute == "pets" else [fact.value]:
            yield from (fold(match[match.lastindex or 0]) for match in re.finditer(wording.pet_name, text))


def _add_pet(subject: Subject, fact: StoredFact, forms: set[str]) -> None:
    names = set(names_in(subject.resources, fact))
    subject.fact_ids.add(fact.id)
    subject.names |= names
    subject.kinds |= forms - names if names & forms or mentions(fact.key, _singular(subject.term)) else {fact.key}


def _add_people(subject: Subject, shard: Shard, asked: set[str]) -> None:
    """A name brings in the relationship when no one else has it, and a relationship brings in the names."""
    kinds, people = relationships(subject.resources), list(shard.table(StoredPerson))
    for person in people:
        kind, name = kinds.get(person.relationship or ""), fold(person.name or "")
        words = set(words_for(subject.resources, person.relationship))
        names = names_of(shard, person)
        called = {term for term in asked for one in names if term == one or (len(term) > 1 and term in one.split())}
        if called or asked & words or any(_is_title_and_name(term, words, name) for term in asked):
            subject.person_ids.add(person.id)
            subject.names |= {*names, *called, *name.split()[:1]} - {""}
            subject.kinds |= asked & words
            is_only_one = sum(other.relationship == person.relationship for other in people) == 1
            if kind and is_only_one and (kind.single or kind.importance > 3):
                subject.kinds |= {word for word in words if len(word) > 1}


def _is_title_and_name(term: str, words: set[str], name: str) -> bool:
    return bool(name) and term.endswith(name) and term.removesuffix(name).strip(" ,") in words
