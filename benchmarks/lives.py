"""Plays a life, which is weeks of one person's labelled messages, and judges the facts that were learnt."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from zhiji import Brief, Fact, User
from zhiji.text.spelling import estimate_tokens

# A fact under one of these must be labelled with it. Any other attribute fits any truth.
TYPED = {"name", "nickname", "birthday", "age", "gender", "home", "hometown", "job", "employer", "marital_status"}
TYPED |= {"allergy", "health_concerns", "medication", "diet", "pets", "vehicle"}
_UNLABELLED = {"timezone", "relationship", "has_children", "contact"}
_VALUE_TOKENS = 20

Mark = tuple[str, bool]  # a measure, and whether one case counts towards it


class Truth(msgspec.Struct, frozen=True):
    value: str  # a pattern
    who: str = "user"
    attributes: tuple[str, ...] = msgspec.field(default=(), name="as")
    minor: bool = False
    ends: str | None = None


class Turn(msgspec.Struct, frozen=True):
    at: str
    text: str
    reply: str
    mood: str | None = None
    risk: bool | str = False
    needs: tuple[str, ...] = ()  # patterns that a good brief holds
    never: tuple[str, ...] = ()
    teaches: tuple[Truth, ...] = ()


class Cast(msgspec.Struct, frozen=True):
    zone: str
    people: dict[str, str]  # a pattern for each
    events: tuple[dict[str, str], ...] = ()  # `about`, a pattern, is to be raised between `from` and `to`
    called_off: tuple[dict[str, str], ...] = ()  # and never after `from`
    reminders: tuple[dict[str, str], ...] = ()  # or `at` that time


class Life:
    def __init__(self, path: Path) -> None:
        first, _, rest = path.read_bytes().partition(b"\n")
        self.cast, self.turns = msgspec.json.decode(first, type=Cast), msgspec.json.Decoder(Turn).decode_lines(rest)
        self._truths = [truth for turn in self.turns for truth in turn.teaches if not truth.ends]

    def play(self, user: User) -> Iterator[tuple[Turn, Brief]]:
        for turn in self.turns:
            brief = user.turn(turn.text, at=self.time(turn.at))
            user.replied(turn.reply, at=self.time(turn.at) + timedelta(seconds=20))
            yield turn, brief

    def time(self, local: str) -> datetime:
        return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(self.cast.zone))

    def judge(self, facts: list[Fact]) -> Iterator[Mark]:
        """Only the value, the attribute and whose it is count: never the quote."""
        believed = [fact for fact in facts if not fact.needs_confirmation and fact.attribute not in _UNLABELLED]
        for fact in believed:
            is_right = any(self._tells(fact, truth) for truth in self._truths)
            yield "fact precision", is_right
            if fact.attribute in TYPED:
                yield "typed facts that are wrong", not is_right
        for truth in {(truth.who, truth.value): truth for truth in self._truths if not truth.minor}.values():
            candidates = (fact for fact in believed if fact.attribute in TYPED or not truth.attributes)
            yield "fact recall", any(self._tells(fact, truth) for fact in candidates)

    def _tells(self, fact: Fact, truth: Truth) -> bool:
        if (fact.person_id is None) != (truth.who == "user"):
            return False
        return (
            (fact.person_id is None or _holds(self.cast.people[truth.who], fact.subject))
            and (fact.attribute not in TYPED or fact.attribute in truth.attributes)
            and _holds(truth.value, fact.value)
            and estimate_tokens(fact.value) <= _VALUE_TOKENS
        )


def _holds(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))
