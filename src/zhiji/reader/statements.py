"""Turns the network's marks into claims: whose each value is, what it says of it, and in which words."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import pairwise

from zhiji.reader.claims import DOUBTFUL, LIKELY, SURE, Claim, Mention
from zhiji.reader.fact_topics import FactTopics
from zhiji.reader.network import EARLIER, Mark
from zhiji.reader.passage import Context, Passage
from zhiji.reader.quotes import clause_around, clauses, is_within, quote_around
from zhiji.reader.values import normalised, value_words
from zhiji.resources import Resources
from zhiji.text.attributes import RELATIONSHIP, attributes, relationship_named, relationships
from zhiji.text.dates import find_dates
from zhiji.text.patterns import kept, phrasebooks
from zhiji.text.spelling import Span, fold, sentences

_POSSIBLE_ALLERGY = 0.25  # It is kept, to be asked about.
_POSSIBLE = 0.3
_LONGEST_CORRECTION = 40
_DATED = ("event", "goal", "contact")
_ALLERGIC = ("allerg", "过敏")
_PURSUITS = ("habit", "goal", "likes", "event", "state", "note")
_CHILDREN = ("child", "daughter", "son")


def _is_worth_keeping(mark: Mark) -> bool:
    return mark.confidence >= (_POSSIBLE_ALLERGY if mark.label == "allergy" and mark.stance != "end" else LIKELY)


class Statements:
    """The claims of one passage."""

    def __init__(
        self,
        resources: Resources,
        topics: FactTopics,
        passage: Passage,
        context: Context,
        marks: list[Mark],
        own: list[Span],
    ) -> None:
        self._resources, self._topics, self._passage, self._context, self._own = (
            resources,
            topics,
            passage,
            context,
            own,
        )
        self._attributes, self._words = attributes(resources), value_words(resources)
        self._marks = [mark for mark in marks if is_within(own, mark.start, mark.end)]
        self._today = context.at.astimezone(context.zone).date()
        values = [mark for mark in self._marks if mark.label in self._attributes and not mark.is_mention]
        self._values = self._with_plain_allergies(list(filter(_is_worth_keeping, self._with_replacements(values))))

    def claims(self) -> list[Claim]:
        """A later claim takes the place of an earlier one that it repeats or contradicts."""
        kept_claims: dict[object, Claim] = {}
        for claim in (*(claim for mark in self._values for claim in self._stated(mark)), *self._relationships()):
            has_one_value = self._attributes[claim.attribute].single and claim.holds
            key = (claim.about, claim.attribute, claim.holds, None if has_one_value else fold(claim.value))
            if key not in kept_claims or claim.change or claim.confidence >= kept_claims[key].confidence:
                kept_claims[key] = claim
        return sorted(kept_claims.values(), key=lambda claim: claim.holds)

    @cached_property
    def _clauses(self) -> list[Span]:
        return clauses(self._passage.folded)

    def _with_replacements(self, marks: list[Mark]) -> list[Mark]:
        """In "she isn't allergic to X, it's Y", the Y that takes X's place is hers too, and is as sure as X's end."""
        mended = marks[:1]
        for before, mark in pairwise(marks):
            clause = self._passage.folded[slice(*clause_around(self._clauses, Span(mark.start, mark.end)))]
            is_bare = mark.label == "allergy" and not any(word in clause for word in _ALLERGIC)
            if (
                before.stance == "end" != mark.stance
                and before.label == mark.label
                and (is_bare or mark.stance == "fix")
            ):
                owner = before.owner if is_bare and not mark.owner else mark.owner
                mended.append(mark._replace(owner=owner, confidence=max(mark.confidence, before.confidence)))
            else:
                mended.append(mark)
        return mended

    def _with_plain_allergies(self, marks: list[Mark]) -> list[Mark]:
        """A missed allergy costs too much. Where the network saw one too, it knows best what it is."""
        folded = self._passage.folded
        for start, end in sentences(folded) if any(word in folded for word in _ALLERGIC) else ():
            last = start + len(folded[start:end].rstrip(".!。"))
            for book in phrasebooks(self._resources, "phrases"):
                if (found := book["allergy"].fullmatch(folded, start, last)) and is_within(self._own, start, last):
                    seen = [mark for mark in self._marks if mark.label == "allergy" and start <= mark.start < last]
                    marks = [mark for mark in marks if not start <= mark.start < last]
                    # Where it saw none, this may be a figure of speech, so it waits for confirmation.
                    sure = max(SURE, *(mark.confidence for mark in seen)) if seen else DOUBTFUL
                    marks.append(Mark(*kept(found), "allergy", None, None, False, sure))
        return sorted(marks)

    def _stated(self, mark: Mark) -> Iterator[Claim]:
        text, folded, span = self._passage.text, self._passage.folded, Span(mark.start, mark.end)
        is_own = mark.owner is None or (mark.label == "pets" and mark.owner == EARLIER)  # "He's a whippet"
        about = None if is_own else self._person(mark.owner or EARLIER)
        if about is None and not is_own:
            return
        clause = clause_around(self._clauses, span)
        value = normalised(self._resources, mark.label, text[slice(*span)], folded[slice(*clause)], self._today)
        if value is None:
            return
        ended = (one for one in self._marks if one.stance == "end" and one.confidence >= _POSSIBLE)
        others = [Span(one.start, one.end) for one in (*self._values, *ended) if one.start != mark.start]
        quote = quote_around(folded, clause, span, others, self._words.joiners)
        claim = Claim(
            mark.label,
            value,
            text[slice(*quote)],
            round(min(mark.confidence, DOUBTFUL) if mark.stance == "doubt" else mark.confidence, 3),
            self._topics.topic_of(mark.label, self._passage, quote),
            about,
            change=mark.stance == "fix",
            on=self._date(mark),
            believed_from=LIKELY,
        )
        if mark.stance == "end":
            yield from self._endings(claim)
        elif fold(value) not in self._words.pointers:
            yield from self._superseded(claim, mark.stance)
            yield replace(claim, attribute="event") if mark.stance == "done" and mark.label == "goal" else claim

    def _endings(self, claim: Claim) -> Iterator[Claim]:
        """Nothing here knows whether "I gave up Italian" ends a habit, a goal or a note."""
        alike = _PURSUITS if claim.attribute in _PURSUITS else ()
        names = tuple(dict.fromkeys((claim.attribute, *self._attributes[claim.attribute].reaches, *alike)))
        if fold(claim.value) in self._words.pointers:
            meant = [said for said in self._context.just_said if said.attribute in names and said.about == claim.about]
            yield from (
                replace(claim, attribute=said.attribute, value=said.value, holds=False)
                for said in meant
                if len(meant) == 1
            )
        elif fold(claim.value) in self._words.whole:
            names = (claim.attribute, "employer") if claim.attribute == "job" else (claim.attribute,)
            yield from (replace(claim, attribute=name, value="", holds=False) for name in names)
        else:
            yield from (replace(claim, attribute=name, holds=False) for name in names)

    def _superseded(self, claim: Claim, stance: str | None) -> Iterator[Claim]:
        """What a moved or finished plan, or a bare correction of the message before, takes the place of."""
        if claim.attribute in ("event", "goal") and stance in ("fix", "done"):
            yield from (replace(claim, attribute=name, holds=False, on=None) for name in ("event", "goal"))
        elif stance == "fix" and len(self._passage.text) <= _LONGEST_CORRECTION and len(self._values) == 1:
            slips = [
                one for one in self._context.just_said if (one.attribute, one.about) == (claim.attribute, claim.about)
            ]
            # A single value is replaced anyway, and a new dose is no word on another drug.
            if len(slips) == 1 and claim.attribute != "medication" and not self._attributes[claim.attribute].single:
                yield replace(claim, value=slips[0].value, holds=False)

    def _date(self, mark: Mark) -> date | None:
        """The nearest time that was marked, or else one in the same clause."""
        if mark.label not in _DATED:
            return None
        times = sorted((one for one in self._marks if one.label == "when"), key=lambda one: abs(one.start - mark.start))
        spans = [*((one.start, one.end) for one in times[:1]), clause_around(self._clauses, Span(mark.start, mark.end))]
        is_past = mark.stance == "done" or mark.label == "contact"
        for start, end in spans:
            folded = self._passage.folded[start:end]
            if found := find_dates(self._resources, folded, self._today, prefer="past" if is_past else "future"):
                return found[0].last if mark.label == "goal" else found[0].first
        return None

    def _mentions(self, number: int) -> list[Mark]:
        """A name that is doubtful here counts if the message is sure of it elsewhere."""
        mentions, folded = [mark for mark in self._marks if mark.is_mention], self._passage.folded
        possible = {folded[mark.start : mark.end] for mark in mentions if mark.confidence >= _POSSIBLE}
        return [mark for mark in mentions if mark.owner == number and folded[mark.start : mark.end] in possible]

    def _person(self, number: int) -> Mention | None:
        """None when it is unclear who is meant, since a fact on the wrong person is worse than none."""
        said = {
            "name" if mark.label == "name" else "pronoun" if mark.label == "pronoun" else RELATIONSHIP: mark
            for mark in sorted(self._mentions(number) if number != EARLIER else (), key=lambda mark: mark.confidence)
        }
        words = {kind: self._passage.text[mark.start : mark.end] for kind, mark in said.items()}
        name, relationship = words.get("name"), None
        if RELATIONSHIP in said:
            label = said[RELATIONSHIP].label
            listed = relationship_named(self._resources, words[RELATIONSHIP])
            if label != "relative":
                relationship = listed or label
            elif not listed:  # With a listed word, it is someone else's: "Tom's sister".
                relationship = fold(words[RELATIONSHIP])
            elif not name:
                return None
        if name and fold(name) in self._context.pet_names:
            return None
        if name and (titled := relationship_named(self._resources, name)):  # "Mum" is no name.
            name, relationship = None, relationship or titled
        if name or relationship:
            return Mention(relationship, name)
        return self._earlier(words.get("pronoun", ""), said["pronoun"].start if said else 0)

    def _earlier(self, pronoun: str, position: int) -> Mention | None:
        """The one person who fits, of those named before it in this message, or else of those at hand."""
        gender, kinds = self._words.pronouns.get(fold(pronoun).partition("'")[0]), relationships(self._resources)
        named = (mark for mark in self._marks if mark.is_mention and mark.label != "pronoun" and mark.end <= position)
        numbers = dict.fromkeys(mark.owner or EARLIER for mark in named if mark.confidence >= LIKELY)
        for people in (filter(None, map(self._person, numbers)), self._context.people_at_hand):
            fitting = [
                person
                for person in people
                if not gender or not (kind := kinds.get(person.relationship or "")) or kind.gender in (None, gender)
            ]
            if fitting:
                return fitting[0] if len(fitting) == 1 else None
        return None

    def _relationships(self) -> Iterator[Claim]:
        for number in dict.fromkeys(mark.owner for mark in self._marks if mark.is_mention and mark.owner):
            mentions = [mark for mark in self._mentions(number) if mark.label != "pronoun"]
            person = self._person(number) if mentions else None
            if person is None or person.relationship is None:
                continue
            surest = max(mentions, key=lambda mark: (mark.label != "name", mark.confidence))
            quote = self._passage.text[min(mark.start for mark in mentions) : max(mark.end for mark in mentions)]
            if len(quote) > _LONGEST_CORRECTION:
                quote = self._passage.text[surest.start : surest.end]
            claim = Claim(
                RELATIONSHIP,
                person.relationship,
                quote,
                round(surest.confidence, 3),
                "relationships",
                person,
                believed_from=LIKELY,
            )
            is_denied = surest.stance == "end"
            if claim.is_believed and not is_denied:
                yield claim
            if claim.is_believed and person.relationship in _CHILDREN[: 1 if is_denied else None]:
                yield Claim(
                    "has_children",
                    "no" if is_denied else "yes",
                    quote,
                    claim.confidence,
                    "family",
                    believed_from=LIKELY,
                )
