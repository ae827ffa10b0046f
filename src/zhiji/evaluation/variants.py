"""The assistants that a replay compares. Each lives in a scratch store, under a key that dies with it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.evaluation.results import WITHOUT_ZHIJI
from zhiji.storage.keyring import new_key_text
from zhiji.types import Brief, Message, Mood, Role

# Background learning would race the replay, and nothing may be fetched or sent on a replayed person's behalf.
_CONTAINED: dict[str, Any] = {"require_consent": False, "deepen": False, "checkins": False, "webhooks": {}, "feeds": []}


@contextmanager
def scratch(z: Zhiji, **changes: Any) -> Iterator[Zhiji]:
    """An empty store with the settings of `z`."""
    with tempfile.TemporaryDirectory(prefix="zhiji-eval-") as folder:
        settings = z.settings.model_dump() | _CONTAINED | {"store": folder, "key": new_key_text()} | changes
        with Zhiji(**settings) as opened:
            yield opened


def checked_variants(z: Zhiji, names: Sequence[str]) -> list[str]:
    """By default, the two versions that people are split between, or the one in use and no Zhiji."""
    names = list(names) or [WITHOUT_ZHIJI, *dict.fromkeys(z.settings.templates)][-2:]
    if len(names) < 2 or len(set(names)) < len(names):
        raise InvalidInputError(f"Name two or more different variants, such as {WITHOUT_ZHIJI},v1; not {names}.")
    z.templates.require([name for name in names if name != WITHOUT_ZHIJI])
    return names


class Briefed:
    """The model as `chat` runs it."""

    def __init__(self, z: Zhiji, user_id: str, system: str | None) -> None:
        self.user = z.user(user_id)
        self._z, self._system = z, system

    def answer(self, message: Message, recorded: Message | None) -> str:
        """Afterwards the recorded reply stands in the history, since that is what the next message responds to."""
        reply = self.user.chat(message.text, session=message.session, at=message.at, system=self._system)
        kept = self.user.history.messages(message.session, last=1)
        if recorded and kept and (kept[-1].role, kept[-1].at) == (Role.ASSISTANT, message.at):
            self.user.replied(recorded.text, at=recorded.at, to=self.user.history.brief(str(kept[-1].id)))
        return reply


class Bare(Briefed):
    """The same model and the same stretch of the conversation, with no brief."""

    def answer(self, message: Message, recorded: Message | None) -> str:
        blank = Brief("", Mood(), session=message.session)
        *history, _ = self.user.prompt(blank, message.text, at=message.at, system=self._system)
        reply = self._z.require_model().complete([*history, {"role": Role.USER, "content": message.text}])
        self.user.observe([message, recorded or Message(Role.ASSISTANT, reply, message.at, message.session)])
        return reply


@contextmanager
def open_variant(z: Zhiji, name: str, user_id: str, system: str | None) -> Iterator[Briefed]:
    model = z.require_model()
    templates = z.settings.templates if name == WITHOUT_ZHIJI else [name]
    with scratch(z, upstream=model.url, model=model.name, upstream_key=model.key, templates=templates) as own:
        yield (Bare if name == WITHOUT_ZHIJI else Briefed)(own, user_id, system)
