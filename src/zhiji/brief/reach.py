"""How far into memory a turn reaches, which decides the size of its brief and what is too delicate for it."""

from dataclasses import dataclass
from enum import Enum

from zhiji.brief.turn_scene import TurnScene
from zhiji.reader.commands import Action
from zhiji.reader.moments import Moment
from zhiji.recall.index import RecallIndex
from zhiji.recall.priors import named_speakers
from zhiji.recall.query import Intent, intent_of
from zhiji.recall.subjects import subjects_named, subjects_of
from zhiji.recall.terms import says
from zhiji.storage.fact_index import names_of
from zhiji.storage.records import StoredMessage, StoredPerson
from zhiji.text.attributes import CLOSE_FAMILY, relationships
from zhiji.text.spelling import fold, mentions
from zhiji.types import Emotion, Mood, Valence

SCANNED_CHARACTERS = 4000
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

    def may_quote(self, turn: TurnScene, message: StoredMessage, *, is_related: bool = False) -> bool:
        """Naming someone does not call up their secrets, and an errand does not call up grief."""
        mood = message.feeling or Mood()
        if self.is_open or not is_delicate(message):
            return True
        named = people_in(turn, message.visible)
        if mood.crisis or mood.concern or any(one.importance < CLOSE_FAMILY for one in named):
            return False
        health, money = (subjects_named(turn.resources, [name]) for name in ("health", "money"))
        wanted = self.subjects & money | (health if self.is_bodily else 0)
        return (is_related and not named) or bool(message.trace and message.trace.subjects & wanted)


def is_delicate(message: StoredMessage) -> bool:
    mood = message.feeling or Mood()
    return message.is_sensitive or mood.label == Emotion.SADNESS or mood.concern


def reach_of(turn: TurnScene) -> Reach:
    reading, resources, intent = turn.reading, turn.resources, intent_of(turn.resources, turn.searchable)
    people, subjects = people_in(turn, reading.passage.text), subjects_of(resources, (term[0] for term in intent.terms))
    # Of a request to work on someone else's words, those words say nothing about the person.
    is_own = sum(end - start for start, end in reading.own) * 2 > len(reading.passage.text)
    is_bodily = bool(subjects & subjects_named(resources, _BODILY_SUBJECTS)) or reading.topic in _BODILY_TOPICS
    is_confiding = reading.is_sensitive or reading.mood.valence != Valence.NEUTRAL or turn.moment == Moment.PERSONAL
    is_about_them = bool(is_confiding or intent.about_self or intent.wants_advice or people or reading.claims)
    is_about_them = (is_about_them or says(resources, "someone", reading.passage.folded)) and is_own
    asks_of_self = turn.moment == Moment.TASK and intent.about_self and not (intent.wants_advice or reading.claims)
    looks_back = reading.looks_back or (asks_of_self and is_own)
    asks_for_a_fact = (reading.looks_back and not intent.wants_advice) or (looks_back and intent.questions)
    if turn.did(Action.SHOW) or intent.wants_summary or (looks_back and intent.spans_time and not people):
        depth = Depth.REVIEW
    elif asks_for_a_fact or intent.wants_reply or _names_a_speaker(turn):
        depth = Depth.PAST
    elif (intent.is_small_talk and turn.moment == Moment.TASK) or not is_own:
        depth = Depth.BARE
    else:
        depth = Depth.PERSONAL if is_about_them or subjects or is_bodily else Depth.BARE
    is_near = depth != Depth.BARE
    return Reach(
        depth,
        intent,
        people,
        subjects,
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
    return [*names_of(turn.shard, person), *((*kind.en, *kind.zh) if kind and is_the_one else ())]


def opening_of(text: str) -> str:
    return fold(text[:SCANNED_CHARACTERS])


def speaks_of(folded: str, words: list[str]) -> bool:
    return any(word in folded and mentions(folded, word) for word in words)


def _names_a_speaker(turn: TurnScene) -> bool:
    has_history = len(turn.shard.table(StoredMessage)) > 1
    return has_history and bool(named_speakers(turn.shard.view(RecallIndex), turn.searchable))
