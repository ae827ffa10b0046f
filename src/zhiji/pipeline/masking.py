"""Masks the secrets of a conversation, where an answer or an echo has no keyword near it."""

import threading
from collections import OrderedDict

from zhiji.memory.episodes import Episode
from zhiji.records import Message, Role
from zhiji.resources import Resources
from zhiji.understand.secrets import MASK, asks_for_secret, find_secrets, is_bare_secret, mask_lookalikes, masked
from zhiji.understand.text import Span

_REMEMBERED_PEOPLE = 1000
_REMEMBERED_SECRETS = 20


class Masker:
    """The latest secrets are kept in memory only, each with a hash of the masked text that it came from."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._heard: OrderedDict[str, tuple[tuple[str, int], ...]] = OrderedDict()
        self._lock = threading.Lock()

    def mask(self, user_id: str, role: str, text: str, previous: Episode | Message | None) -> str:
        """`previous` is the message before this one, as it is stored. Another process may have stored it."""
        answered = previous.text if previous and previous.role != role else ""
        if role == Role.ASSISTANT:
            text = self._without_echoes(user_id, text, answered)
        is_asked_for = role == Role.USER and is_bare_secret(text) and asks_for_secret(self._resources, answered)
        spans = [Span(0, len(text))] if is_asked_for else find_secrets(self._resources, text)
        if not spans:
            return text
        safe = masked(text, spans)
        self._keep(user_id, [(text[start:end], hash(safe)) for start, end in spans])
        return safe

    def forget(self, user_id: str) -> None:
        self._heard.pop(user_id, None)

    def _without_echoes(self, user_id: str, reply: str, answered: str) -> str:
        heard = self._heard.get(user_id, ())
        for secret, _ in heard:
            reply = reply.replace(secret, MASK)
        is_unheard = MASK in answered and all(source != hash(answered) for _, source in heard)
        return mask_lookalikes(reply) if is_unheard else reply

    def _keep(self, user_id: str, secrets: list[tuple[str, int]]) -> None:
        with self._lock:
            self._heard[user_id] = (*self._heard.pop(user_id, ()), *secrets)[-_REMEMBERED_SECRETS:]
            if len(self._heard) > _REMEMBERED_PEOPLE:
                self._heard.popitem(last=False)
