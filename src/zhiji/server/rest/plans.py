"""Events, goals and reminders."""

from fastapi import Response
from pydantic import Field

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Plan, PlanKind, PlanState

router = api_router("plans")

_WHEN = "A date, a time in ISO 8601, or words such as 'Friday 9am' or 'every day at 8'."
_CALENDAR = "text/calendar"


class NewPlan(Timed):
    text: str
    when: str | None = Field(None, description=_WHEN)
    kind: PlanKind = PlanKind.EVENT
    person_id: str | None = None


class PlanChange(Timed):
    """Null leaves a detail as it is."""

    text: str | None = None
    when: str | None = Field(None, description=_WHEN)
    state: PlanState | None = None


@router.get("/plans")
def list_plans(me: Me, paging: Paging, kind: PlanKind | None = None, state: PlanState | None = None) -> Page[Plan]:
    """By date, and then those with none."""
    return paging.of(me.plans.all(kind=kind, state=state))


@router.post("/plans")
def add_plan(me: Me, body: NewPlan) -> Plan:
    """A reminder needs a `when`, and is the only kind that repeats."""
    return me.plans.add(**dict(body))


@router.get("/plans.ics", response_class=Response, responses={200: {"content": {_CALENDAR: {}}}})
def get_calendar(me: Me) -> Response:
    """As an iCalendar file, without those that are private."""
    return Response(me.plans.calendar(), media_type=_CALENDAR)


@router.get("/plans/{id}")
def get_plan(me: Me, id: str) -> Plan:
    """It keeps its id through every change."""
    return me.plans.get(id)


@router.patch("/plans/{id}")
def edit_plan(me: Me, id: str, body: PlanChange) -> Plan:
    """Renames, moves, calls off or finishes it."""
    return me.plans.edit(id, **dict(body))


@router.delete("/plans/{id}")
def delete_plan(me: Me, id: str) -> Success:
    """Erases it with its history."""
    me.plans.delete(id)
    return Success()
