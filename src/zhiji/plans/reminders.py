"""When reminders fall due, and handing each over once."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

from zhiji.settings import Settings
from zhiji.storage.fact_index import zone_name
from zhiji.storage.records import Controls, Reminder
from zhiji.storage.shard import Shard
from zhiji.text.dates import Clock, When, first_moment, next_moment
from zhiji.text.zones import parse_zone
from zhiji.types import Plan, PlanKind, PlanState

MOST_WAITING = 200
EVERYONE_ELSE = "*"  # in the `webhooks` setting
_POLLS_NOTED_EVERY = timedelta(minutes=30)


def due_of(shard: Shard, settings: Settings, reminder: Reminder) -> datetime | None:
    """By their own clock. Nine stays nine when their time zone is learnt, or changes."""
    name, due = zone_name(shard, settings), reminder.due
    if due is None or reminder.wall is None:
        return due.astimezone(parse_zone(name)) if due and name else due
    # With no zone known, it is the offset that the request was made in.
    zone = parse_zone(name) if name else timezone(datetime.combine(*reminder.wall, UTC) - due)
    return datetime.combine(*reminder.wall, zone)


def waiting(shard: Shard, settings: Settings) -> list[tuple[datetime, Reminder]]:
    """Soonest first."""
    timed = ((due_of(shard, settings, one), one) for one in shard.table(Reminder) if one.is_waiting)
    return sorted(((due, one) for due, one in timed if due), key=lambda pair: pair[0])


def fallen_due(shard: Shard, settings: Settings, at: datetime) -> list[tuple[datetime, Reminder]]:
    return [(due, reminder) for due, reminder in waiting(shard, settings) if due <= at]


def timed(shard: Shard, reminder: Reminder, when: When, now: datetime) -> Reminder | None:
    """Stores it for that time, by the clock of `now`. None where the words name no time that is still to come."""
    due = first_moment(when, now)
    if due is None:
        return None
    shard.due = due.timestamp() if shard.due is None else min(shard.due, due.timestamp())
    wall = None if when.delay else (due.date(), due.time())
    return shard.update(reminder, due=due, wall=wall, repeats=when.repeat)


def moved(shard: Shard, settings: Settings, reminder: Reminder, when: When, now: datetime) -> Reminder | None:
    """What the words leave out stays as it was: "make it ten" keeps the day, and "on Friday" the hour."""
    old = due_of(shard, settings, reminder)
    if old and not when.delay and when:
        clock = when.clock or Clock((old.time(),), is_exact=True)
        if clock.is_exact and not clock.is_next_day:  # "Make it ten", of one at nine in the evening
            nearest = sorted(clock.times, key=lambda one: abs(one.hour - old.hour))
            clock = replace(clock, times=tuple(nearest))
        day = when.day or (None if when.repeat else max(old.date(), now.date()))
        rule = reminder.repeats
        if rule and when.day:  # The new day takes the place of the weekdays or the date that the rule named.
            rule = rule.partition(";BY")[0]
        when = replace(when, day=day, clock=clock, repeat=when.repeat or rule)
    changed = timed(shard, reminder, when, now)
    state = PlanState.MOVED if old else PlanState.UPCOMING
    return changed and shard.update(changed, state=state, moved_from=old and old.date())


def hand_over(shard: Shard, settings: Settings, at: datetime, message_id: str | None = None) -> list[Reminder]:
    """Those that are due. Of one that repeats, all the times that were missed count as one."""
    handed = []
    for due, reminder in fallen_due(shard, settings, at):
        if reminder.repeats and reminder.wall:
            following = next_moment(reminder.repeats, due, at)
            wall = following.date(), following.time()
            reminder = shard.update(reminder, due=following, wall=wall, state=PlanState.UPCOMING, moved_from=None)
        else:
            reminder = shard.update(reminder, state=PlanState.DONE)
        handed.append(shard.update(reminder, raised_in=message_id))
    return handed


def next_look(shard: Shard, settings: Settings, look: datetime | None, after: datetime | None = None) -> float | None:
    """For `Shard.due`: `look`, or the first reminder if that is sooner. With `after`, overdue ones do not count."""
    dues = (due for due, _ in waiting(shard, settings) if after is None or due > after)
    return min((one.timestamp() for one in (look, next(dues, None)) if one), default=None)


def note_polled(shard: Shard, at: datetime) -> None:
    shard.update(shard.state(Controls), polled_at=at)


def is_poll_worth_noting(shard: Shard, at: datetime) -> bool:
    """Polling must neither write every time nor make a person of whom nothing is stored."""
    last = shard.state(Controls).polled_at
    return bool(len(shard.table(Controls))) and (last is None or abs(at - last) >= _POLLS_NOTED_EVERY)


def can_deliver(shard: Shard, settings: Settings, user_id: str, at: datetime) -> bool:
    """Whether a webhook is set, or a host has been asking for this person's check-ins."""
    last = shard.state(Controls).polled_at
    is_polled = last is not None and abs(at - last) < 3 * _POLLS_NOTED_EVERY
    is_pushed = user_id in settings.webhooks or EVERYONE_ELSE in settings.webhooks
    return is_polled or (is_pushed and not shard.room.speaker)


def public_reminder(shard: Shard, settings: Settings, reminder: Reminder) -> Plan:
    due = due_of(shard, settings, reminder)
    return Plan(
        id=reminder.id,
        kind=PlanKind.REMINDER,
        text=reminder.text,
        state=reminder.state,
        said_at=reminder.said_at,
        on=due and due.date(),
        starts=due,
        repeats=reminder.repeats,
        moved_from=reminder.moved_from,
    )
