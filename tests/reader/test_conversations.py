"""Short conversations played through the public API, and what must hold when each is over."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import pytest

from zhiji import Zhiji

# A wrong end here would leak or lose something. Elsewhere the trained reader is allowed a few misses.
GUARDED = ("secrets", "tools", "the brief", "controls", "off the record", "denied only in part", "not the speaker")
GUARDED += ("only a nod",)
MORNING = datetime(2026, 5, 11, 9, tzinfo=UTC)


def conversations():
    for line in Path(__file__).with_name("conversations.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            steps, outcomes = line.split(" => ")
            yield kind, steps.split(" // "), outcomes.split("; ")


class Conversation:
    """Each public method is an outcome that conversations.txt may name."""

    def __init__(self, user, steps):
        self._user = user
        for number, step in enumerate(steps):
            self._take(step, MORNING + number * timedelta(seconds=40))
        own = [fact for fact in user.facts() if fact.subject == "user"]
        self._others = [f"{fact.subject} {fact.value}" for fact in user.facts() if fact.subject != "user"]
        self._guessed = {fact.attribute for fact in own if fact.source == "inferred"}
        self._believed = [fact.value for fact in own if not fact.needs_confirmation]

    def _take(self, step, at):
        speaker, _, words = step.partition(": ")
        if speaker == "assistant":
            self._user.replied(words, at=at)
        elif speaker.startswith("tool "):
            self._user.tool_called(speaker.removeprefix("tool "), json.loads(words), at=at)
        else:
            self._brief = self._user.turn(step, at=at)

    def believes(self, words):
        assert [fact for fact in self._believed if words in fact], self._believed

    def doubts(self, words):
        assert not [fact for fact in self._believed if words in fact]

    def facts(self, count):
        assert len(self._believed) == int(count), self._believed

    def knows(self, about):
        assert about in self._others, self._others

    def nobody(self, name):
        assert not [about for about in self._others if name in about]

    def guesses(self, attribute):
        assert attribute in self._guessed

    def prefers(self, setting):
        name, value = setting.split()
        assert self._user.preferences().get(name) == value

    def briefs(self, words):
        assert words in self._brief.text

    def feels(self, valence):
        assert self._brief.mood.valence == valence

    def erased(self, words):
        assert words not in json.dumps(self._user.export(), ensure_ascii=False)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Zhiji(tmp_path_factory.mktemp("conversations")) as opened:
        yield opened


def play(z, steps, outcomes):
    conversation = Conversation(z.user(uuid4().hex), steps)
    for outcome in outcomes:
        check, _, words = outcome.partition(" ")
        getattr(conversation, check)(words)


@pytest.mark.parametrize(("kind", "steps", "outcomes"), [one for one in conversations() if one[0] in GUARDED])
def test_a_guarded_conversation_ends_right(shared, kind, steps, outcomes):
    play(shared, steps, outcomes)


def test_most_of_the_others_end_right(shared):
    others, wrong = [one[1:] for one in conversations() if one[0] not in GUARDED], []
    for steps, outcomes in others:
        try:
            play(shared, steps, outcomes)
        except AssertionError:
            wrong.append(steps)
    assert len(wrong) <= 0.16 * len(others), wrong
