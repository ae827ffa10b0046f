"""Who a message speaks of, from the network's mentions."""

from collections.abc import Collection, Iterator

from zhiji.reader.claims import LIKELY, POSSIBLE, SURE, Claim, Mention
from zhiji.reader.network import EARLIER, Mark
from zhiji.reader.passage import Context, Passage
from zhiji.reader.values import value_words
from zhiji.resources import Resources
from zhiji.text.attributes import CHILDREN, RELATIONSHIP, relationship_named, relationships
from zhiji.text.spelling import fold

_LONGEST_QUOTE = 40
_ENOUGH_FOR_ANOTHER_NAME = 0.2
_ENOUGH_TO_MEET = 0.6  # someone of whom nothing is said but a name


def _with_whole_names(folded: str, mentions: list[Mark]) -> list[Mark]:
    """A first name and a surname that were marked apart are one name."""
    joined = mentions[:1]
    for mark in mentions[1:]:
        last = joined[-1]
        if mark.label == last.label == "name" and mark.owner == last.owner and folded[last.end : mark.start] == " ":
            joined[-1] = last._replace(end=mark.end)
        else:
            joined.append(mark)
    return joined


def _with_other_names(mentions: list[Mark]) -> list[Mark]:
    """A further name for someone who is surely named adds no person, so a faint sign of it is enough."""
    named = {mark.owner for mark in mentions if mark.label == "name" and mark.confidence >= SURE}
    return [
        mark._replace(confidence=max(mark.confidence, _ENOUGH_TO_MEET))
        if mark.label == "name" and mark.owner in named and mark.confidence >= _ENOUGH_FOR_ANOTHER_NAME
        else mark
        for mark in mentions
    ]


class Mentions:
    """`marks` are those in the person's own voice."""

    def __init__(self, resources: Resources, passage: Passage, context: Context, marks: list[Mark]) -> None:
        self._resources, self._text, self._context = resources, passage.text, context
        mentions = _with_whole_names(passage.folded, [mark for mark in marks if mark.is_mention])
        mentions = _with_other_names(mentions)
        # A name that is doubtful here counts if the message is sure of it elsewhere.
        possible = {passage.folded[mark.start : mark.end] for mark in mentions if mark.confidence >= POSSIBLE}
        self._marks = [mark for mark in mentions if passage.folded[mark.start : mark.end] in possible]

    def person(self, number: int) -> Mention | None:
        """None when it is unclear who is meant, since a fact on the wrong person is worse than none."""
        marks = sorted(self._of(number), key=lambda mark: (mark.confidence >= LIKELY, -mark.start))
        said = {mark.label if mark.label in ("name", "pronoun") else RELATIONSHIP: mark for mark in marks}
        words = {kind: self._words(mark) for kind, mark in said.items()}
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
        if name and len(name) == 1 and not name.isascii():  # One character is a piece of some other word.
            return Mention(relationship) if relationship else None
        if name and fold(name) in self._context.pet_names:
            return None
        if name and (titled := relationship_named(self._resources, name)):  # "Mum" is no name.
            name, relationship = None, relationship or titled
        if name or relationship:
            return Mention(relationship, name)
        return self._earlier(words.get("pronoun", ""), said["pronoun"].start if said else 0)

    def claims(self, owners: Collection[int | None]) -> Iterator[Claim]:
        """How each person is related, and what they are called. `owners` are those of whom something is said."""
        for number in dict.fromkeys(mark.owner for mark in self._marks if mark.owner):
            marks = [mark for mark in self._of(number) if mark.label != "pronoun"]
            if marks and (person := self.person(number)):
                yield from self._related(person, marks, LIKELY if number in owners else 0)
                yield from self._named(person, marks)

    def _of(self, number: int) -> list[Mark]:
        return [mark for mark in self._marks if mark.owner == number != EARLIER]

    def _words(self, mark: Mark) -> str:
        return self._text[mark.start : mark.end]

    def _earlier(self, pronoun: str, position: int) -> Mention | None:
        """The one person who fits, of those named before it in this message, or else of those at hand."""
        gender = value_words(self._resources).pronouns.get(fold(pronoun).partition("'")[0])
        kinds = relationships(self._resources)
        named = (mark for mark in self._marks if mark.label != "pronoun" and mark.end <= position)
        numbers = dict.fromkeys(mark.owner or EARLIER for mark in named if mark.confidence >= LIKELY)
        for people in (filter(None, map(self.person, numbers)), self._context.people_at_hand):
            fitting = [
                person
                for person in people
                if not gender or not (kind := kinds.get(person.relationship or "")) or kind.gender in (None, gender)
            ]
            if fitting:
                return fitting[0] if len(fitting) == 1 else None
        return None

    def _related(self, person: Mention, marks: list[Mark], least: float) -> Iterator[Claim]:
        surest = max(marks, key=lambda mark: (mark.label != "name", mark.confidence))
        confidence, is_denied = round(max(surest.confidence, least), 3), surest.stance == "end"
        if person.relationship is None or confidence < LIKELY:
            return
        quote = self._text[min(mark.start for mark in marks) : max(mark.end for mark in marks)]
        quote = quote if len(quote) <= _LONGEST_QUOTE else self._words(surest)
        if not is_denied:
            yield Claim(
                RELATIONSHIP, person.relationship, quote, confidence, "relationships", person, believed_from=LIKELY
            )
        if person.relationship in CHILDREN[: 1 if is_denied else None]:
            yield Claim("has_children", "no" if is_denied else "yes", quote, confidence, "family", believed_from=LIKELY)

    def _named(self, person: Mention, marks: list[Mark]) -> Iterator[Claim]:
        for mark in marks:
            name, confidence = self._words(mark), round(mark.confidence, 3)
            is_name = mark.label == "name" and len(name) > 1 and not relationship_named(self._resources, name)
            if person.name and is_name and confidence >= _ENOUGH_TO_MEET and mark.stance != "end":
                yield Claim("name", name, name, confidence, "relationships", person, believed_from=LIKELY)
