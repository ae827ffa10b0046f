"""What the person has allowed, and what they have been asked."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import ClassVar

import msgspec

from zhiji.settings import Settings
from zhiji.storage.shard import Record, Shard

CRISIS_CALM = timedelta(hours=72)


class Asked(StrEnum):
    CONSENT = "consent"
    ERASE = "erase"
    FORGET = "forget"


class Question(msgspec.Struct, frozen=True):
    """Only the next message of the same conversation can answer it."""

    about: Asked
    at: datetime
    session: str
    records: tuple[tuple[str, str], ...] = ()  # the kinds and ids that a yes would forget


class Controls(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "controls"

    paused: bool = False
    consent: bool | None = None
    checkins: bool | None = None  # None leaves it to the operator
    introduced: bool = False
    question: Question | None = None
    crisis_at: datetime | None = None
    tool_used_at: datetime | None = None

    def is_learning(self, settings: Settings) -> bool:
        return not self.paused and (not settings.require_consent if self.consent is None else self.consent)

    def after_crisis(self, at: datetime) -> bool:
        return self.crisis_at is not None and timedelta() <= at - self.crisis_at < CRISIS_CALM


def set_controls(shard: Shard, **changes: object) -> Controls:
    return shard.update(shard.state(Controls), **changes)


def resume_learning(shard: Shard) -> None:
    """Asking to be remembered is consent."""
    set_controls(shard, paused=False, consent=True)


def erase_everything(shard: Shard) -> None:
    """Refusals outlive the erasure, or it would quietly turn learning or check-ins back on."""
    old = shard.state(Controls)
    shard.reset()
    refusals = Controls(
        paused=old.paused,
        consent=False if old.consent is False else None,
        checkins=False if old.checkins is False else None,
    )
    if refusals != Controls():
        shard.put(refusals)
