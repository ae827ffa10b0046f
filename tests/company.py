"""Short ways to see what a person is offered and sent."""

import re
from datetime import UTC, datetime, timedelta

MONDAY = datetime(2026, 5, 4, tzinfo=UTC)


def on(day, hour=0.0):
    """Days and hours after midnight on a Monday, in UTC."""
    return MONDAY + timedelta(days=day, hours=hour)


def early_afternoon():
    """A time zone in which it is now between 13:00 and 14:00."""
    return f"UTC{(13 - datetime.now(UTC).hour + 11) % 24 - 11:+}"


def opening(brief):
    """The sentence that a brief offers, if it offers one."""
    texts = [part.text for part in brief.parts if part.section == "opening"]
    return re.search('["“](.+)["”]', texts[0])[1] if texts else None


def exchange(user, text, at, reply=None):
    """The assistant asks what it was offered, unless `reply` says otherwise. Returns what it was offered."""
    offered = opening(user.turn(text, at=at))
    user.replied(reply or offered or "OK.", at=at + timedelta(seconds=1))
    return offered


def nudges(user, start, hours, answer="fine, thanks"):
    """Polls each hour and answers each check-in, unless `answer` is None."""
    sent = []
    for at in (start + timedelta(hours=hour) for hour in range(hours)):
        if checkin := user.nudge(at=at):
            sent.append(checkin)
            if answer:
                user.turn(answer, at=at + timedelta(minutes=5))
    return sent
