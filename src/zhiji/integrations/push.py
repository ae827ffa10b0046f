"""Sends the check-ins that are due, through the operator's webhooks and push services."""

import logging
from datetime import datetime
from importlib.util import find_spec
from typing import TYPE_CHECKING

from zhiji.errors import InvalidInputError, ZhijiError
from zhiji.plans.reminders import EVERYONE_ELSE
from zhiji.types import CheckIn

if TYPE_CHECKING:
    import apprise

    from zhiji import User, Zhiji

log = logging.getLogger("zhiji")


class Courier:
    """Bad webhooks are refused when it is made, not when somebody's check-in is lost to them."""

    def __init__(self, z: "Zhiji") -> None:
        self._z = z
        self._services = {user_id: _service(user_id, url) for user_id, url in z.settings.webhooks.items()}

    def send(self, user_id: str, at: datetime | None = None) -> list[CheckIn]:
        """From each of their spaces. It is recorded first, so a failed push is not repeated."""
        own = self._services.get(user_id)
        title = "Zhiji" if own else f"Zhiji: {user_id}"
        service = own or self._services.get(EVERYONE_ELSE)
        sent = (_send(user, service, title, at) for user in self._z.user(user_id).everywhere())
        return list(filter(None, sent))


def _send(user: "User", service: "apprise.Apprise | None", title: str, at: datetime | None) -> CheckIn | None:
    """Without a webhook it waits for the page or a poll. So does a speaker's, as the webhook is not the group's."""
    if service is None or user.is_speaker:
        return user.checkins.queue(at=at)
    checkin = user.nudge(at=at)
    if checkin and not service.notify(body=checkin.text, title=title, body_format="text"):
        log.warning("A webhook did not accept a check-in. It stays in the person's history.")
    return checkin


def _service(user_id: str, url: str) -> "apprise.Apprise":
    if find_spec("apprise") is None:
        raise ZhijiError("Webhooks are an extra: in Zhiji's clone, run pip install '.[push]'")
    import apprise

    # Its log quotes URLs, with their tokens, and what it sends.
    logging.getLogger("apprise").setLevel(logging.CRITICAL)
    service = apprise.Apprise()
    if not service.add(url):
        raise InvalidInputError(
            f"The webhook for {user_id!r} is not an apprise URL. For JSON over HTTPS, write jsons://host/path."
        )
    return service
