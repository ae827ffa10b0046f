"""The values that cross the public API."""

from dataclasses import dataclass, field
from datetime import date, datetime, time
from enum import StrEnum

USER = "user"  # the subject of a person's own facts
OWNER = "owner"  # whose personal key is also the operator's, and whom the command line means by default
DEFAULT_SPACE = "default"
USABLE_CONFIDENCE = 0.8
GUESS_CONFIDENCE = 0.7  # the most that one keyword, or another program's say-so, can give


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"


@dataclass(frozen=True, slots=True)
class Message:
    """One line of a conversation. `at` is aware; `name` is the speaker, where a log has several."""

    role: str
    text: str
    at: datetime
    session: str | None = None
    name: str | None = None
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Line:
    """A message of the chat that a host shows. With an `id` it is a stored one, and the stored words count."""

    role: Role
    text: str = ""
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """Names a client's request, so that its regenerations and tool steps are not taken for new turns.

    `key` is the same whenever the same chat is resent up to the same user message. `opens_chat` is True when that
    message is the chat's first and nothing follows it. `follows` is the key of the user message before it, by which
    an edited message is told from a new one.
    """

    key: str
    opens_chat: bool = False
    follows: str | None = None
    resent: frozenset[str] = frozenset()  # the texts of the chat's earlier messages, which a brief need not repeat


class Emotion(StrEnum):
    JOY = "joy"
    SADNESS = "sadness"
    ANGER = "anger"
    FEAR = "fear"
    SURPRISE = "surprise"
    NEUTRAL = "neutral"


