"""Tells what the person said from what their chat client sends on its own, by the rules in data/clients."""

import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import msgspec

from zhiji.brief.placing import is_spoken, type_of
from zhiji.models.chat import ChatMessage
from zhiji.resources import Resources
from zhiji.server.proxy.blocks import without_blocks
from zhiji.server.proxy.request import SYSTEM_ROLES, parts_of, text_of, texts_of
from zhiji.text.patterns import compiled

Verdict = Literal["background", "role-play", "wrapped"]
_compiled = partial(compiled, flags=re.DOTALL, origin="clients/")

# A further text part up to this long may be a second message that the client merged into the first.
_TYPED_CHARACTERS = 500


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    verdict: Verdict
    system: str | None = None
    user: str | None = None
    final: str | None = None
    keep: str | None = None


class _Client(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[_Rule] = []
    cuts: list[str] = []


@dataclass(frozen=True, slots=True)
class Speech:
    """`words` are the person's own, spoken as themselves, in the message at `index`.

    `doubtful` teaches nothing, but someone in danger may be speaking in it.
    """

    index: int
    words: str = ""
    doubtful: str = ""
    verdict: Verdict | None = None


@cache
def client_rules(resources: Resources) -> _Client:
    """Of all clients. Background rules come first: a title request quotes whatever the chat held."""
    clients = resources.load_all("clients", _Client).values()
    rules, cuts = [rule for one in clients for rule in one.rules], [cut for one in clients for cut in one.cuts]
    for pattern in filter(
        None, [*cuts, *(p for rule in rules for p in (rule.system, rule.user, rule.final, rule.keep))]
    ):
        _compiled(pattern)
    return _Client(sorted(rules, key=lambda rule: rule.verdict != "background"), cuts)


def recognise(resources: Resources, messages: list[ChatMessage], last: int, *, as_themselves: bool) -> Speech:
    """`last` is the last user message's place. `as_themselves` says that the chat is not role-play.

    Some clients add user messages of their own after the person's, so one without words gives way to one before it.
    """
    known = client_rules(resources)
    systems = [text_of(message).lstrip() for message in messages if message.get("role") in SYSTEM_ROLES]
    final = [] if messages[-1].get("role") in ("assistant", "tool") else [text_of(messages[-1]).lstrip()]
    rules = [
        rule
        for rule in known.rules
        if _fits(rule.system, systems)
        and _fits(rule.final, final)
        and not (as_themselves and rule.verdict == "role-play")
    ]
    wordless = []
    for index in reversed(range(last + 1)):
        if is_spoken(messages[index]):
            speech = _speech(index, messages[index], rules, known.cuts)
            if speech.words or speech.verdict:
                return speech
            wordless.append(speech)
        elif _is_answer(messages[index], messages[index + 1]):
            break
    return wordless[-1]


def _speech(index: int, message: ChatMessage, rules: list[_Rule], cuts: list[str]) -> Speech:
    parts = [part.lstrip() for part in texts_of(message)]
    text = "\n".join(parts)
    # A client may put its usual notes in front of its own prompts too.
    forms = [text, *(_own(part, cuts) for part in parts[:1])]
    rule = next((rule for rule in rules if _fits(rule.user, forms)), None)
    if rule and rule.verdict == "background":
        return Speech(index, verdict="background")
    kept = _kept(rule, parts) if rule else parts
    words, *further = [own for part in kept if (own := _own(part, cuts))] or [""]
    if rule and rule.verdict == "role-play":
        return Speech(index, words, text, rule.verdict)
    doubtful = "\n".join(part for part in further if len(part) <= _TYPED_CHARACTERS) if words else text
    return Speech(index, words, doubtful, rule.verdict if rule else None)


def _kept(rule: _Rule, parts: list[str]) -> list[str]:
    """A wrapping may take up only one of the parts, and leave the person's words in the next."""
    matches = [_compiled(rule.keep).match(part) if rule.keep else None for part in parts]
    keeps_others = rule.verdict == "wrapped" and any(matches)
    found = zip(matches, parts, strict=True)
    return [match[match.lastindex or 0] if match else part for match, part in found if match or keeps_others]


def _own(part: str, cuts: list[str]) -> str:
    part = without_blocks(part).strip()
    for cut in cuts:
        part = _compiled(cut).sub("", part).strip()
    return part


def _is_answer(message: ChatMessage, following: ChatMessage) -> bool:
    """Whether the assistant ended its turn here, and did not call a tool."""
    calls = message.get("tool_calls") or any(type_of(part) == "tool_use" for part in parts_of(message))
    return message.get("role") == "assistant" and not calls and "call_id" not in following


def _fits(pattern: str | None, texts: list[str]) -> bool:
    return pattern is None or any(map(_compiled(pattern).match, texts))
