"""Carries out spoken controls. Whatever a misreading would make irreversible is asked about first."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from zhiji.errors import NotFoundError
from zhiji.privacy.consent import pause_learning, resume_learning, set_consent, set_controls
from zhiji.privacy.forgetting import erase_person, erase_records
from zhiji.privacy.masker import Masker
from zhiji.privacy.matches import find_matches, said_in, with_sources
from zhiji.privacy.removal import Records, by_space, is_elsewhere, placed, with_dependants
from zhiji.reader.answers import is_erase_phrase, read_answer
from zhiji.reader.commands import Action, Command
from zhiji.reader.reading import Reading
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex, quote_of, zone_name
from zhiji.storage.records import Asked, Controls, Question, StoredFact, StoredMessage
from zhiji.storage.shard import Record, Ref, Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, latest_turn
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import excerpt
from zhiji.types import Control, Counts, Role

# More than this is a large match, which is confirmed first.
_FEW_FACTS = 8
_FEW_MESSAGES = 25
_MOST_OFFERED = 5
_EXCERPT_CHARACTERS = 80
_ERASING = (Action.ERASE, Action.FORGET, Action.FORGET_LAST)


_NOTHING = Counts()


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of a spoken control. `name` picks the template's wording."""

    name: str
    done: Counts = _NOTHING  # what was erased
    found: Counts = _NOTHING  # what a yes would erase
    examples: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    has_zone: bool = True
    unstored: bool = False  # neither the message nor its reply is kept
    is_discreet: bool = False  # nothing is recalled, since that would bring up the very things that they want gone
    text: str | None = None  # how it was worded the first time, for a request that is repeated

    @property
    def public(self) -> Control:
        return Control(str(self.name), self.done, self.found, self.examples, self.subjects)