class Valence(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    NEUTRAL = "neutral"


class Strain(StrEnum):
    STRESSED = "stressed"
    TIRED = "tired"


@dataclass(frozen=True, slots=True)
class Mood:
    """How the speaker feels. `concern` is a signal of crisis too weak for `crisis`; `cause` is their own words."""

    label: Emotion = Emotion.NEUTRAL
    valence: Valence = Valence.NEUTRAL
    strain: frozenset[Strain] = frozenset()
    confidence: float = 0.0
    intensity: float = 0.0
    crisis: bool = False
    concern: bool = False
    cause: str | None = None


class Kind(StrEnum):
    IDENTITY = "identity"
    PREFERENCE = "preference"
    CONSTRAINT = "constraint"
    GOAL = "goal"
    HABIT = "habit"
    EVENT = "event"
    POSSESSION = "possession"


class Source(StrEnum):
    STATED = "stated"
    INFERRED = "inferred"
    CONFIRMED = "confirmed"
    MANUAL = "manual"


class Status(StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that lasts, in the person's own words. `subject` is "user" or a person's name or relationship."""

    id: str
    subject: str
    attribute: str
    value: str
    quote: str
    source: Source
    confidence: float
    needs_confirmation: bool
    kind: Kind
    topic: str
    mood: Emotion
    said_at: datetime
    message_id: str | None = None
    person_id: str | None = None
    on: date | None = None
    expires_at: datetime | None = None
    private: bool = False
    status: Status = Status.CURRENT
    times_said: int = 1
    shared: bool = False  # all of their spaces have it


@dataclass(frozen=True, slots=True)
class Memory:
    """A recalled message, or a fact that stands in none, under its own id.

    `outdated` says that a value it states has since been replaced.
    """

    text: str
    message_id: str
    score: float
    at: datetime
    role: Role = Role.USER
    name: str | None = None
    outdated: bool = False


@dataclass(frozen=True, slots=True)
class BriefPart:
    """One line of a brief: its section, its text, why it is there, and the fact or message it comes from."""

    section: str
    text: str
    why: str
    ref: str | None = None


@dataclass(frozen=True, slots=True)
class Focus:
    """What a hidden model call took to matter in a turn. The anchor is the person's own words, or None."""

    primary_focus: str
    secondary_focus: str | None = None
    why_now: str | None = None
    should_ask: bool = False
    candidate_anchor_span: str | None = None


@dataclass(frozen=True, slots=True)
class Counts:
    facts: int = 0
    messages: int = 0
    all: int = 0


@dataclass(frozen=True, slots=True)
class Control:
    """What came of a spoken control, such as "pause" or "forgot". A name that starts with "ask_" waits for an answer.

    `done` counts what was erased, and `found` what a yes would erase, of which `examples` quotes some.
    `subjects` are what they named, to preview with `forget` where they should choose item by item.
    """

    name: str
    done: Counts = Counts()
    found: Counts = Counts()
    examples: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Brief:
    """What the model should know for this turn. `message_id` is None when the message was not stored."""

    text: str
    mood: Mood
    parts: tuple[BriefPart, ...] = ()
    learnt: tuple[Fact, ...] = ()
    preferences: dict[str, str] = field(default_factory=dict)
    language: str = "en"
    id: str = ""
    message_id: str | None = None
    session: str | None = None
    template: str = "v1"
    focus: Focus | None = None
    speaker: str | None = None  # in a group
    controls: tuple[Control, ...] = ()


@dataclass(frozen=True, slots=True)
class Measurement:
    """A height or a weight, as it was given."""

    at: datetime
    attribute: str
    value: str
    id: str = ""


@dataclass(frozen=True, slots=True)
class Person:
    """Someone in the user's life. All but the name and importance come from their facts."""

    id: str
    name: str | None
    relationship: str | None
    gender: str | None
    importance: int
    birthday: str | None = None
    phone: str | None = None
    email: str | None = None
    notes: tuple[str, ...] = ()
    health_notes: tuple[str, ...] = ()
    growth: tuple[Measurement, ...] = ()
    last_contact: datetime | None = None
    interactions: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    height: str | None = None  # the latest by date
    weight: str | None = None


@dataclass(frozen=True, slots=True)
class Birthday:
    """`person` is None for the user's own."""

    on: date
    person: Person | None


class PlanKind(StrEnum):
    EVENT = "event"
    GOAL = "goal"
    REMINDER = "reminder"


class PlanState(StrEnum):
    UPCOMING = "upcoming"
    MOVED = "moved"  # and still to come
    CALLED_OFF = "called_off"
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Plan:
    """An event, a goal or a reminder. It keeps its id through every change.

    `on` is by the person's own calendar, `starts` is there where the hour is known too, and `repeats` is an iCalendar
    rule such as FREQ=WEEKLY;BYDAY=MO.
    """

    id: str
    kind: PlanKind
    text: str
    state: PlanState
    said_at: datetime
    on: date | None = None
    starts: datetime | None = None
    repeats: str | None = None
    moved_from: date | None = None
    subject: str = USER
    person_id: str | None = None
    private: bool = False


@dataclass(frozen=True, slots=True)
class Space:
    """`speakers` are those who have spoken in it as a group. Their messages and facts are not counted."""

    name: str
    persona: str | None
    messages: int
    facts: int
    speakers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    session: str
    started: datetime
    ended: datetime
    messages: int
    summary: str


@dataclass(frozen=True, slots=True)
class DatedMood:
    """`day` is by the person's own clock."""

    at: datetime
    mood: Mood
    day: date
    message_id: str


@dataclass(frozen=True, slots=True)
class Observed:
    """What `observe` did. `skipped` were known already, forgotten on request, or empty."""

    added: int = 0
    skipped: int = 0
    facts: int = 0


@dataclass(frozen=True, slots=True)
class Reread:
    """What `reread` did: how many messages it read, and how many facts it added and removed."""

    messages: int = 0
    added: int = 0
    removed: int = 0


@dataclass(frozen=True, slots=True)
class Match:
    """One thing that forgetting found: a "fact", "message", "person" or "other". `hidden` text is for no model."""

    id: str
    kind: str
    text: str
    certain: bool
    hidden: bool = False
    space: str | None = None  # where it is, if not in the space that asked


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What was erased, or would be. `similar` only may concern the subject. `items` lists both, to choose from."""

    facts: tuple[Fact, ...] = ()
    messages: tuple[Message, ...] = ()
    other: int = 0
    similar: tuple[str, ...] = ()
    items: tuple[Match, ...] = ()


@dataclass(frozen=True, slots=True)
class RuleOutcome:
    """Why an inference rule did or did not fire on a tool call."""

    rule: str
    attribute: str
    fired: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Standing:
    """Whether Zhiji is learning about a person, and on what terms. `consent` is None until they have answered."""

    learning: bool
    paused: bool
    consent: bool | None
    timezone: str | None


class StepStatus(StrEnum):
    KNOWN = "known"
    DECLINED = "declined"
    ASKED = "asked"
    OPEN = "open"
    WAITING = "waiting"  # its time has not come


@dataclass(frozen=True, slots=True)
class Completeness:
    """`share` is the part of the onboarding steps whose answer is known."""

    share: float
    steps: dict[str, StepStatus]


@dataclass(frozen=True, slots=True)
class TopicScore:
    """`score` is the sum of `parts`. `held` says why the topic cannot go out now, whatever its score."""

    topic: str
    score: float
    parts: dict[str, float]
    held: str | None = None


@dataclass(frozen=True, slots=True)
class CheckIn:
    """A message that the assistant sends first. `id` is that of the stored message; `score` is the sum of `parts`."""

    id: str
    text: str
    topic: str
    at: datetime
    score: float
    parts: dict[str, float]


@dataclass(frozen=True, slots=True)
class CheckInStatus:
    """`allowance` is today's share of `daily_limit`, given their response. `held` says why none can go out now."""

    enabled: bool
    timezone: str | None
    quiet_from: time
    quiet_until: time
    daily_limit: int
    allowance: int
    sent_today: int
    held: str | None


class Category(StrEnum):
    CURRENT_AFFAIRS = "current_affairs"
    LIFESTYLE = "lifestyle"
    ENTERTAINMENT = "entertainment"
    KNOWLEDGE = "knowledge"
    SKILLS = "skills"
    RELATIONSHIPS = "relationships"
    WHAT_IF = "what_if"


@dataclass(frozen=True, slots=True)
class Engagement:
    """One time that a topic came up. `reaction` is "high", "medium" or "low"."""

    date: date
    reaction: str
    duration_minutes: float | None = None
    note: str | None = None
    opening_style: str | None = None


@dataclass(frozen=True, slots=True)
class Interest:
    """`discovery_method` is "user_initiated" or "exploration". A resting topic has a `retry_after`."""

    topic: str
    category: str
    score: float
    known: bool
    discovery_method: str
    engagement_history: tuple[Engagement, ...] = ()
    banned: bool = False
    retry_after: date | None = None


@dataclass(frozen=True, slots=True)
class FreshItem:
    """Something new to talk about. It needs a source, since the assistant may not invent one."""

    title: str
    source: str
    url: str | None = None
    published: datetime | None = None


@dataclass(frozen=True, slots=True)
class Suggestion:
    """An opener. `pool` is "known" or "exploration"; `url` is that of the fresh item that it cites."""

    text: str
    topic: str
    category: str
    pool: str
    form: str
    style: str
    angle: str | None = None
    url: str | None = None
