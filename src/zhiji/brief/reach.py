"""How far into memory a turn reaches, which decides the size of its brief and what is too delicate for it."""

from dataclasses import dataclass
from enum import Enum
from itertools import islice

from zhiji.brief.turn_scene import TurnScene
from zhiji.reader.claims import LIKELY
from zhiji.reader.commands import Action
from zhiji.reader.moments import Moment
from zhiji.reader.values import value_words
from zhiji.recall.index import RecallIndex
from zhiji.recall.priors import named_speakers
from zhiji.recall.query import Intent, intent_of
from zhiji.recall.subjects import subjects_named, subjects_of
from zhiji.recall.terms import terms_of
from zhiji.recall.threads import shares_a_rare_word
from zhiji.storage.fact_index import FactIndex, names_of
from zhiji.storage.records import StoredMessage, StoredPerson
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import CLOSE_FAMILY, RELATIONSHIP, relationships
from zhiji.text.spelling import fold, mentions
from zhiji.types import Emotion, Mood, Valence

SCANNED_CHARACTERS = 4000
_HINTED, _PERSONAL, _SURELY_PERSONAL = 0.03, 0.12, 0.7
_AT_HAND = 8  # messages
_BODILY_SUBJECTS = ("food", "drink", "health", "sleep", "exercise", "travel")
_BODILY_TOPICS = ("food", "health", "sport", "travel")


class Depth(Enum):
    """Each with the tokens that its brief may take."""

    BARE = 350  # a sum, code, or a question that anyone could ask
    PERSONAL = 780
    PAST = 950  # a question about something that they said
    REVIEW = 1200  # one about themselves, or a stretch of time, as a whole


@dataclass(frozen=True, slots=True)
class Reach:
    depth: Depth
    intent: Intent
    people: list[StoredPerson]  # those whom the message speaks of
    subjects: int
    telling_terms: list[int]  # of its words, but for those of `people`
    is_about_them: bool  # as against a request that merely has an everyday subject
    is_bodily: bool  # what they can eat, take or do may matter
    is_confiding: bool  # it tells of something sensitive, or of how they feel

    @property
    def looks_back(self) -> bool:
        return self.depth in (Depth.PAST, Depth.REVIEW)

    @property
    def is_open(self) -> bool:
        """Whether the turn itself invites what is delicate."""
        return self.is_confiding or self.looks_back

    def may_quote(
        self, turn: TurnScene, message: StoredMessage, *, is_related: bool = False, is_best: bool = False
    ) -> bool:
        """Naming someone does not call up their secrets, and an errand does not call up grief.

        `is_best` says that it is among the first few that search found.
        """
        mood = message.feeling or Mood()
        if self.is_open or not is_delicate(message):
            return True
        named = people_in(turn, message.visible)
        if mood.crisis or mood.concern:
            return False
        if any(one.importance < CLOSE_FAMILY for one in named):  # What is the speaker's own is no secret of theirs.
            return message.states_fact and turn.reading.personal >= LIKELY and any(one in self.people for one in named)
        is_for_them = turn.reading.personal >= _SURELY_PERSONAL and all(one in self.people for one in named)
        health, money = (subjects_named(turn.resources, [name]) for name in ("health", "money"))
        wanted = self.subjects & money | (health if self.is_bodily or (is_for_them and named) else 0)
        if (is_related and not named) or (message.trace and message.trace.subjects & wanted):
            return True
        return is_best and self.is_about_them and shares_a_rare_word(turn.shard, self.telling_terms, message)


def is_delicate(message: StoredMessage) -> bool:
    mood = message.feeling or Mood()
    return message.is_sensitive or mood.label == Emotion.SADNESS or mood.concern


