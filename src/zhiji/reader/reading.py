"""Reads one message: its voice, mood, risk, claims, wishes and requests, from one pass of the network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from zhiji.models.encoder import Encoder, load_encoder
from zhiji.reader.answers import read_answer
from zhiji.reader.claims import LIKELY, SURE, Claim, Mention
from zhiji.reader.commands import Command, read_commands, subjects_in
from zhiji.reader.fact_topics import OTHER, FactTopics
from zhiji.reader.fusion import fuse
from zhiji.reader.moments import Moment, moment_of, questions_in
from zhiji.reader.mood import Risk, at_risk, denies_risk, read_mood, read_risk
from zhiji.reader.network import Message, Network, Prediction, load_network
from zhiji.reader.passage import Context, Passage, read_passages
from zhiji.reader.preferences import Preferences, read_preferences
from zhiji.reader.quotes import own_stretches
from zhiji.reader.reminders import ReminderRequest, read_reminders
from zhiji.reader.statements import Statements
from zhiji.reader.values import value_words
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.text.attributes import attribute_of
from zhiji.text.patterns import fits, phrasebooks
from zhiji.text.spelling import Span, fold, occurrences
from zhiji.types import Kind, Mood, Valence

_READ_WINDOWS = 4
_CLOSING_CHARACTERS = 400
_POSSIBLY_PAST = 0.25  # A longer brief costs less than a missing answer.
_LONGEST_RETRACTION = 40
_LASTING = (Kind.IDENTITY, Kind.CONSTRAINT, Kind.POSSESSION)


@dataclass(frozen=True, slots=True)
class Reading:
    passage: Passage
    own: list[Span]  # the stretches in the person's own voice
    mood: Mood = field(default_factory=Mood)
    risk: Risk = Risk.NONE
    denies_risk: bool = False
    is_sensitive: bool = False  # it tells of health, money, sex or someone's secret
    moment: Moment = Moment.OTHER
    claims: list[Claim] = field(default_factory=list)
    preferences: Preferences = field(default_factory=Preferences)
    commands: list[Command] = field(default_factory=list)
    bans: list[str] = field(default_factory=list)  # what is never to be raised; "" is whatever has just been
    looks_back: bool = False  # it asks what they said, did or were told
    topic: str = OTHER
    reminders: list[ReminderRequest] = field(default_factory=list)
    is_follow_up: bool = False  # it names no subject, and leans on the turn before
    wants_recap: bool = False  # of themselves, a stretch of time, or where the talk left off
    wants_agenda: bool = False
    personal: float = 0  # the chance that knowing their life would help with it
    is_a_programs: bool = False  # software wrote it: a request for a title, say


class Reader:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder(self._settings)

    @cached_property
    def _network(self) -> Network:
        return load_network(self._settings, self._resources.path("reader/labels.json").parent)

    @cached_property
    def topics(self) -> FactTopics:
        return FactTopics(self._resources, self._encoder)

    def prepare(self, passages: Sequence[Passage], contexts: Sequence[Context]) -> None:
        """Runs the network on many at once, so that `read` need not wherever the context turns out the same."""
        inputs = list(map(partial(_input, self._resources), passages, contexts))
        for passage, given, prediction in zip(passages, inputs, self._network.read_all(inputs), strict=True):
            passage.derived[given.reply, given.known] = prediction

    def read(self, passage: Passage, context: Context, host_mood: Mood | None = None) -> Reading:
        """The middle of a long message is material to work on, so only its start and its last lines are read."""
        reading = self._read(passage, context)
        if closing := self._closing(passage):
            reading = _joined(reading, self._read(closing, replace(context, last_reply=None)))
        mood, risk = reading.mood, reading.risk
        if host_mood:
            mood = fuse(mood, host_mood)
            risk = max(risk, Risk.SURE if host_mood.crisis else Risk(host_mood.concern))
        claims = reading.claims
        if risk >= Risk.LIKELY:  # A name or an allergy still counts, but despair must not become a goal or a habit.
            claims = [claim for claim in claims if self._is_plain_fact(claim)]
        return replace(reading, mood=at_risk(mood, risk), risk=risk, claims=claims)

    def read_from_log(self, passage: Passage, context: Context, other: str | None) -> Reading:
        """An `other` speaker's facts are their own, and their relatives, mood and wishes are not the user's."""
        reading = self.read(passage, context)
        if other is None:
            return reading
        claims = [replace(claim, about=Mention(name=other)) for claim in reading.claims if not claim.about]
        return Reading(passage, reading.own, is_sensitive=reading.is_sensitive, claims=claims)

    def _read(self, passage: Passage, context: Context) -> Reading:
        if not passage.encoding.starts:
            return Reading(passage, [])
        resources, prediction = self._resources, self._predict(passage, context)
        own = own_stretches(passage.folded, prediction.borrowed)
        is_ban = prediction.flags["ban"] >= LIKELY and bool(own)
        return Reading(
            passage,
            own,
            read_mood(passage, prediction, own),
            read_risk(resources, passage.folded, prediction),
            denies_risk(prediction),
            prediction.flags["sensitive"] >= LIKELY,
            moment_of(prediction.kinds),
            self._claims(passage, context, prediction, own),
            read_preferences(resources, passage, prediction.marks, own),
            read_commands(resources, passage, prediction, own),
            (subjects_in(passage, prediction) or [""]) if is_ban else [],
            prediction.kinds["past"] >= _POSSIBLY_PAST,
            self.topics.of_message(passage),
            read_reminders(resources, passage, context, prediction, own),
            prediction.flags["follow_up"] >= LIKELY,
            prediction.flags["recap"] >= LIKELY,
            prediction.flags["agenda"] >= LIKELY,
            prediction.flags["personal"] + prediction.kinds["past"],
            prediction.kinds["program"] >= SURE,
        )

    def _predict(self, passage: Passage, context: Context) -> Prediction:
        given = _input(self._resources, passage, context)
        prediction: Prediction = passage.derived.get((given.reply, given.known)) or self._network.read(*given)
        return prediction

    def _claims(self, passage: Passage, context: Context, prediction: Prediction, own: list[Span]) -> list[Claim]:
        resources, folded = self._resources, passage.folded
        if len(folded) <= _LONGEST_RETRACTION and fits(phrasebooks(resources, "phrases"), "retraction", folded):
            return [replace(claim, quote=passage.text, confidence=SURE, holds=False) for claim in context.just_said]
        if context.last_reply and (answer := read_answer(resources, folded)) is not None:
            is_a_nod = fits(phrasebooks(resources, "phrases"), "acknowledgement", folded)
            return [] if is_a_nod else self._agreed_to(passage, context, answer)
        return Statements(resources, self.topics, passage, context, prediction, own).claims()

    def _agreed_to(self, passage: Passage, context: Context, answer: bool) -> list[Claim]:
        """A yes to "Are you vegetarian?" says "I am vegetarian", unless there was another question beside it."""
        questions = questions_in(self._resources, fold(context.last_reply or ""))
        statement = asked = questions[0].rstrip("?") if len(questions) == 1 else ""
        for pattern, replacement in value_words(self._resources).statements:
            statement = re.sub(pattern, replacement, statement)
        if statement == asked:
            return []
        (said,) = read_passages(self._encoder, [statement])
        claims = [
            replace(claim, quote=passage.text) for claim in self._read(said, replace(context, last_reply=None)).claims
        ]
        if answer:
            return [
                claim
                for claim in claims
                if claim.attribute == "has_children" or claim.about is None or claim.about.name
            ]
        own = (claim for claim in claims if claim.about is None and claim.holds)
        return [
            replace(one, value="no") if one.attribute == "has_children" else replace(one, holds=False) for one in own
        ]

    def _closing(self, passage: Passage) -> Passage | None:
        """The last line, where the network has not got that far."""
        if passage.encoding.complete and len(passage.encoding.windows) <= _READ_WINDOWS:
            return None
        _, line_break, last = passage.text[-_CLOSING_CHARACTERS:].rpartition("\n")
        return read_passages(self._encoder, [last])[0] if line_break and "```" not in last else None

    def _is_plain_fact(self, claim: Claim) -> bool:
        return attribute_of(self._resources, claim.attribute).kind in _LASTING and claim.attribute != "note"


def _input(resources: Resources, passage: Passage, context: Context) -> Message:
    encoding = passage.encoding
    if encoding.windows[_READ_WINDOWS:]:
        windows = encoding.windows[:_READ_WINDOWS]
        count = sum(len(window) - 2 for window in windows)
        encoding = replace(encoding, windows=windows, starts=encoding.starts[:count], ends=encoding.ends[:count])
    read = passage.folded[: encoding.reach]
    found = ((name, span) for name in context.known_names if name in read for span in occurrences(read, name))
    everyday = value_words(resources).everyday_names.split()
    known = tuple(sorted(span for name, span in found if name not in everyday or passage.text[span[0]].isupper()))
    return Message(
        passage.folded, encoding, context.last_reply and fold(context.last_reply[-_CLOSING_CHARACTERS:]), known
    )


def _joined(opening: Reading, closing: Reading) -> Reading:
    """What follows long material is never all that the message says, so none of its requests is sure."""
    return replace(
        opening,
        mood=closing.mood if closing.mood.valence != Valence.NEUTRAL else opening.mood,
        risk=max(opening.risk, closing.risk),
        is_sensitive=opening.is_sensitive or closing.is_sensitive,
        claims=[*opening.claims, *closing.claims],
        commands=[*opening.commands, *(replace(command, sure=False) for command in closing.commands)],
        is_a_programs=opening.is_a_programs and (closing.is_a_programs or not closing.own),
    )
