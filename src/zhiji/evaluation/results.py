"""What an evaluation gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

WITHOUT_ZHIJI = "none"


@dataclass(frozen=True, slots=True)
class Figure:
    """A mean, and how many values it rests on."""

    mean: float | None
    count: int


def figure(values: Iterable[float | None]) -> Figure:
    known = [value for value in values if value is not None]
    return Figure(fmean(known) if known else None, len(known))


@dataclass(frozen=True, slots=True)
class Answer:
    """One variant's reply. A measure is None where it does not apply, or the judge's answer was unreadable."""

    variant: str
    reply: str
    measures: dict[str, float | None]


@dataclass(frozen=True, slots=True)
class Trial:
    """One message, as every variant answered it. `earlier` is the recorded conversation so far, as (role, text)."""

    message: str
    earlier: tuple[tuple[str, str], ...]
    known: tuple[str, ...]
    answers: tuple[Answer, ...]


@dataclass(frozen=True, slots=True)
class Replay:
    """`stopped` says why it ended early; the trials before that stand."""

    model: str | None
    judge: str | None
    trials: tuple[Trial, ...]
    stopped: str | None = None
