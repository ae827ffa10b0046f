"""The limits on writing first. No score and no model can lift them."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import NamedTuple

from zhiji.messages.scene import Scene
from zhiji.plans.reminders import next_look
from zhiji.settings import Settings
from zhiji.storage.account import is_learning
from zhiji.storage.fact_index import zone_name
from zhiji.storage.records import (
    AFTER_A_REBUFF,
    CRISIS_CALM,
    MOST_A_DAY,
    Busy,
    Controls,
    Pace,
    Sent,
    StoredFact,
    StoredMessage,
)
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, latest_turn
from zhiji.text.zones import is_misdated
from zhiji.types import Role

CHECKIN_SETTINGS = ("quiet_from", "quiet_until", "daily_limit")
# A message that comes later than this is a new conversation, not an answer.
ANSWER_WINDOW = timedelta(hours=12)
_BETWEEN = timedelta(hours=4)
_DAY = timedelta(days=1)
_MOST_IGNORED = 2
_KEPT_RESPONSES = 8
_KEPT_BUSY_TIMES = 8
_RECENT_MESSAGES = 20


class Hold(NamedTuple):
    """`until` is None when only the person can lift it."""

    reason: str
    until: datetime | None


def is_wanted(shard: Shard, settings: Settings) -> bool:
    return shard.state(Controls).wants_checkins(settings)


def last_heard(shard: Shard, at: datetime) -> datetime | None:
    """A turn counts even when its message was not stored."""
    recent = islice(shard.view(Timeline).before(at), _RECENT_MESSAGES)
    stored = next((message.at for message in recent if message.role == Role.USER), None)
    return max(filter(None, [stored, _last_turn_at(shard, at)]), default=None)


def _last_turn_at(shard: Shard, at: datetime) -> datetime | None:
    turn = latest_turn(shard)
    return turn.at if turn and not is_misdated(turn.at, at) else None


def sent_today(scene: Scene) -> int:
    return sum(scene.days_since(at) == 0 for at in scene.shard.state(Pace).sent)


def hold(scene: Scene) -> Hold | None:
    """Why no check-in may go out now."""
    pace, at = scene.shard.state(Pace), scene.at
    if lasting := _standing_hold(scene):
        return lasting
    if pace.unanswered >= _MOST_IGNORED:
        return Hold("The last two went unanswered; none goes out until they write.", None)
    timed = [*_disturbances(scene), *_budget(scene)]
    return next((Hold(reason, until) for reason, until in timed if at < until), None)


def may_deliver(scene: Scene) -> bool:
    """Whether one that was held for collection may still be handed over."""
    return not _standing_hold(scene) and not any(scene.at < until for _, until in _disturbances(scene))


def sent_fact_stands(scene: Scene, sent: Sent) -> bool:
    """False once the fact that it rests on has been hidden or removed."""
    fact = scene.shard.table(StoredFact).get(sent.fact_id)
    return sent.fact_id is None or (fact is not None and not fact.private)


def note_sent(shard: Shard, at: datetime) -> None:
    pace = shard.state(Pace)
    shard.update(
        pace,
        sent=(*pace.sent, at)[-MOST_A_DAY:],
        welcomed=(*pace.welcomed, False)[-_KEPT_RESPONSES:],
        unanswered=pace.unanswered + 1,
    )


def note_heard(scene: Scene, *, rebuffed: bool, busy: Busy | None) -> None:
    """They have written. Also books the next look at them."""
    shard, at = scene.shard, scene.at
    pace = shard.state(Pace)
    if pace.unanswered:
        is_welcome = not rebuffed and at - pace.sent[-1] < ANSWER_WINDOW
        pace = shard.update(pace, unanswered=0, welcomed=(*pace.welcomed[:-1], is_welcome))
    if rebuffed:
        pace = shard.update(pace, rebuffed_at=at)
    if busy:
        shard.update(pace, busy=(*(old for old in pace.busy if old.end > at), busy)[-_KEPT_BUSY_TIMES:])
    shard.due = next_look(shard, scene.settings, at + CONVERSATION_GAP if is_wanted(shard, scene.settings) else None)


def open_checkin(shard: Shard, at: datetime) -> StoredMessage | None:
    """The check-in that a message at this time may be answering. One that was never collected cannot be."""
    if not len(shard.table(Sent)):
        return None
    last = shard.view(Timeline).latest(at)
    sent = shard.table(Sent).get(last.id) if last else None
    return last if sent and sent.delivered and at - sent.at < ANSWER_WINDOW else None


def _standing_hold(scene: Scene) -> Hold | None:
    shard, controls = scene.shard, scene.shard.state(Controls)
    if not is_wanted(shard, scene.settings):
        return Hold("Check-ins are off.", None)
    # Someone who asked for them is looked at daily, since the obstacle may be lifted without a message.
    retry = scene.at + _DAY if controls.checkins else None
    if zone_name(shard, scene.settings) is None:
        return Hold("Their time zone is not known.", retry)
    if not is_learning(shard, scene.settings):
        return Hold("Learning is off.", retry)
    if not controls.checkins and latest_turn(shard) is None:
        return Hold("They have never written.", None)
    return None


def _disturbances(scene: Scene) -> Iterator[tuple[str, datetime]]:
    pace, now = scene.shard.state(Pace), scene.now
    start, end, clock = pace.quiet_from, pace.quiet_until, now.time()
    if start <= clock < end if start <= end else clock >= start or clock < end:
        day = now.date() + (_DAY if clock >= end else timedelta())
        # When the clocks go back, the hour's first occurrence may be over already.
        yield "It is their quiet hours.", datetime.combine(day, end.replace(fold=1), scene.zone)
    if crisis_at := scene.shard.state(Controls).crisis_at:
        yield "They were in crisis within the last 72 hours.", crisis_at + CRISIS_CALM
    if pace.rebuffed_at:
        yield "They asked to be left alone.", pace.rebuffed_at + AFTER_A_REBUFF
    yield from (("They said that they would be busy.", busy.end) for busy in pace.busy if busy.start <= scene.at)


def _budget(scene: Scene) -> Iterator[tuple[str, datetime]]:
    shard, pace = scene.shard, scene.shard.state(Pace)
    latest = shard.view(Timeline).latest_so_far(scene.at)
    if active := list(filter(None, [latest.at if latest else None, _last_turn_at(shard, scene.at)])):
        yield "A conversation is under way.", max(active) + CONVERSATION_GAP
    if sent_today(scene) >= pace.allowance:
        yield "Today's allowance is used.", datetime.combine(scene.now.date() + _DAY, time(), scene.zone)
    if len(pace.sent) >= pace.daily_limit:
        yield "The limit for 24 hours is reached.", pace.sent[-pace.daily_limit] + _DAY
    if pace.passed_until:
        yield "The model chose not to write.", pace.passed_until
    if pace.sent:
        # One that went unanswered is not followed by another on its heels.
        yield "The last one was too recent.", pace.sent[-1] + (ANSWER_WINDOW if pace.unanswered else _BETWEEN)
