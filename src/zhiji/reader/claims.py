"""What a message asserts, before it is merged with what is already known."""

from dataclasses import dataclass
from datetime import date, time

from zhiji.types import USABLE_CONFIDENCE, PlanState

# From here up, one reading is enough to replace or end what is well established.
SURE = 0.9
# The trained reader's confidence is a true chance, so what it reads is believed once it is more likely than not.
LIKELY = 0.5
DOUBTFUL = 0.45
POSSIBLE = 0.3


@dataclass(frozen=True, slots=True)
class Mention:
    """A person other than the speaker. `relationship` is a key of data/relationships.toml."""

    relationship: str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    attribute: str  # a key of data/attributes.toml
    value: str
    quote: str  # the shortest stretch of the message that supports it, exactly as typed
    confidence: float
    topic: str = "other"
    about: Mention | None = None  # None is the speaker
    holds: bool = True  # False withdraws the value: "I quit smoking"
    change: bool = False  # the speaker marked it as a change or a correction: "we moved", 打错了
    on: date | None = None  # when an event happens, or a goal is due
    believed_from: float = USABLE_CONFIDENCE
    clock: time | None = None
    is_fresh: bool = False  # a complaint or a medicine that is news, and not how things have long been
    becomes: PlanState | None = None  # of a plan that has changed; an empty value then leaves it to the context

    @property
    def is_believed(self) -> bool:
        return self.confidence >= self.believed_from

    @property
    def only_names(self) -> bool:
        """It says no more than that someone goes by this name."""
        return self.attribute == "name" and self.about is not None
