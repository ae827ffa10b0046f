"""Runs every reader over one passage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from zhiji.reader.claims import Claim, Mention
from zhiji.reader.commands import Command, CommandReader
from zhiji.reader.crisis import CrisisReader, Risk
from zhiji.reader.facts import FactReader
from zhiji.reader.mood import MoodReader, fuse
from zhiji.reader.passage import Context, Passage
from zhiji.reader.preferences import PreferenceReader, Preferences
from zhiji.resources import Resources
from zhiji.text.attributes import attributes
from zhiji.types import Emotion, Kind, Mood, Valence

_LONGEST_LIST = 200


@dataclass(frozen=True, slots=True)
class Reading:
    passage: Passage
    mood: Mood
    claims: list[Claim]
    preferences: Preferences
    commands: list[Command]


class Reader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._attributes = attributes(resources)
        self._preferences = PreferenceReader(resources)
        self._commands = CommandReader(resources)

    @cached_property
    def _facts(self) -> FactReader:
        return FactReader(self._resources)

    @cached_property
    def _moods(self) -> MoodReader:
        return MoodReader(self._resources)

    @cached_property
    def _crisis(self) -> CrisisReader:
        return CrisisReader(self._resources)

    def mood(
        self, passage: Passage, recent: Sequence[Mood] = (), host: Mood | None = None, *, with_cause: bool = True
    ) -> Mood:
        mood = self._moods.read(passage, recent, with_cause=with_cause)
        if host:
            mood = fuse(mood, host)
        risk = self._crisis.read(passage)
        if risk == Risk.CRISIS or (host and host.crisis):
            label = mood.label if mood.valence == Valence.NEGATIVE else Emotion.SADNESS
            return replace(mood, label=label, valence=Valence.NEGATIVE, intensity=1.0, crisis=True)
        return replace(mood, concern=risk == Risk.WEAK or bool(host and host.concern))

    def claims(self, passage: Passage, context: Context) -> list[Claim]:
        claims = self._facts.read(passage, context)
        values: dict[str, list[str]] = {}
        for claim in claims:
            values.setdefault(claim.attribute, []).append(claim.value)
        return [_without_listmates(claim, values[claim.attribute]) for claim in claims]

    def read(self, passage: Passage, context: Context, host_mood: Mood | None = None) -> Reading:
        mood = self.mood(passage, context.recent_moods, host_mood)
        return self._reading(passage, context, mood, self._commands.read(passage))

    def read_past(self, passage: Passage, context: Context) -> Reading:
        """History obeys no command, and gets no brief that would name a mood's cause."""
        return self._reading(passage, context, self.mood(passage, context.recent_moods, with_cause=False), [])

    def read_other(self, passage: Passage, context: Context, name: str) -> Reading:
        """Another speaker's facts are their own, and their relatives, mood and wishes are not the user's."""
        claims = [
            replace(claim, about=Mention(name=name)) for claim in self.claims(passage, context) if not claim.about
        ]
        return Reading(passage, Mood(), claims, Preferences(), [])

    def _reading(self, passage: Passage, context: Context, mood: Mood, commands: list[Command]) -> Reading:
        claims = self.claims(passage, context)
        if mood.crisis:  # A name or an allergy still counts, but despair must not become a goal or a habit.
            claims = [claim for claim in claims if self._is_plain_fact(claim)]
        return Reading(passage, mood, claims, self._preferences.read(passage), commands)

    def _is_plain_fact(self, claim: Claim) -> bool:
        attribute = self._attributes.get(claim.attribute)
        is_plain = attribute is not None and attribute.kind in (Kind.IDENTITY, Kind.CONSTRAINT, Kind.POSSESSION)
        return is_plain and claim.value != claim.quote


def _without_listmates(claim: Claim, values: list[str]) -> Claim:
    """Each item of a list is quoted without the others, so that one can be hidden, ended or forgotten alone."""
    before, value, after = claim.quote.partition(claim.value) if claim.value else ("", "", "")
    others = [other for other in values[:_LONGEST_LIST] if other and other != value]
    if not value or not others:
        return claim
    before, after = ("" if any(other in side for other in others) else side for side in (before, after))
    return replace(claim, quote=before + value + after)
