"""What the person has allowed, and what they have been asked."""

from datetime import datetime, timedelta
from typing import ClassVar

import msgspec

from zhiji.settings import Settings
from zhiji.storage.shard import Record, Shard
from zhiji.understand.answers import Asked

CRISIS_CALM = timedelta(hours=72)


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
    tool_used_at: datetime | None = None

    def is_learning(self, settings: Settings) -> bool:
        return not self.paused and (not settings.require_consent if self.consent is None else self.consent)

    def wants_checkins(self, settings: Settings) -> bool:
        return settings.checkins if self.checkins is None else self.checkins

    def after_crisis(self, at: datetime) -> bool:
        return self.crisis_at is not None and timedelta() <= at - self.crisis_at < CRISIS_CALM


def set_controls(shard: Shard, **changes: object) -> Controls:
    return shard.update(shard.state(Controls), **changes)


def pause_learning(shard: Shard) -> None:
    set_controls(shard, paused=True, missed_a_turn=True)


def resume_learning(shard: Shard, settings: Settings) -> None:
    """Asking to be remembered is consent."""
    set_controls(shard, paused=False)
    set_consent(shard, settings, True)


def set_consent(shard: Shard, settings: Settings, given: bool) -> None:
    if set_controls(shard, consent=given).wants_checkins(settings) and given:
        shard.due = 0  # The scheduler works out the real time when it next looks.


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
