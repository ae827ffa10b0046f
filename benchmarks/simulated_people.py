"""Scripted people, and the scripted assistant between them and Zhiji. Neither knows anything of Zhiji's insides."""

import re
import tomllib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

from zhiji import Brief, User

SCRIPT = tomllib.loads((Path(__file__).with_name("sentences") / "people.toml").read_text(encoding="utf-8"))
ZONES = [
    "Asia/Shanghai",
    "America/New_York",
    "Europe/London",
    "Asia/Kolkata",
    "America/Los_Angeles",
    "Australia/Perth",
]
NAMES = {"en": ["Jo", "Maya", "Tom", "Ines"], "zh": ["小林", "阿敏", "老周", "乐乐"]}
ACKNOWLEDGEMENT = {"en": "I see.", "zh": "好的。"}
STEPS = ["name", "children", "health", "contacts", "birthday"]
BUSY = timedelta(hours=5)
# The share of a brief's openings that the assistant takes up.
ASKS = 0.75
_QUOTED = re.compile('["“](.+)["”]')
_MOST_EXCHANGES = 3


class Temper(NamedTuple):
    talks: float  # the chance of starting a conversation on a day
    answers: float  # the chance of answering a check-in
    raises: float  # the chance of bringing up an interest in a conversation
    cooperative: bool


TEMPERS = {
    "chatty": Temper(0.9, 0.9, 0.6, True),
    "terse": Temper(0.6, 0.7, 0.4, True),
    "stressed": Temper(0.6, 0.6, 0.3, False),
    "ignoring": Temper(0.15, 0.0, 0.2, False),
    "opted out": Temper(0.6, 0.5, 0.4, False),
}


class Line(NamedTuple):
    """`kind` is what the speaker meant by it, and `about` is the step that it asks or answers."""

    at: datetime
    speaker: str  # "person", "reply" or "check-in"
    text: str
    kind: str = ""
    about: str | None = None


@dataclass
class Person:
    id: str
    name: str
    temper: str
    language: str
    zone: ZoneInfo
    interests: list[str]
    private: set[str]  # the steps that they decline
    half: int  # which half of the wording they use
    random: Random
    log: list[Line] = field(default_factory=list)

    @classmethod
    def numbered(cls, number: int, seed: int, half: int) -> "Person":
        random, temper = Random(f"{seed} {number}"), list(TEMPERS)[number % len(TEMPERS)]
        language = ("en", "zh")[number % 2]
        interests = random.sample(list(SCRIPT[language]["interests"]), 3)
        private = set() if TEMPERS[temper].cooperative else set(random.sample(STEPS, 2))
        name, zone = random.choice(NAMES[language]), ZoneInfo(random.choice(ZONES))
        return cls(f"p{number}", name, temper, language, zone, interests, private, half, random)

    def recognises(self, text: str) -> str | None:
        """Which of their interests a text is about."""
        words = SCRIPT[self.language]["interests"]
        return next((interest for interest in self.interests if re.search(words[interest], text.lower())), None)

    def converse(self, user: User, at: datetime, day: int) -> None:
        chance, kinds = self.random.random, []
        if not self.log:
            user.checkins.enable(self.zone.key, at=at)
        if chance() < 0.6:
            kinds.append("hello")
        if self.temper == "stressed" and chance() < 0.5:
            kinds.append("stress")
        elif chance() < 0.4:
            kinds += ["task", "thanks"]
            if chance() < 0.4:
                user.tool_called("add_expense", {"item": "groceries", "amount": 42}, at=at)
        else:
            kinds.append(self.random.choices(["idle", "company", "day", "event", "cake"], [4, 2, 2, 1, 2])[0])
        if chance() < TEMPERS[self.temper].raises:
            kinds.append("raises")
        if self.temper == "opted out" and day >= 5 and all(line.kind != "opt_out" for line in self.log):
            kinds.append("opt_out")
        elif chance() < 0.08:
            kinds.append("busy")
        for kind in kinds:
            at = self._exchange(user, at, kind, None, self.random.choice(self.interests))

    def receive(self, user: User, at: datetime, text: str, topic: str) -> None:
        self.log.append(Line(at, "check-in", text, topic, self._asked_in(text)))
        if self.random.random() >= TEMPERS[self.temper].answers:
            return
        at += timedelta(minutes=self.random.randint(2, 15))
        if self.temper == "stressed" and self.random.random() < 0.3:
            self._exchange(user, at, "rebuff", None, "")
        else:
            self._exchange(user, at, *self._answer(text, is_topic=topic == "discovery"))

    def _exchange(self, user: User, at: datetime, kind: str, about: str | None, interest: str) -> datetime:
        """They say something, and go on for as long as the assistant asks."""
        for left in reversed(range(_MOST_EXCHANGES)):
            wording = self.random.choice(SCRIPT[self.language]["says"][kind][self.half :: 2])
            text = wording.format(it=interest, name=self.name)
            brief = user.turn(text, at=at)
            question = self._opening(brief) if left else None
            reply = question or ACKNOWLEDGEMENT[self.language]
            user.replied(reply, at=at + timedelta(seconds=5))
            self.log += [Line(at, "person", text, kind, about), Line(at, "reply", reply, "", self._asked_in(reply))]
            at += timedelta(seconds=40)
            if not question:
                break
            kind, about, interest = self._answer(question, is_topic=True)
        return at

    def _opening(self, brief: Brief) -> str | None:
        offered = [_QUOTED.search(part.text) for part in brief.parts if part.section == "opening"]
        return offered[0][1] if offered and offered[0] and self.random.random() < ASKS else None

    def _asked_in(self, text: str) -> str | None:
        asks = SCRIPT[self.language]["asks"]
        return next((about for about, words in asks.items() if re.search(words, text.lower())), None)

    def _answer(self, question: str, *, is_topic: bool) -> tuple[str, str | None, str]:
        """The kind of thing that they say, the step that it answers, and the interest that it names."""
        about, is_plain = self._asked_in(question), self.random.random() < 0.5
        if about in self.private:
            return "decline", about, ""
        if about == "pastimes":
            return "raises", None, min(self.interests, key=lambda one: sum(one in line.text for line in self.log))
        if about:
            kinds = {
                "children": "childless" if is_plain else "children",
                "health": "healthy" if is_plain else "ailment",
                "event": "went_well",
            }
            return kinds.get(about, about), about, ""
        if not is_topic:
            return "fine", None, ""
        if interest := self.recognises(question):
            return "eager_short" if self.temper == "terse" else "eager", None, interest
        return self.random.choice(["mild", "brush_off"]), None, ""