@dataclass
class Obedience:
    """One message's requests. `message_id` is the id that it will have if it is stored."""

    account: Account
    indexer: Indexer
    masker: Masker
    shard: Shard
    at: datetime
    session: str
    message_id: str
    may_erase: bool
    _outcomes: list[Outcome] = field(default_factory=list)

    def obey(self, reading: Reading) -> list[Outcome]:
        """What was done about its commands, or about its answer to the question that the last turn asked."""
        if question := self.shard.state(Controls).question:
            set_controls(self.shard, question=None)
            is_open = question.session == self.session and abs(self.at - question.at) < CONVERSATION_GAP
            if is_open and self._hear_answer(question, reading):
                return self._outcomes
        commands = reading.commands
        if reading.mood.crisis:  # Despair is no time to be asked whether to erase oneself.
            commands = [command for command in commands if command.sure and command.action != Action.ERASE]
        erasing = [command for command in commands if command.action in _ERASING]
        if erasing and not self.may_erase:
            self._outcomes.append(Outcome("cannot_erase", unstored=any(command.sure for command in erasing)))
        elif erasing:
            self._erase(erasing)
        for command in commands:
            if command not in erasing:
                self._switch(command)
        return self._outcomes

    def answer(self, about: Asked, yes: bool) -> list[Outcome]:
        """An answer by button, which can mean nothing else, whatever the reply asked."""
        question = self.shard.state(Controls).question
        if question is None or (question.about, question.session) != (about, self.session):
            raise NotFoundError("That question is no longer open. Ask again.")
        set_controls(self.shard, question=None)
        if not yes:
            return [Outcome("kept")]
        self._confirmed(question)
        return self._outcomes

    def _ask(self, about: Asked, records: Iterable[Ref] = (), pauses: bool = False) -> None:
        set_controls(self.shard, question=Question(about, self.at, self.session, tuple(records), pauses))

    def _switch(self, command: Command) -> None:
        shard, action = self.shard, command.action
        outcome = Outcome(action, unstored=action == Action.OFF_RECORD)
        if action == Action.PAUSE and not command.sure and self.account.is_learning(shard):
            asked = shard.state(Controls).question
            self._ask(asked.about if asked else Asked.PAUSE, asked.records if asked else (), pauses=True)
            outcome = Outcome("ask_pause", unstored=True)
        elif action == Action.PAUSE:
            pause_learning(shard)
        elif action == Action.RESUME:
            resume_learning(shard, self.account.settings)
        elif action in (Action.STOP_CHECKINS, Action.START_CHECKINS):
            set_controls(shard, checkins=action == Action.START_CHECKINS)
            outcome = Outcome(action, has_zone=zone_name(shard, self.account.settings) is not None)
        self._outcomes.append(outcome)

    def _hear_answer(self, question: Question, reading: Reading) -> bool:
        """Whether the message was the answer and nothing else."""
        resources, folded = self.account.resources, reading.passage.folded
        answer = read_answer(resources, folded, question.about)
        if question.about == Asked.ERASE and is_erase_phrase(resources, folded) and question.was_put is not False:
            self._confirmed(question)
        elif question.about == Asked.ERASE and answer and question.was_put is not False:
            self._ask(Asked.ERASE, pauses=question.pauses)
            self._outcomes.append(Outcome("ask_erase", unstored=True, is_discreet=True))
        elif answer is None or not question.was_put:
            if question.about != Asked.CONSENT and (question.was_put or answer) and not reading.commands:
                self._outcomes.append(Outcome("kept"))
            return False
        elif question.about == Asked.CONSENT:
            set_consent(self.shard, self.account.settings, answer)
            self._outcomes.append(Outcome("consented" if answer else "declined"))
        elif answer:
            self._confirmed(question)
        else:
            self._outcomes.append(Outcome("kept", unstored=True))
        return True

    def _confirmed(self, question: Question) -> None:
        shard = self.shard
        if question.about != Asked.PAUSE and not self.may_erase:
            self._outcomes.append(Outcome("cannot_erase", unstored=True))
        elif question.about == Asked.ERASE:
            erase_person(self.account, self.masker, shard)
            self._outcomes.append(Outcome("erased", unstored=True, is_discreet=True))
        elif question.about == Asked.FORGET:
            # The request itself may have recorded an ending ("Rex died"), which holds the very words.
            taught = (fact for _, one in question.records for fact in shard.view(FactIndex).last_said_in(one))
            records = with_dependants(shard, [fact for fact in taught if fact.is_denial])
            for space, found in by_space(shard, question.records):
                records |= placed(shard, space, with_dependants(space, found))
            erase_records(self.account.resources, self.indexer, shard, records)
            self._outcomes.append(Outcome("forgot", _counts(records), unstored=True, is_discreet=True))
        if question.pauses:
            pause_learning(shard)
            self._outcomes.append(Outcome(Action.PAUSE))

    def _erase(self, commands: list[Command]) -> None:
        """A message that may have meant something else is kept, and goes with the rest if they confirm."""
        is_meant = any(command.sure for command in commands)
        if any(command.action == Action.ERASE for command in commands):
            self._ask(Asked.ERASE)
            self._outcomes.append(Outcome("ask_erase", unstored=is_meant, is_discreet=is_meant))
            return
        now: Records = {}
        asked: Records = {}
        for command in commands:
            certain, doubtful = self._matches(command)
            is_plain = command.sure and self._is_slight(certain)
            (now if is_plain else asked).update(certain)
            asked.update(doubtful if command.sure or not certain else {})
        asked = {ref: record for ref, record in asked.items() if ref not in now}
        erase_records(self.account.resources, self.indexer, self.shard, now)
        if asked:
            self._ask(Asked.FORGET, [*asked, (StoredMessage.KIND, self.message_id)])
            subjects = tuple(command.subject for command in commands if command.subject)
            details = _counts(now), _counts(asked), _examples(self.shard, asked), subjects
            self._outcomes.append(Outcome("ask_forget", *details, unstored=is_meant, is_discreet=is_meant))
        elif is_meant:
            self._outcomes.append(Outcome("forgot", _counts(now), unstored=True, is_discreet=True))

    def _matches(self, command: Command) -> tuple[Records, Records]:
        """What it certainly means, and what is worth offering besides."""
        shard = self.shard
        if command.action == Action.FORGET_LAST:
            last = with_sources(shard, said_in(shard, self._last_said()))
            # While learning is off, what they last said left no trace, and this may be something older.
            return (last, {}) if self.account.is_learning(shard) else ({}, last)
        if not command.subject or not any(map(str.isalnum, command.subject)):
            return {}, {}
        matches = find_matches(self.account.resources, self.indexer, shard, command.subject)
        near = _here(matches.doubtful)  # A guess must be named to be offered, and another space's cannot be.
        facts = [record for record in near if isinstance(record, StoredFact)]
        messages = [record for record in near if isinstance(record, StoredMessage)]
        offered = [message.id for message in messages if not message.sources()][:_MOST_OFFERED]
        listed = [fact for fact in facts if fact.said.message_id in (None, *offered)][:_MOST_OFFERED]
        doubtful = with_dependants(shard, [*listed, *(message for message in messages if message.id in offered)])
        return matches.certain, doubtful

    def _last_said(self) -> set[str]:
        """If the last thing said was never stored, an earlier message must not go in its place."""
        if turn := latest_turn(self.shard, self.session):
            return {turn.message_id or ""}
        own = (one for one in self.shard.view(Timeline).before(self.at, self.session) if one.role == Role.USER)
        return {message.id for message in islice(own, 1)}

    def _is_slight(self, records: Records) -> bool:
        counts, facts = _counts(records), (record for record in records.values() if isinstance(record, StoredFact))
        is_small = counts.facts <= _FEW_FACTS and counts.messages <= _FEW_MESSAGES
        return is_small and not any(attribute_of(self.account.resources, fact.attribute).safety for fact in facts)


def _counts(records: Records) -> Counts:
    kinds = [record.KIND for record in records.values()]
    return Counts(kinds.count(StoredFact.KIND), kinds.count(StoredMessage.KIND), len(kinds))


def _here(records: Records) -> list[Record]:
    return [record for ref, record in records.items() if not is_elsewhere(ref)]


def _examples(shard: Shard, records: Records) -> tuple[str, ...]:
    """Enough of their words for the person to tell what they are."""
    messages = [one for one in _here(records) if isinstance(one, StoredMessage) and not (one.sources() or one.withheld)]
    facts = [one for one in _here(records) if isinstance(one, StoredFact) and not (one.private or one.withheld)]
    alone = [quote_of(shard, fact) for fact in facts if all(fact.said.message_id != message.id for message in messages)]
    texts = [*alone, *(message.text for message in messages)]
    return tuple(dict.fromkeys(excerpt(text, _EXCERPT_CHARACTERS) for text in texts))[: 2 * _MOST_OFFERED]
