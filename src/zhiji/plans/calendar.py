"""Plans as an iCalendar file."""

from collections.abc import Iterable
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from zhiji.types import USER, Plan, PlanKind, PlanState

_TODO_STATUSES = {PlanState.CALLED_OFF: "CANCELLED", PlanState.DONE: "COMPLETED"}


def calendar_of(plans: Iterable[Plan]) -> str:
    """Goals are to-dos. An event or a reminder with no date has no place in a calendar."""
    import icalendar

    calendar = icalendar.Calendar()
    calendar.add("prodid", "-//Zhiji//Plans//EN")
    calendar.add("version", "2.0")
    for plan in plans:
        if plan.kind == PlanKind.GOAL:
            entry: icalendar.Component = icalendar.Todo()
            entry.add("status", _TODO_STATUSES.get(plan.state, "NEEDS-ACTION"))
        elif plan.on:
            entry = icalendar.Event()
            entry.add("status", "CANCELLED" if plan.state == PlanState.CALLED_OFF else "CONFIRMED")
        else:
            continue
        entry.add("uid", f"{plan.id}@zhiji")
        entry.add("dtstamp", plan.said_at.astimezone(UTC))
        entry.add("summary", plan.text if plan.subject == USER else f"{plan.subject}: {plan.text}")
        # The format can name a zone, but not a bare offset, so that becomes the clock of wherever the calendar is.
        starts = plan.starts and (
            plan.starts if isinstance(plan.starts.tzinfo, ZoneInfo) else plan.starts.replace(tzinfo=None)
        )
        if when := starts or plan.on:
            entry.add("due" if plan.kind == PlanKind.GOAL else "dtstart", when)
        if plan.repeats:
            entry.add("rrule", icalendar.vRecur.from_ical(plan.repeats))
        if plan.kind == PlanKind.REMINDER and plan.state in (PlanState.UPCOMING, PlanState.MOVED):
            alarm = icalendar.Alarm()
            for name, value in (("action", "DISPLAY"), ("description", plan.text), ("trigger", timedelta())):
                alarm.add(name, value)
            entry.add_component(alarm)
        calendar.add_component(entry)
    calendar.add_missing_timezones()
    return str(calendar.to_ical().decode())