def reach_of(turn: TurnScene) -> Reach:
    reading, resources, intent = turn.reading, turn.resources, intent_of(turn.resources, turn.searchable)
    people = people_in(turn, reading.passage.text) or (_pointed_at(turn) if reading.personal >= _PERSONAL else [])
    subjects = subjects_of(resources, (term[0] for term in intent.terms))
    # Of a request to work on someone else's words, those words say nothing about the person.
    is_own = sum(end - start for start, end in reading.own) * 2 > len(reading.passage.text)
    is_bodily = bool(subjects & subjects_named(resources, _BODILY_SUBJECTS)) or reading.topic in _BODILY_TOPICS
    is_confiding = reading.is_sensitive or reading.mood.valence != Valence.NEUTRAL or turn.moment == Moment.PERSONAL
    is_hinted = (intent.about_self or intent.wants_advice) and (
        turn.moment != Moment.TASK or reading.personal >= _HINTED
    )
    is_about_them = (
        bool(is_confiding or people or reading.claims or is_hinted or reading.personal >= _PERSONAL) and is_own
    )
    asks_of_self = turn.moment == Moment.TASK and intent.about_self and not (intent.wants_advice or reading.claims)
    looks_back = reading.looks_back or (asks_of_self and is_own and reading.personal >= _HINTED)
    asks_for_a_fact = (reading.looks_back and not intent.wants_advice) or (looks_back and intent.questions)
    if turn.did(Action.SHOW) or reading.wants_recap or reading.wants_agenda:
        depth = Depth.REVIEW
    elif asks_for_a_fact or intent.wants_reply or _names_a_speaker(turn):
        depth = Depth.PAST
    elif (intent.is_small_talk and turn.moment == Moment.TASK) or not is_own:
        depth = Depth.BARE
    else:
        depth = Depth.PERSONAL if is_about_them or subjects or is_bodily else Depth.BARE
    is_near = depth != Depth.BARE
    theirs = {term[0] for person in people for term in terms_of(resources, " ".join(words_for_person(turn, person)))}
    return Reach(
        depth,
        intent,
        people,
        subjects,
        [hashed for hashed, start, end in intent.terms if end - start > 1 and hashed not in theirs],
        is_about_them or depth == Depth.REVIEW,
        is_bodily and is_near,
        is_confiding and is_near,
    )


def people_in(turn: TurnScene, text: str) -> list[StoredPerson]:
    folded = opening_of(text)
    return [person for person in turn.shard.table(StoredPerson) if speaks_of(folded, words_for_person(turn, person))]


def words_for_person(turn: TurnScene, person: StoredPerson) -> list[str]:
    """Any of a hundred colleagues is "my colleague", so only family is found by relationship."""
    kind = relationships(turn.resources).get(person.relationship or "")
    is_the_one = kind and (kind.single or kind.importance >= CLOSE_FAMILY)
    if not (kind and is_the_one):
        return names_of(turn.shard, person)
    # Their own word for a relative may be in no list: "appa", 老汉.
    said = (
        one.quote for fact in turn.shard.view(FactIndex).standing(person.id, RELATIONSHIP) for one in fact.statements
    )
    return [*names_of(turn.shard, person), *kind.en, *kind.zh, *{fold(quote) for quote in said if " " not in quote}]


def _pointed_at(turn: TurnScene) -> list[StoredPerson]:
    """Whom "she" or 他 may mean: whoever fits, of those last spoken of."""
    folded, kinds = opening_of(turn.reading.passage.text), relationships(turn.resources)
    genders = {gender for word, gender in value_words(turn.resources).pronouns.items() if speaks_of(folded, [word])}
    own = (one for one in turn.shard.view(Timeline).before(turn.at) if not one.is_assistant and one is not turn.message)
    for message in islice(own, _AT_HAND if genders and len(turn.shard.table(StoredPerson)) else 0):
        fitting = [
            person
            for person in people_in(turn, message.visible)
            if not (kind := kinds.get(person.relationship or "")) or kind.gender in (None, *genders)
        ]
        if fitting:
            return fitting
    return []


def opening_of(text: str) -> str:
    return fold(text[:SCANNED_CHARACTERS])


def speaks_of(folded: str, words: list[str]) -> bool:
    return any(word in folded and mentions(folded, word) for word in words)


def _names_a_speaker(turn: TurnScene) -> bool:
    has_history = len(turn.shard.table(StoredMessage)) > 1
    return has_history and bool(named_speakers(turn.shard.view(RecallIndex), turn.searchable))
