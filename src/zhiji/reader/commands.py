"""Spoken controls: pause, forget, erase and the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from zhiji.reader.answers import is_erase_phrase
from zhiji.reader.directives import Directive, directives, is_all_said, own_text
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, kept, phrasebooks
from zhiji.text.spelling import Span

_LONGEST_PHRASE = 80
_AROUND_SUBJECT = " \"'`:「」『』《》"


class Action(StrEnum):
    ERASE = "erase"
    FORGET = "forget"
    FORGET_LAST = "forget_last"
    PAUSE = "pause"
    OFF_RECORD = "off_record"  # the message that asks it is not to be kept
    RESUME = "resume"
    STOP_CHECKINS = "stop_checkins"
    START_CHECKINS = "start_checkins"
    SHOW = "show"
    COMPANY = "company"


_DESTRUCTIVE = (Action.ERASE, Action.FORGET, Action.FORGET_LAST)
_WEIGHTY = (*_DESTRUCTIVE, Action.PAUSE)


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    subject: str | None = None  # what to forget, in the person's own spelling
    sure: bool = True  # False when the message holds anything else, or might only mean "never mind"
    names_memory: bool = False  # "forget what I told you about", as against "forget about"


class CommandReader:
    """A command is a whole clause of the person's own, so a negation or a story around the words matches nothing."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage) -> list[Command]:
        """Every request in the message."""
        resources = self._resources
        if is_erase_phrase(resources, passage.folded[:_LONGEST_PHRASE]):
            return [Command(Action.ERASE)]
        books = [book for book in phrasebooks(resources, "commands") if _is_cued(book, passage.folded)]
        clauses = directives(resources, passage) if books else []
        found = [placed for book in books for placed in _commands(book, clauses)]
        commands = list(dict.fromkeys(command for command, _ in found))
        is_all = {index for _, indexes in found for index in indexes} == set(range(len(clauses)))
        if commands and is_all and is_all_said(resources, passage):
            return commands
        if any(book["not_this_one"].search(own_text(resources, passage)) for book in books):
            others = (Action.OFF_RECORD, Action.FORGET_LAST, Action.PAUSE)
            commands = [Command(Action.OFF_RECORD), *(command for command in commands if command.action not in others)]
            commands += [Command(Action.FORGET_LAST)] * any(book["regret"].search(passage.folded) for book in books)
        return [_doubted(command) for command in commands]


def _doubted(command: Command) -> Command:
    return replace(command, sure=False) if command.action in _WEIGHTY else command


def _is_cued(book: Phrasebook, folded: str) -> bool:
    return any(book[cue].search(folded) for cue in book.names("cue_"))


class _Around(NamedTuple):
    """What the message's other clauses do."""

    exist: bool
    move_on: bool
    tell: bool


def _commands(book: Phrasebook, clauses: list[Directive]) -> Iterator[tuple[Command, range]]:
    """Each with the clauses that it takes up."""
    moving_on = {index for index, clause in enumerate(clauses) if book["moving_on"].search(clause.clause)}
    telling = {index for index, clause in enumerate(clauses) if book["telling"].search(clause.core)}

    def around(*own: int) -> _Around:
        return _Around(len(clauses) > len(own), not moving_on <= set(own), not telling <= set(own))

    for index, clause in enumerate(clauses):
        command, first, last = _command(book, clause, around(index)), index, index
        # The object may have come first: 猫的事，忘了吧; "That thing about my ex? Forget it."
        lacks_object = index and not (command and command.sure) and book["needs_object"].fullmatch(clause.core)
        if lacks_object and (
            joined := _command(book, clauses[index - 1].followed_by(clause), around(index - 1, index))
        ):
            command, first = joined, index - 1
        for following in clauses[index + 1 :]:
            if not (command and command.subject and book["more_subjects"].fullmatch(following.core)):
                break
            command, last = replace(command, subject=f"{command.subject}, {following.typed}"), last + 1
        if command:
            yield command, range(first, last + 1)


def _command(book: Phrasebook, clause: Directive, others: _Around) -> Command | None:
    command = _worded(book, clause, others)
    if not command or book["not_a_command"].search(clause.clause):
        return None
    if command.action in _DESTRUCTIVE and _is_echo(book, clause):
        return None
    return _doubted(command) if command.action in _DESTRUCTIVE and book["ambiguous"].match(clause.clause) else command


def _is_echo(book: Phrasebook, clause: Directive) -> bool:
    """A question that asks for nothing: "Forget about Tom? Never"."""
    return f"{clause.clause}?" in clause.sentence and not book["asking"].search(clause.clause)


def _worded(book: Phrasebook, clause: Directive, others: _Around) -> Command | None:
    asked, moves_on = bool(book["asking"].search(clause.clause)), others.move_on
    opens = clause.sentence.partition(clause.clause)[2].startswith(":")
    if (others.exist or opens) and _says(book, "forget_this", clause):  # "This" is what the message itself tells.
        return Command(Action.OFF_RECORD)
    if _says(book, Action.OFF_RECORD, clause):
        return Command(Action.OFF_RECORD if others.exist or opens else Action.PAUSE)
    for action in Action:
        if action is not Action.FORGET and _says(book, action, clause):
            return Command(action)
    if _says(book, "erase_loosely", clause):
        return None if moves_on else Command(Action.ERASE)
    if _says(book, "forget_this", clause):
        return Command(Action.FORGET_LAST)
    if _says(book, "forget_last_loosely", clause):
        return Command(Action.FORGET_LAST, sure=not (moves_on or others.tell))
    if _says(book, "forget_last_perhaps", clause) or (asked and _says(book, "forget_last_if_asked", clause)):
        is_sure = not (others.tell or book["further_back"].search(clause.core))
        return None if moves_on else Command(Action.FORGET_LAST, sure=is_sure)
    return _forgetting(book, clause, moves_on, asked)


def _says(book: Phrasebook, wording: str, clause: Directive) -> re.Match[str] | None:
    """A wording is not even compiled until its cue is heard."""
    cue = f"cue_{wording.partition('_')[0]}"
    return book[wording].fullmatch(clause.core) if book[cue].search(clause.core) else None


def _forgetting(book: Phrasebook, clause: Directive, moves_on: bool, asked: bool) -> Command | None:
    """Wording that names memory is sure. A bare "forget X" is judged by its X and by the rest of the message."""
    sureness = {"forget": True, "forget_loosely": not moves_on, "forget_perhaps": asked and not moves_on}
    if asked:
        sureness["forget_if_asked"] = not moves_on
    for wording, sure in sureness.items():
        if match := _says(book, wording, clause):
            at_hand = book["work_at_hand"].search(clause.core[slice(*kept(match))])
            subject = _subject(book, clause, kept(match))
            if not subject or (at_hand and wording != "forget") or book["only_for_now"].search(clause.clause):
                return None
            return Command(
                Action.FORGET, subject, sure and not at_hand and not book["wordy"].match(subject), wording == "forget"
            )
    return None


def _subject(book: Phrasebook, clause: Directive, named: Span) -> str:
    if book["no_subject"].fullmatch(clause.core, *named):
        return ""
    trimmed = book["subject"].fullmatch(clause.core, *named)
    start, end = kept(trimmed) if trimmed else named
    return clause.typed[start:end].strip(_AROUND_SUBJECT)
