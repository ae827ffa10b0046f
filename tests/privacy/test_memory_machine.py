"""Random mixes of everything that a person can do to their memory, against a model of what they asked for."""

import json
import tempfile
from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from exports import upload
from scripted import ScriptedModel
from talking import START, stored
from zhiji import Message, Request, Zhiji
from zhiji.integrations.importing import import_history

THINGS = ["sesame", "latex", "mango", "walnuts", "shellfish", "penicillin", "kiwi", "mustard", "celery", "pollen"]
THINGS += ["garlic", "almonds", "nickel", "wheat", "cashews", "aspirin", "prawns", "strawberries", "soy", "wool"]
ANSWER = '{"facts": [], "primary_focus": "food", "send": true, "text": "How are you?"}'


class Memory(RuleBasedStateMachine):
    """Each thing is told once, so that its word shows wherever that telling has got to."""

    def __init__(self):
        super().__init__()
        self.folder, self.model = tempfile.TemporaryDirectory(), ScriptedModel()
        self.model.reply = ANSWER
        self.z = self.open()
        self.at, self.unused, self.is_paused = START, list(THINGS), False
        self.known, self.private, self.covered, self.erased = {}, set(), set(), set()
        self.unanswered, self.history, self.backups, self.last = [], [], [], None

    def open(self):
        return Zhiji(self.folder.name, upstream=self.model.url, focus="always", deepen=False)

    def teardown(self):
        self.z.close()
        self.model.close()
        self.folder.cleanup()

    @property
    def user(self):
        return self.z.user("mei")

    def tick(self):
        self.at += timedelta(minutes=1)
        return self.at

    def say(self, text, follows=None):
        request = Request(f"request {self.tick()}", follows=follows)
        brief = self.user.turn(text, at=self.at, request=request)
        self.last = None
        return brief, request

    def tell(self, follows, suffix=""):
        thing = self.unused.pop()
        brief, request = self.say(f"I'm allergic to {thing}{suffix}", follows)
        self.unanswered.append((brief, thing))
        if self.is_paused or suffix:
            self.erased.add(thing)
        else:
            self.known[thing] = brief.message_id
            self.history.append(Message("user", f"I'm allergic to {thing}", self.at))
            self.last = (thing, request)

    def pick(self, number):
        thing = sorted(self.known)[number % len(self.known)]
        return thing, next(fact for fact in self.user.facts() if fact.value == thing)

    def lose(self, thing, where):
        del self.known[thing]
        self.private.discard(thing)
        where.add(thing)
        self.last = None

    @precondition(lambda self: self.unused)
    @rule(suffix=st.sampled_from(["", "", "", " (don't save this)"]))
    def turn(self, suffix):
        self.tell(self.say("Hello there")[1].key, suffix)

    @precondition(lambda self: self.unused and self.last and not self.is_paused)
    @rule()
    def edit_and_resend(self):
        thing, request = self.last
        self.lose(thing, self.covered)
        self.tell(request.follows)

    @precondition(lambda self: self.unanswered)
    @rule(number=st.integers(0, 9), slip=st.sampled_from([0, 0, 90]))
    def reply(self, number, slip):
        brief, thing = self.unanswered.pop(number % len(self.unanswered))
        self.user.replied(f"Noted: no {thing}.", to=brief, at=self.tick() - timedelta(minutes=slip))

    @precondition(lambda self: self.unused and not self.is_paused)
    @rule()
    def import_a_chat(self):
        thing = self.unused.pop()
        chat = [
            Message("user", f"I'm allergic to {thing}", self.tick()),
            Message("assistant", f"No {thing}.", self.tick()),
        ]
        self.user.observe(chat)
        self.history += chat
        self.known[thing] = next(fact.message_id for fact in self.user.facts() if fact.value == thing)

    @precondition(lambda self: not self.is_paused)
    @rule()
    def import_again(self):
        """Only what has gone: a live message that is imported as well is stored twice."""
        gone = self.erased | self.covered
        self.user.observe([one for one in self.history if any(thing in one.text for thing in gone)])

    @rule()
    def back_up(self):
        self.backups.append(self.user.export())

    @precondition(lambda self: self.backups and not self.is_paused)
    @rule()
    def restore(self):
        import_history(self.user, upload(self.backups.pop(0)))

    @precondition(lambda self: self.known)
    @rule(number=st.integers(0, 9))
    def toggle_private(self, number):
        thing, fact = self.pick(number)
        self.user.profile.set_private(fact.id, thing not in self.private)
        self.private ^= {thing}
        self.backups.clear()  # An export's private facts are private again when it is restored.

    @precondition(lambda self: self.known and self.unused)
    @rule(number=st.integers(0, 9))
    def edit_then_delete(self, number):
        (thing, fact), other = self.pick(number), self.unused.pop()
        edited = self.user.profile.edit(fact.id, other, at=self.tick())
        assert edited.private == (thing in self.private)
        self.user.profile.delete(edited.id)
        self.lose(thing, self.erased)
        self.erased.add(other)

    @precondition(lambda self: self.known)
    @rule(number=st.integers(0, 9), how=st.sampled_from(["undo", "delete", "forget", "preview", "speech"]))
    def remove(self, number, how):
        (thing, fact), user = self.pick(number), self.user
        if how == "undo":
            user.profile.undo(fact.id, self.known[thing])
        elif how == "delete":
            user.profile.delete(fact.id)
        elif how == "forget":
            user.forget(thing)
        elif how == "preview":
            user.forget(thing, only=[item.id for item in user.forget(thing, preview=True).items if item.certain])
        else:
            user.replied("Shall I erase it?", to=self.say(f"Forget about {thing}")[0], at=self.at)
            self.say("yes")
        self.lose(thing, self.covered if how == "undo" else self.erased)

    @precondition(lambda self: self.known)
    @rule(
        said=st.sampled_from(["Forget everything about me", "Forget about my allergies"]),
        answer=st.sampled_from(["ok wait", "no", "还是保存吧"]),
    )
    def think_better_of_it(self, said, answer):
        self.user.replied("Erase it all?", to=self.say(said)[0], at=self.at)
        self.say(answer)

    @rule()
    def toggle_pause(self):
        self.say("Start remembering again" if self.is_paused else "Stop remembering")
        self.is_paused = not self.is_paused

    @rule()
    def restart(self):
        self.z.close()
        self.z = self.open()

    @rule()
    def ask(self):
        self.model.requests.clear()
        brief, _ = self.say("What am I allergic to?")
        self.user.deepen(at=self.at + timedelta(hours=1))
        told = brief.text + json.dumps(self.model.requests)
        assert self.hidden_in(told) == []
        assert [thing for thing in self.known.keys() - self.private if thing not in brief.text] == []

    def hidden_in(self, text):
        return [thing for thing in self.private | self.covered | self.erased if thing in text]

    @invariant()
    def only_what_was_asked_has_gone(self):
        user = self.user
        assert sorted(fact.value for fact in user.facts()) == sorted(self.known)
        assert set(self.known.values()) <= {message.id for message in user.history.messages()}
        assert self.hidden_in(" ".join(memory.text for memory in user.recall("allergic", limit=200))) == []
        export = stored(user)
        assert [thing for thing in self.erased if thing in export] == []


TestMemory = Memory.TestCase
TestMemory.settings = settings(
    max_examples=15, stateful_step_count=30, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
