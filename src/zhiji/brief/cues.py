"""The sections of a brief, the template macros that word them, and one planned line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from enum import StrEnum
from typing import Protocol, TypedDict

from zhiji.types import Counts, Focus


class Section(StrEnum):
    CRISIS = "crisis"
    CONCERN = "concern"
    AFTERMATH = "aftermath"
    SAFETY = "safety"
    PERSONA = "persona"
    GUIDANCE = "guidance"
    CONTROL = "control"
    REMINDER = "reminder"
    PREFERENCES = "preferences"
    MOOD = "mood"
    FACT = "fact"
    MESSAGE = "episode"  # as templates and `Brief.parts` know it
    COVERED = "covered"
    CHECKIN = "checkin"
    DROPPED = "dropped"
    JUDGEMENT = "judgement"
    FOCUS = "focus"
    OPENING = "opening"
    PAUSED = "paused"
    CONSENT = "consent"
    INTRODUCTION = "introduction"


class FactLine(TypedDict):
    who: str
    speaker: str  # another member of the group, whose fact it is
    label: str
    value: str
    quote: str
    inferred: bool
    unconfirmed: bool
    day: date
    on: date | None
    clock: time | None
    moved_from: date | None
    done: bool


class ReminderLine(TypedDict):
    text: str
    due: datetime | None
    repeats: dict[str, str]  # the parts of an iCalendar rule


class Macros(Protocol):
    """What templates/*/brief.*.j2 defines."""

    def layout(self, lines: dict[str, list[str]]) -> str: ...
    def crisis(self, help: str) -> str: ...
    def possible_crisis(self, help: str) -> str: ...
    def aftermath(self) -> str: ...
    def safety(self, fact: FactLine) -> str: ...
    def group(self, speaker: str) -> str: ...
    def persona(self, text: str) -> str: ...
    def guidance(self, now: datetime) -> str: ...
    def control(
        self,
        name: str,
        has_zone: bool,
        facts: int,
        messages: int,
        all: int,
        done: Counts,
        found: Counts,
        examples: Sequence[str],
    ) -> str: ...
    def reminder(self, outcome: str, reminder: ReminderLine | None) -> str: ...
    def preferences(self, **values: str) -> str: ...
    def mood(self, label: str, valence: str, strain: Sequence[str], strength: str, cause: str | None) -> str: ...
    def fact(self, fact: FactLine) -> str: ...
    def people(self, people: Sequence[str]) -> str: ...
    def episode(self, day: date, role: str, name: str | None, text: str) -> str: ...
    def covered(self, known: Sequence[str], avoided: Sequence[str], asked: Sequence[str]) -> str: ...
    def checkin(self, text: str) -> str: ...
    def dropped(self) -> str: ...
    def judgement(self) -> str: ...
    def focus(self, focus: Focus) -> str: ...
    def opening(self, purpose: str, text: str, hint: str | None, wanted: bool) -> str: ...
    def paused(self) -> str: ...
    def consent(self) -> str: ...
    def introduction(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Cue:
    """A line for the brief. `word` runs after the transaction too, so it must not read the shard."""

    section: Section
    why: str
    word: Callable[[Macros], str]
    ref: str | None = None
    required: bool = False  # kept even when the budget is spent
    is_closest: bool = False  # one of the best matches for a question about the past
    place: float = 0  # orders the lines of a section, whatever order they were chosen in
