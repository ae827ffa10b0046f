"""Runs every reader over one passage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from zhiji.records import Emotion, Mood, Valence
from zhiji.resources import Resources
from zhiji.understand.claims import Claim
from zhiji.understand.commands import Command, CommandReader
from zhiji.understand.crisis import CrisisReader, Risk
from zhiji.understand.facts import FactReader
from zhiji.understand.mood import MoodReader, fuse
from zhiji.understand.passage import Context, Passage
from zhiji.understand.preferences import PreferenceReader, Preferences


@dataclass(frozen=True, slots=True)
class Reading:
    passage: Passage
    mood: Mood
    claims: list[Claim]
    preferences: Preferences
    command: Command | None


class Reader:
    def __init__(self, resources: Resources) -> None:
        self.facts = FactReader(resources)
        self._moods = MoodReader(resources)
        self._crisis = CrisisReader(resources)
        self._preferences = PreferenceReader(resources)
        self._commands = CommandReader(resources)

    def mood(self, passage: Passage, recent: Sequence[Mood] = (), host: Mood | None = None) -> Mood:
        mood = self._moods.read(passage, recent)
        if host:
            mood = fuse(mood, host)
        risk = self._crisis.read(passage)
        if risk == Risk.CRISIS or (host and host.crisis):
            label = mood.label if mood.valence == Valence.NEGATIVE else Emotion.SADNESS
            return replace(mood, label=label, valence=Valence.NEGATIVE, intensity=1.0, crisis=True)
        return replace(mood, concern=risk == Risk.WEAK or bool(host and host.concern))

    def read(self, passage: Passage, context: Context, host_mood: Mood | None = None) -> Reading:
        mood = self.mood(passage, context.recent_moods, host_mood)
        # What is said in a crisis is not material for a profile.
        claims = [] if mood.crisis else self.facts.read(passage, context, context.just_said)
        return Reading(passage, mood, claims, self._preferences.read(passage), self._commands.read(passage))
