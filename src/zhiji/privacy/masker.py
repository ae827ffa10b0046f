"""Masks the secrets of a conversation, where an answer or an echo has no keyword near it."""

import threading
import time
from collections import OrderedDict
from typing import NamedTuple

from zhiji.resources import Resources
from zhiji.storage.forks import in_forked_child
from zhiji.storage.records import StoredMessage
from zhiji.text.secrets import MASK, find_answer, find_secrets, mask_echoes, mask_lookalikes, masked
from zhiji.types import Message, Role

_REMEMBERED_PEOPLE = 1000
_REMEMBERED_SECRETS = 20
_REMEMBERED_SECONDS = 15 * 60


class _Heard(NamedTuple):
    secret: str
    source: int  # a hash of the masked text that it came from
    until: float


class Masker:
    """The latest secrets are kept in memory only, and only for the replies that follow soon."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._start_empty()
        in_forked_child(self, Masker._start_empty)

    def mask(self, user_id: str, role: str, text: str, previous: StoredMessage | Message | None) -> str:
        """`previous` is the message before this one, as it is stored. Another process may have stored it."""
        answered = previous.text if previous and previous.role != role else ""
        if role == Role.ASSISTANT:
            text = self._without_echoes(user_id, text, answered)
        answer = find_answer(self._resources, answered, text) if role == Role.USER else None
        spans = [answer] if answer else find_secrets(self._resources, text)
        if not spans:
            return text
        safe, until = masked(text, spans), time.monotonic() + _REMEMBERED_SECONDS
        self._keep(user_id, [_Heard(text[start:end], hash(safe), until) for start, end in spans])
        return safe

    def forget(self, user_id: str) -> None:
        with self._lock:
            self._heard.pop(user_id, None)

    def _start_empty(self) -> None:
        self._heard: OrderedDict[str, list[_Heard]] = OrderedDict()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def _without_echoes(self, user_id: str, reply: str, answered: str) -> str:
        heard = self._heard.get(user_id, [])
        reply = mask_echoes(reply, [one.secret for one in heard])
        is_unheard = MASK in answered and all(one.source != hash(answered) for one in heard)
        return mask_lookalikes(reply) if is_unheard else reply

    def _keep(self, user_id: str, secrets: list[_Heard]) -> None:
        with self._lock:
            self._heard[user_id] = [*self._heard.pop(user_id, []), *secrets][-_REMEMBERED_SECRETS:]
            if len(self._heard) > _REMEMBERED_PEOPLE:
                self._heard.popitem(last=False)
            if self._timer is None:
                self._set_timer()

    def _set_timer(self) -> None:
        """A timer, because a process that hears nothing more must let go of them too."""
        self._timer = None
        if self._heard:
            soonest = min(heard[0].until for heard in self._heard.values())
            self._timer = threading.Timer(soonest - time.monotonic(), self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            now = time.monotonic()
            left = ((user_id, [one for one in heard if one.until > now]) for user_id, heard in self._heard.items())
            self._heard = OrderedDict((user_id, heard) for user_id, heard in left if heard)
            self._set_timer()
