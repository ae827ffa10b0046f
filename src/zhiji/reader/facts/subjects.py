"""Who a clause is about: the speaker, someone in their life, a pet, or nobody we can tell."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from zhiji.reader.claims import Mention
from zhiji.reader.facts.clauses import Clause
from zhiji.reader.facts.values import is_name
from zhiji.text.attributes import Relationship
from zhiji.text.spelling import Span, fold


class Party(Enum):
    SPEAKER = auto()
    PET = auto()
    STRANGER = auto()


Subject = Party | Mention


@dataclass(frozen=True, slots=True)
class Reference:
    """`span` indexes the clause. `owns` is true of "my" and "her", which a noun follows instead of a verb."""

    subject: Subject
    span: Span
    owns: bool = False


@dataclass(slots=True)
class Cast:
    """The people of one message, in the order in which they come up."""

    relationships: dict[str, Relationship]
    known_names: dict[str, str]
    mentioned: list[Subject] = field(default_factory=list)
    names: dict[str, Mention] = field(default_factory=dict)

    @property
    def has_people(self) -> bool:
        return any(isinstance(subject, Mention) for subject in self.mentioned)

    def subject_at(self, clause: Clause, at: int) -> Reference | None:
        grammar, folded = clause.grammar, clause.folded
        if found := grammar["speaker_and_other"].match(folded, at):
            return Reference(Party.SPEAKER, Span(*found.span()))
        if mention := self.person_at(clause, at):
            return mention
        if found := grammar["outsider"].match(folded, at):
            return Reference(Party.STRANGER, Span(*found.span()))
        if found := grammar["own_pet"].match(folded, at):
            return Reference(Party.PET, Span(*found.span()))
        if found := grammar["speaker"].match(folded, at):
            return Reference(Party.SPEAKER, Span(*found.span()), owns=bool(found.groupdict().get("owns")))
        return None

    def person_at(self, clause: Clause, at: int) -> Reference | None:
        """A relative, a pronoun or a name that is already known."""
        grammar, folded = clause.grammar, clause.folded
        if found := grammar["own_relative"].match(folded, at):
            return self.relative(clause, found)
        if found := grammar["pronoun"].match(folded, at):
            groups = found.groupdict()
            gender = next((gender for gender in ("female", "male") if groups.get(gender)), None)
            owns = bool(grammar["owning_pronoun"].fullmatch(found[0]))
            return Reference(self._referent(gender), Span(*found.span()), owns)
        return self._named_at(clause, at)

    def relative(self, clause: Clause, found: re.Match[str]) -> Reference:
        """The person in the group `who`, with the name that follows it, if one does."""
        grammar = clause.grammar
        relationship = grammar.relatives[found["who"]]
        beside = grammar["name_beside"].match(clause.folded, found.end())
        if beside and not _is_given(clause, found, beside):
            name = clause.text[slice(*beside.span("value"))]
            if is_name(grammar, beside["value"], name):
                return Reference(Mention(relationship, name), Span(found.start(), beside.end()))
        return Reference(Mention(relationship), Span(*found.span()))

    def relatives_in(self, clause: Clause) -> list[Reference]:
        return [self.relative(clause, found) for found in clause.grammar["any_relative"].finditer(clause.folded)]

    def note(self, subject: Subject) -> None:
        if subject is Party.SPEAKER:
            return
        if isinstance(subject, Mention) and subject.name:
            self.names[fold(subject.name)] = subject
        # A pronoun reaches back only a little, which also keeps a long message linear.
        self.mentioned = [*self.mentioned[-3:], subject]

    def _referent(self, gender: str | None) -> Subject:
        for subject in reversed(self.mentioned):
            known = self.relationships.get(subject.relationship or "") if isinstance(subject, Mention) else None
            if gender is None or known is None or known.gender in (None, gender):
                return subject
        return Party.STRANGER

    def _named_at(self, clause: Clause, at: int) -> Reference | None:
        for name in (*self.known_names, *self.names):
            end = at + len(name)
            if name and clause.folded.startswith(name, at) and clause.grammar.pattern("(?:)").match(clause.folded, end):
                relationship = self.known_names.get(name, "")
                person = self.names.get(name) or Mention(relationship or None, clause.text[at:end])
                is_pet = bool(relationship) and relationship not in self.relationships
                return Reference(Party.PET if is_pet else person, Span(at, end))
        return None


def _is_given(clause: Clause, relative: re.Match[str], beside: re.Match[str]) -> bool:
    """Whether the word beside a relative is what they are given or taught, and so not their name."""
    grammar, folded = clause.grammar, clause.folded
    if beside[0].strip() != beside["value"] or not grammar["giving"].search(folded, 0, relative.start()):
        return False
    return not (grammar["gift"].match(folded, beside.end()) or grammar["common_name"].fullmatch(beside["value"]))
