"""Spoken controls: pause, forget, erase and the rest, and the yes or no that confirms one."""

import re
from dataclasses import dataclass
from enum import StrEnum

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
    RESUME = "resume"
    STOP_CHECKINS = "stop_checkins"
    START_CHECKINS = "start_checkins"
    SHOW = "show"
    COMPANY = "company"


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
        books = [book for book in phrasebooks(self._resources, "commands") if book["cue"].search(passage.folded)]
        if not books:
            return None
        clauses = directives(self._resources, passage)
        commands = [
            command
            for clause in clauses
            for book in books
            if (command := _command(book, clause, [other for other in clauses if other is not clause]))
        ]
        if not commands:
            return None
        first = min(commands, key=lambda command: (list(Action).index(command.action), not command.sure))
        if first.action in (Action.FORGET, Action.FORGET_LAST) and len(passage.text) > LONG_MESSAGE:
            return Command(first.action, first.subject, sure=False)
        return first


def _command(book: Phrasebook, clause: Directive, others: list[Directive]) -> Command | None:
    if not book["cue"].search(clause.core) or book["not_a_command"].search(clause.clause):
        return None
    moves_on = any(book["moving_on"].search(other.clause) for other in others)
    for action in Action:
        if action is not Action.FORGET and book[action].fullmatch(clause.core):
            return Command(action)
    if book["forget_last_loosely"].fullmatch(clause.core):
        return Command(Action.FORGET_LAST, sure=not moves_on)
    if book["forget_last_perhaps"].fullmatch(clause.core):
        return None if moves_on else Command(Action.FORGET_LAST, sure=False)
    return _forgetting(book, clause, moves_on)


def _forgetting(book: Phrasebook, clause: Directive, moves_on: bool) -> Command | None:
    """Wording that names memory is sure. A bare "forget X" is judged by its X and by the rest of the message."""
    asked = bool(book["asking"].search(clause.clause))
    sureness = {"forget": True, "forget_loosely": not moves_on, "forget_perhaps": asked and not moves_on}
    if asked:
        sureness["forget_if_asked"] = not moves_on
    for wording, sure in sureness.items():
        if match := book[wording].fullmatch(clause.core):
            at_hand = book["work_at_hand"].search(clause.core[slice(*kept(match))])
            subject = _subject(book, clause, kept(match))
            if not subject or (at_hand and wording != "forget") or book["only_for_now"].search(clause.clause):
                return None
            return Command(Action.FORGET, subject, sure and not at_hand)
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
