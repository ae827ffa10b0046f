"""What the network is given and what it gives back. `training/messages/README.md` defines the labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhiji.models.encoder import Encoding

EARLIER = 0


class Message(NamedTuple):
    text: str  # folded
    encoding: Encoding
    reply: str | None = None  # the assistant's line just before it, folded
    known: Sequence[tuple[int, int]] = ()  # where it holds names that are already known as people


class Mark(NamedTuple):
    """`owner` is None for the writer, `EARLIER` for someone who is not mentioned here, or else a person's number.

    The mentions of one person share a number. `confidence` is the chance that the label, stance and owner are all
    right, and the span about right. It does not tell the stance "fix" from none.
    """

    start: int
    end: int
    label: str
    stance: str | None
    owner: int | None
    is_mention: bool
    confidence: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """`emotions` also follows public sets, in which thanks are joy. `valences` is learnt from chat alone."""

    kinds: dict[str, float]
    emotions: dict[str, float]
    valences: dict[str, float]
    flags: dict[str, float]
    borrowed: list[tuple[int, int]]
    marks: list[Mark]
