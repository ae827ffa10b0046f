"""Every kind of record that is stored. Kinds and fields keep their stored names for ever."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from zhiji.settings import Settings
from zhiji.storage.items import Meaning, Namespace, strings_in
from zhiji.storage.shard import Record, Ref, refs
from zhiji.text.attributes import Attribute
from zhiji.types import (
    OWNER,
    USABLE_CONFIDENCE,
    Brief,
    Emotion,
    Engagement,
    FreshItem,
    Message,
    Mood,
    PlanState,
    Role,
    Source,
)

WITHHELD = "…"
ALWAYS_SHARED = ("name", "timezone", "allergy")
SHARED_PREFERENCE = "language"


def covered(text: str, stretches: Iterable[str]) -> str:
    for stretch in stretches:
        if stretch == text:
            return WITHHELD
        before, after = (edge.isascii() and edge.isalnum() for edge in (stretch[:1], stretch[-1:]))
        text = re.sub("(?<![A-Za-z0-9])" * before + re.escape(stretch) + "(?![A-Za-z0-9])" * after, WITHHELD, text)
    return text


# Messages


class Trace(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Days are ordinals."""

    vector: bytes  # int8, for the whole text
    words: bytes  # the signs of each word's vector, a bit a dimension
    terms: bytes  # distinct hashes
    subjects: int
    marks: int
    ends_with_question: bool
    day: int
    first_day: int  # of the first date that it mentions, else `day`
    last_day: int


