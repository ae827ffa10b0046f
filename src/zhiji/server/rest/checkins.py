"""Check-ins: their settings, and polling for them."""

from datetime import time

from pydantic import Field

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Timed, api_router
from zhiji.types import CheckIn, CheckInStatus, TopicScore

router = api_router("check-ins", "/checkins")


class Enabling(Timed):
    timezone: str | None = Field(default=None, description="Needed unless theirs is known or the operator has set one.")


class Limits(Timed):
    """Null leaves a setting as it is."""

    quiet_from: time | None = None
    quiet_until: time | None = None
    daily_limit: int | None = Field(None, strict=True)
    timezone: str | None = None
    enabled: bool | None = None


@router.get("")
def get_checkin_status(me: Me) -> CheckInStatus:
    """The person's settings, and why none can go out now."""
    return me.checkins.status()


@router.patch("")
def configure_checkins(me: Me, body: Limits) -> CheckInStatus:
    """Sets quiet hours, by the person's own clock, and the other settings: all of them, or none."""
    return me.checkins.configure(**dict(body))


@router.post("/enable")
def enable_checkins(me: Me, body: Enabling | None = None) -> CheckInStatus:
    """Lets the assistant write first."""
    return me.checkins.enable(**dict(body or Enabling()))


@router.post("/disable")
def disable_checkins(me: Me) -> CheckInStatus:
    """Stops check-ins, one that is waiting included."""
    return me.checkins.disable()


@router.post("/poll")
def poll_checkins(me: Me, body: Timed | None = None) -> list[CheckIn]:
    """What is waiting or due now. Each is handed over once, to whoever asks first."""
    return me.checkins.collect(at=body.at if body else None)


@router.post("/ask")
def ask_me_something(me: Me, body: Timed | None = None) -> CheckIn | None:
    """A check-in on request, outside the limits. Null after a crisis, or while learning is off."""
    return me.checkins.ask(at=body.at if body else None)


@router.get("/scores")
def explain_checkins(me: Me, paging: Paging) -> Page[TopicScore]:
    """Every topic's score and its parts, the winner first."""
    return paging.of(me.checkins.explain())


@router.get("/history")
def list_checkins(me: Me, paging: Paging) -> Page[CheckIn]:
    """Newest first."""
    return paging.of(me.checkins.history())
