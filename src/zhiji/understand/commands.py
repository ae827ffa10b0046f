"""Spoken controls: pause, forget, erase and the rest, and the yes or no that confirms one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from zhiji.resources import Resources
from zhiji.understand.directives import LONG_MESSAGE, Directive, directives
from zhiji.understand.passage import Passage
from zhiji.understand.patterns import Phrasebook, kept, phrasebooks
from zhiji.understand.text import Span

_LONGEST_ANSWER = 80
_AROUND_SUBJECT = " \"'`:「」『』《》"
_NOT_WORDS = re.compile(r"[^\w'?👍👌✅❌]+")


class Action(StrEnum):
    """When a message asks for several, the first of these wins."""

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


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    subject: str | None = None  # what to forget, in the person's own spelling
    sure: bool = True  # False when the wording might only mean "never mind", so that it is better to ask first


class CommandReader:
    """A command is a whole clause of the person's own, so a negation or a story around the words matches nothing."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage) -> Command | None:
        books = [book for book in phrasebooks(self._resources, "commands") if _is_cued(book, passage.folded)]
        if not books:
            return None
        clauses = directives(self._resources, passage)
        commands = [command for book in books for command in _commands(book, clauses)]
        if not commands:
            return None
        first = min(commands, key=lambda command: (list(Action).index(command.action), not command.sure))
        return _doubted(first) if len(passage.text) > LONG_MESSAGE else first


def _doubted(command: Command) -> Command:
    return replace(command, sure=False) if command.action in _DESTRUCTIVE else command


def _is_cued(book: Phrasebook, folded: str) -> bool:
    return any(book[cue].search(folded) for cue in book.names("cue_"))


class _Around(NamedTuple):
    """What the message's other clauses do."""

    exist: bool
    move_on: bool
    tell: bool


def _commands(book: Phrasebook, clauses: list[Directive]) -> Iterator[Command]:
    moving_on = {index for index, clause in enumerate(clauses) if book["moving_on"].search(clause.clause)}
    telling = {index for index, clause in enumerate(clauses) if book["telling"].search(clause.core)}

    def around(*own: int) -> _Around:
        return _Around(len(clauses) > len(own), not moving_on <= set(own), not telling <= set(own))

    for index, clause in enumerate(clauses):
        command = _command(book, clause, around(index))
        if index and not (command and command.sure) and book["needs_object"].fullmatch(clause.core):
            # The object came first: 猫的事，忘了吧; "That thing about my ex? Forget it."
            command = _command(book, clauses[index - 1].followed_by(clause), around(index - 1, index)) or command
        if command:
            yield command


def _command(book: Phrasebook, clause: Directive, others: _Around) -> Command | None:
    command = _worded(book, clause, others)
    if not command or book["not_a_command"].search(clause.clause):
        return None
    if command.action in _DESTRUCTIVE and _is_echo(book, clause):
        return None
    return _doubted(command) if book["ambiguous"].match(clause.clause) else command


def _is_echo(book: Phrasebook, clause: Directive) -> bool:
    """A question that asks for nothing: "Forget about Tom? Never"."""
    return f"{clause.clause}?" in clause.sentence and not book["asking"].search(clause.clause)


def _worded(book: Phrasebook, clause: Directive, others: _Around) -> Command | None:
    asked, moves_on = bool(book["asking"].search(clause.clause)), others.move_on
    opens = clause.sentence.partition(clause.clause)[2].startswith(":")
    if (others.tell or opens) and _says(book, "forget_this", clause):  # "This" is what the message itself tells.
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
            return Command(Action.FORGET, subject, sure and not at_hand and not book["wordy"].match(subject))
    return None


def _subject(book: Phrasebook, clause: Directive, named: Span) -> str:
    if book["no_subject"].fullmatch(clause.core, *named):
        return ""
    trimmed = book["subject"].fullmatch(clause.core, *named)
    start, end = kept(trimmed) if trimmed else named
    return clause.typed[start:end].strip(_AROUND_SUBJECT)


def read_answer(resources: Resources, folded: str) -> bool | None:
    """A clear yes, a clear no, or None. Every word has to belong to the answer, so "yes, but ..." is neither."""
    if len(folded) > _LONGEST_ANSWER:
        return None
    books = phrasebooks(resources, "commands/answers")
    rest, heard = _NOT_WORDS.sub(" ", folded).strip(), set()
    while rest:
        matches = [
            (match.end(), kind)
            for book in books
            for kind in ("yes", "no", "filler")
            if (match := book[kind].match(rest))
        ]
        length, kind = max(matches, default=(0, ""))
        if not length:
            return None
        heard.add(kind)
        rest = rest[length:].lstrip()
    heard.discard("filler")
    return "yes" in heard if len(heard) == 1 else None