class StoredMessage(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "messages"

    role: Role
    text: str
    at: datetime
    session: str
    order: int = 0  # breaks ties between messages with the same time
    name: str | None = None
    reply_to: str | None = None  # the id of the message that a reply answers
    fact_id: str | None = None  # the fact that a check-in raises
    feeling: Mood | None = None  # None when there was nothing to read
    is_feeling_given: bool = False  # by the person, so no reading replaces it
    moment: str | None = None  # what kind of message it is, where it has a feeling
    is_sensitive: bool = False  # it tells of health, money, sex or someone's secret
    request: str | None = None  # the fingerprint of the client request that brought it
    trace: Trace | None = None
    withheld: tuple[str, ...] = ()  # stretches that private or rejected facts keep out of recall
    outdated: bool = False
    states_fact: bool = False
    is_news: bool = False  # it tells of their life, or their people's
    is_deepened: bool = False  # the chat model has read it

    def words(self) -> Iterable[str]:
        return (self.text,)

    def sources(self) -> Iterable[Ref]:
        return [*refs(StoredMessage, self.reply_to), *refs(StoredFact, self.fact_id)]

    @property
    def is_assistant(self) -> bool:
        return self.role == Role.ASSISTANT

    @property
    def mood(self) -> Emotion:
        return self.feeling.label if self.feeling else Emotion.NEUTRAL

    @property
    def public(self) -> Message:
        return Message(self.role, self.text, self.at, self.session, self.name, self.id)

    @property
    def visible(self) -> str:
        return covered(self.text, self.withheld)


class Unread(Record, frozen=True, kw_only=True):
    """The message with this id has no trace yet, or one of only its start."""

    KIND: ClassVar[str] = "unread"

    def sources(self) -> Iterable[Ref]:
        return refs(StoredMessage, self.id)


class IndexedWith(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "indexed_with"

    encoder: str | None = None  # None is the built-in one


class Summary(Record, frozen=True, kw_only=True):
    """One written by a chat model or given by the host. Without it, a summary is extracted when it is asked for."""

    KIND: ClassVar[str] = "summaries"

    session: str
    text: str
    at: datetime

    def words(self) -> Iterable[str]:
        return (self.text,)


SCORES = range(1, 6)
ASPECTS = ("overall", "empathy", "comfort", "personalisation", "naturalness")

Score = Annotated[int, msgspec.Meta(ge=SCORES[0], le=SCORES[-1])]


class StoredRating(Record, frozen=True, kw_only=True):
    """Its id is the reply's, so whatever forgets the reply forgets this too."""

    KIND: ClassVar[str] = "ratings"

    at: datetime
    scores: dict[str, Score]
    template: str | None = None

    def sources(self) -> Iterable[Ref]:
        return refs(StoredMessage, self.id)


class Turn(Record, frozen=True, kw_only=True):
    """Ids go round a ring, so that old turns are overwritten instead of piling up as deletions."""

    KIND: ClassVar[str] = "turns"

    number: int
    brief_id: str
    at: datetime
    session: str
    request: str | None = None
    follows: str | None = None  # the request before it in the client's chat
    message_id: str | None = None  # None when the message was not stored; then neither is its reply
    reply_id: str | None = None
    is_answered: bool = False
    is_void: bool = False  # its brief told of something that has been erased since, so a reply may too
    deepenings: int = 0  # how often the background pass has tried its message
    brief: Brief | None = None  # dropped when anything is forgotten or hidden, since it quotes memory
    basis: int = 0  # see `basis_of`


# Facts and people


class Before(msgspec.Struct, frozen=True, gc=False):
    value: str
    confidence: float
    believed_from: float = USABLE_CONFIDENCE


class Statement(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One time that a fact was said."""

    quote: str
    at: datetime
    message_id: str | None = None
    session: str | None = None
    before: Before | None = None  # how the fact stood until this repeated it, for undoing
    space: str = ""
    by_model: bool = False  # the chat model read it, and not the local reader


class StoredFact(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "facts"

    person_id: str | None = None  # None is the user
    attribute: str
    value: str
    key: str  # the value as it is compared
    statements: tuple[Statement, ...]  # oldest first
    source: Source
    confidence: float
    believed_from: float = USABLE_CONFIDENCE  # lower for the trained reader, whose confidence is a true chance
    topic: str = "other"
    mood: Emotion = Emotion.NEUTRAL
    on: date | None = None
    clock: time | None = None  # the hour of an event, by their own clock
    plan_id: str | None = None  # of an event or goal that has changed: the id of its first fact
    moved_from: date | None = None
    is_done: bool = False  # they have said that it happened
    is_fresh: bool = False  # a complaint or a medicine that was news when it was last said
    may_be_off: bool = False  # a later message perhaps called it off, so it is not asked about
    private: bool = False
    giveaways: tuple[str, ...] = ()  # while it is private: the words that name the same thing in other messages
    withheld: tuple[str, ...] = ()  # stretches of its value and quotes that tell of a removed fact
    ended_at: datetime | None = None  # when it stopped being true
    replaced_by: str | None = None
    trace: Trace | None = None
    shared_from: str | None = None  # the space that it came from, if they have chosen to share it

    @property
    def is_shared(self) -> bool:
        return self.shared_from is not None or (self.person_id is None and self.attribute in ALWAYS_SHARED)

    def words(self) -> Iterable[str]:
        return (self.value, *(said.quote for said in self.statements))

    def sources(self) -> Iterable[Ref]:
        return refs(StoredPerson, self.person_id)

    @property
    def said(self) -> Statement:
        return self.statements[-1]

    @property
    def is_denial(self) -> bool:
        """It only records that a value was said to be over, and is never current or searched."""
        return self.replaced_by == self.id

    @property
    def is_believed(self) -> bool:
        return self.confidence >= self.believed_from

    def needs_confirmation(self, attribute: Attribute) -> bool:
        return not self.is_believed or (self.source == Source.INFERRED and attribute.sensitive)

    def expires_at(self, attribute: Attribute) -> datetime | None:
        if attribute.fades_after_days is None:
            return None
        happens = datetime.combine(self.on, time(), UTC) if self.on else self.said.at
        return max(happens, self.said.at) + timedelta(days=attribute.fades_after_days)

    def is_current(self, attribute: Attribute, at: datetime) -> bool:
        expiry = self.expires_at(attribute)
        return self.ended_at is None and (expiry is None or at < expiry)

    def is_usable(self, attribute: Attribute, at: datetime) -> bool:
        """Whether it may shape a reply."""
        return not self.private and not self.needs_confirmation(attribute) and self.is_current(attribute, at)


class Evidence(Record, frozen=True, kw_only=True):
    """What one rule, its id, has seen."""

    KIND: ClassVar[str] = "evidence"

    attribute: str
    ceiling: float
    at: datetime
    keywords: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # fingerprints of the supporting words
    corrections: int = 0
    fact_id: str | None = None

    def words(self) -> Iterable[str]:
        return self.keywords

    def sources(self) -> Iterable[Ref]:
        return refs(StoredFact, self.fact_id)

    def remains(self) -> Self | None:
        """That the rule was wrong about this person."""
        return replace(self, keywords=(), calls=(), fact_id=None) if self.corrections else None


class Preference(msgspec.Struct, frozen=True, omit_defaults=True):
    value: str | None  # a cleared one is kept, so that an older imported message cannot set it again
    said_at: datetime
    before: str | None = None


class ReplyPreferences(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "reply_preferences"

    by_name: dict[str, Preference] = msgspec.field(default_factory=dict)

    def inherited(self) -> Self:
        return type(self)(by_name={name: held for name, held in self.by_name.items() if name == SHARED_PREFERENCE})


class StoredPerson(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "people"

    name: str | None = None
    relationship: str | None = None  # follows their fact of that attribute; see `relabel`
    gender: str | None = None
    importance: int = 3
    since: datetime  # when they last took on this relationship
    met_in: str | None = None  # the message that first spoke of them; None for someone added by hand
    apart_from: tuple[str, ...] = ()  # the people whom they were split from

    def words(self) -> Iterable[str]:
        return filter(None, (self.name, self.relationship))


class Reminder(Record, frozen=True, kw_only=True):
    """With no `due`, it waits for them to say when."""

    KIND: ClassVar[str] = "reminders"

    text: str
    said_at: datetime
    due: datetime | None = None
    wall: tuple[date, time] | None = None  # `due` by their own clock, which wins once their time zone is known
    repeats: str | None = None
    state: PlanState = PlanState.UPCOMING
    moved_from: date | None = None
    message_id: str | None = None  # the one that asked for it
    changed_in: str | None = None  # the latest message that set, moved or cancelled it
    raised_in: str | None = None  # the latest message whose brief delivered it

    def words(self) -> Iterable[str]:
        return (self.text,)

    @property
    def is_waiting(self) -> bool:
        return self.state in (PlanState.UPCOMING, PlanState.MOVED)


# Spaces and groups


class Persona(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "persona"

    text: str | None = None


class Floor(Record, frozen=True, kw_only=True):
    """A fingerprint of whoever spoke last in a space. It is empty for the person themselves."""

    KIND: ClassVar[str] = "floor"
    IS_PERSONAL: ClassVar[bool] = False

    speaker: str = ""


# Privacy


CRISIS_CALM = timedelta(hours=72)


class Asked(StrEnum):
    CONSENT = "consent"
    ERASE = "erase"
    FORGET = "forget"
    PAUSE = "pause"


class Question(msgspec.Struct, frozen=True, omit_defaults=True):
    """Only the next message of the same conversation can answer it."""

    about: Asked
    at: datetime
    session: str
    records: tuple[tuple[str, str], ...] = ()  # the kinds and ids that a yes would forget
    pauses: bool = False  # a yes also pauses learning
    was_put: bool | None = None  # by the reply; None while there has been none


class Controls(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "controls"

    paused: bool = False
    consent: bool | None = None
    checkins: bool | None = None  # None leaves it to the operator
    introduced: bool = False
    question: Question | None = None
    missed_a_turn: bool = False  # the latest message may have come during a pause, so its reply must not be kept
    crisis_at: datetime | None = None
    doubt_at: datetime | None = None  # of a sign of crisis that was too uncertain to count alone
    tool_used_at: datetime | None = None
    polled_at: datetime | None = None  # roughly when a host last asked for their check-ins

    def inherited(self) -> Self:
        """One assistant that writes first is enough, until they ask for another."""
        return type(self)(paused=self.paused, consent=self.consent, checkins=False)

    def wants_checkins(self, settings: Settings) -> bool:
        return settings.checkins if self.checkins is None else self.checkins

    def after_crisis(self, at: datetime) -> bool:
        return self.crisis_at is not None and timedelta() <= at - self.crisis_at < CRISIS_CALM


class Erased(Record, frozen=True, kw_only=True):
    """Of a forgotten message, fact or request."""

    KIND: ClassVar[str] = "erased"


class Refused(Record, frozen=True, kw_only=True):
    """Of words from which a removed fact was read. Said after `said_at`, they are a new statement."""

    KIND: ClassVar[str] = "refused"

    said_at: datetime | None = None


class FormerSalt(Record, frozen=True, kw_only=True):
    """The salt of an export that was merged in, under which its tombstones were made."""

    KIND: ClassVar[str] = "former_salts"

    value: bytes


# Check-ins and openings


class Purpose(StrEnum):
    STEP = "step"  # its key names a step of onboarding
    CONFIRM = "confirm"  # the id of a fact
    FOLLOW_UP = "follow_up"  # the id of a fact
    SAME = "same"  # the ids of two people who may be one
    TOPIC = "topic"  # the key of an interest
    CARE = "care"  # the name of a check-in topic


class Raised(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "raised"

    purpose: Purpose
    fact_id: str | None = None
    cued_at: datetime | None = None  # when a tool call or the talk made it timely
    offered_at: datetime | None = None  # when a model was last given the chance
    asked_at: datetime | None = None
    times: int = 0
    answers: int = 0
    replied: bool = False  # they said something to it, even if no fact could be read from that
    declined: bool = False
    wordings: tuple[int, ...] = ()  # oldest first


class Awaited(Record, frozen=True, kw_only=True):
    """The latest opening. It has been asked once it has a `message_id`; until then a brief has only offered it."""

    KIND: ClassVar[str] = "awaited"

    purpose: Purpose
    key: str
    at: datetime
    session: str
    fact_id: str | None = None
    wording: int = 0
    style: str | None = None
    angle: str | None = None
    message_id: str | None = None

    def words(self) -> Iterable[str]:
        return (self.key,) if self.purpose == Purpose.TOPIC else ()

    def sources(self) -> Iterable[Ref]:
        return [*refs(StoredFact, self.fact_id), *refs(StoredMessage, self.message_id)]


class Rapport(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "rapport"

    in_task: bool = False
    asked_at: datetime | None = None  # when any opening was last asked


REMINDER_TOPIC = "reminder"
MOST_A_DAY = 3
AFTER_A_REBUFF = timedelta(hours=4)


class Busy(NamedTuple):
    start: datetime
    end: datetime


class Pace(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "checkin_pace"

    quiet_from: time = time(22)
    quiet_until: time = time(8)
    daily_limit: int = MOST_A_DAY
    sent: tuple[datetime, ...] = ()  # the latest, oldest first
    welcomed: tuple[bool, ...] = ()  # likewise; one counts as unwelcome until it is answered
    unanswered: int = 0
    rebuffed_at: datetime | None = None
    passed_until: datetime | None = None  # the model judged that it was no time to write
    busy: tuple[Busy, ...] = ()

    @property
    def allowance(self) -> int:
        """Half the limit to begin with, all of it for someone who always answers, and never less than one."""
        share = (sum(self.welcomed) + 1) / (len(self.welcomed) + 2)
        return max(1, round(self.daily_limit * share))

    def is_hushed(self, at: datetime) -> bool:
        return self.rebuffed_at is not None and at < self.rebuffed_at + AFTER_A_REBUFF


class Sent(Record, frozen=True, kw_only=True):
    """A check-in. Its id is that of its message, which holds the text."""

    KIND: ClassVar[str] = "checkins"

    topic: str
    at: datetime
    parts: dict[str, float]
    fact_id: str | None = None
    delivered: bool = False

    def sources(self) -> Iterable[Ref]:
        return refs(StoredMessage, self.id)


# Interests


class Reaction(StrEnum):
    EAGER = "high"
    MILD = "medium"
    BRUSH_OFF = "low"


class Touch(Record, frozen=True, kw_only=True):
    """One time that a topic came up. With no `opener_id`, the person raised it."""

    KIND: ClassVar[str] = "engagements"

    key: str  # of the bank, or the id of a fact or of a `Stance`
    at: datetime
    reaction: Reaction
    message_id: str | None = None
    opener_id: str | None = None
    fact_id: str | None = None
    style: str | None = None
    angle: str | None = None

    def words(self) -> Iterable[str]:
        return (self.key,)

    def sources(self) -> Iterable[Ref]:
        """A brush-off is a refusal, which outlives the clearing of its conversation."""
        messages = () if self.reaction == Reaction.BRUSH_OFF else (self.message_id, self.opener_id)
        return [*refs(StoredMessage, *messages), *refs(StoredFact, self.fact_id)]


class Stance(Record, frozen=True, kw_only=True):
    """What was set by hand or imported, and bans. `score` takes the place of whatever was learnt before `at`."""

    KIND: ClassVar[str] = "interests"

    topic: str
    at: datetime
    category: str | None = None
    score: float | None = None
    discovery_method: str | None = None
    history: tuple[Engagement, ...] = ()
    banned: bool = False
    retry_after: date | None = None
    allowed_at: datetime | None = None  # brush-offs before this no longer rest it

    def words(self) -> Iterable[str]:
        return (self.topic, *(entry.note for entry in self.history if entry.note))

    def remains(self) -> Self | None:
        """Forgetting a subject is no reason to start raising it."""
        return type(self)(id=self.id, topic=self.topic, at=self.at, banned=True) if self.banned else None


class Supplied(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "fresh_items"

    item: FreshItem
    at: datetime

    def words(self) -> Iterable[str]:
        return (self.item.title,)


# A host's items


class StoredItem(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "items"

    namespace: Namespace
    key: str
    value: Any  # as `packed` gives it
    at: datetime
    position: tuple[int, int] = (0, 0)  # when its namespace and its key first appeared, which is the order of a listing
    fields: tuple[str, ...] = ()  # the names in its value, so that forgetting finds those too
    index: tuple[str, ...] | None = None  # the paths that a search reads; None is all of it
    ttl_minutes: float | None = None
    used_at: datetime | None = None
    fact_ids: tuple[str, ...] = ()  # the facts that it became, which tie it to them when one is forgotten
    preference: str | None = None  # the reply preference that it set
    summary: str | None = None  # the conversation summary that it set
    trace: tuple[Meaning, ...] | None = None

    def words(self) -> Iterable[str]:
        return (*strings_in(self.value), self.key, *self.fields, *filter(None, self.namespace))

    def sources(self) -> Iterable[Ref]:
        return refs(StoredFact, *self.fact_ids)

    def has_expired(self, now: datetime) -> bool:
        idle = (now - (self.used_at or self.at)) / timedelta(minutes=1)
        return self.ttl_minutes is not None and idle >= self.ttl_minutes


# Not part of any export


class RunningImport(Record, frozen=True, kw_only=True):
    """Erasing the person removes it, which tells the import to stop, in whichever process that runs."""

    KIND: ClassVar[str] = "running_imports"
    IS_PERSONAL: ClassVar[bool] = False


class Relayed(Record, frozen=True, kw_only=True):
    """A response that the proxy gave this person, which a later request may name. Ids go round a ring."""

    KIND: ClassVar[str] = "relayed"
    IS_PERSONAL: ClassVar[bool] = False

    number: int
    names: tuple[str, ...]  # fingerprints of its id, and of those of its items and its conversation
    follows: int | None = None  # the number of the response that it goes on from
    is_unhosted: bool = False  # the upstream knows nothing of it
    has_turn: bool = False
    session: str | None = None
    request: str | None = None  # its turn's key, kept only with the message, of which it is a hash
    message_id: str | None = None
    reply_id: str | None = None

    def sources(self) -> Iterable[Ref]:
        return refs(StoredMessage, self.message_id)

    def remains(self) -> Self | None:
        """Whose it is, so that the chat can go on."""
        return replace(self, request=None, message_id=None, reply_id=None)


class SavedModel(Record, frozen=True, kw_only=True):
    """A chat model that the operator connected at run time. One named in the settings comes first."""

    KIND: ClassVar[str] = "saved_model"
    IS_PERSONAL: ClassVar[bool] = False

    url: str | None = None
    name: str | None = None
    key: str | None = None


KeyKind = Literal["personal", "application", "sign-in"]

SIGN_IN_LIFETIME = timedelta(days=30)


class ApiKey(Record, frozen=True, kw_only=True):
    """Its id is the start of its digest."""

    KIND: ClassVar[str] = "api_keys"
    IS_PERSONAL: ClassVar[bool] = False

    digest: str
    kind: KeyKind
    created_at: datetime
    user: str | None = None  # None for an application key
    space: str = ""  # the only one that it works in; with none, each request chooses
    label: str = ""
    first_forwarded: str | None = None  # a fingerprint of the first id that a client forwarded with a personal key

    @property
    def is_operator(self) -> bool:
        return self.user == OWNER

    def has_expired(self, at: datetime) -> bool:
        return self.kind == "sign-in" and at >= self.created_at + SIGN_IN_LIFETIME
