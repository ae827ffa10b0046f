"""Tells what the person said from what their chat client sends on its own, by the rules in data/clients."""

import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import msgspec

from zhiji.models.chat import ChatMessage
from zhiji.resources import Resources
from zhiji.server.proxy.request import SYSTEM_ROLES, text_of
from zhiji.text.patterns import compiled

Verdict = Literal["background", "role-play", "wrapped"]
_compiled = partial(compiled, flags=re.DOTALL, origin="clients/")


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    verdict: Verdict
    system: str | None = None
    user: str | None = None
    final: str | None = None
    keep: str | None = None


class _Client(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[_Rule]


@dataclass(frozen=True, slots=True)
class Speech:
    """`words` are the person's own, spoken as themselves."""

    words: str
    verdict: Verdict | None = None


@cache
def client_rules(resources: Resources) -> list[_Rule]:
    """Background rules come first: a title request quotes whatever the chat held."""
    rules = [rule for client in resources.load_all("clients", _Client).values() for rule in client.rules]
    for rule in rules:
        for pattern in filter(None, (rule.system, rule.user, rule.final, rule.keep)):
            _compiled(pattern)
    return sorted(rules, key=lambda rule: rule.verdict != "background")


def recognise(resources: Resources, messages: list[ChatMessage], last: int, *, as_themselves: bool) -> Speech:
    """`last` is the last user message's place. `as_themselves` says that the chat is not role-play."""
    text = text_of(messages[last]).lstrip()
    systems = [text_of(message).lstrip() for message in messages if message.get("role") in SYSTEM_ROLES]
    final = [] if messages[-1].get("role") in ("assistant", "tool") else [text_of(messages[-1]).lstrip()]
    for rule in client_rules(resources):
        applies = _fits(rule.user, [text]) and _fits(rule.system, systems) and _fits(rule.final, final)
        if applies and not (as_themselves and rule.verdict == "role-play"):
            kept = _compiled(rule.keep).match(text) if rule.keep else None
            return Speech(kept[kept.lastindex or 0] if kept else "", rule.verdict)
    return Speech(text)


def _fits(pattern: str | None, texts: list[str]) -> bool:
    return pattern is None or any(map(_compiled(pattern).match, texts))
