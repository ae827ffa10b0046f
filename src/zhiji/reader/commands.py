"""Spoken controls: pause, forget, erase and the rest."""

import re
from dataclasses import dataclass
from enum import StrEnum

from zhiji.reader.claims import LIKELY, SURE
from zhiji.reader.network import Prediction
from zhiji.reader.passage import Passage
from zhiji.reader.quotes import clauses, is_within, own_stretches
from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, kept, phrasebooks
from zhiji.text.spelling import Span, estimate_tokens

_LONGEST_PLAIN = 200
_AROUND_SUBJECT = " \"'`「」『』《》"
_LEAST_SUBJECT = 0.2
_ASIDE_TOKENS = 2
_ENOUGH_TO_PAUSE = 0.75  # A pause loses nothing that was known, and a missed one keeps what it should not.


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


# The name of each in the network's flags and in data/phrases.
_NAMES = {action: str(action) for action in Action} | {
    Action.STOP_CHECKINS: "checkins_off",
    Action.START_CHECKINS: "checkins_on",
}
# These lift a refusal, and nobody is asked first.
_PERMITTING = (Action.RESUME, Action.START_CHECKINS)


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    subject: str | None = None  # what to forget, in the person's own spelling
    sure: bool = True  # False when the message holds anything else, or the reading is uncertain


def read_commands(resources: Resources, passage: Passage, prediction: Prediction, own: list[Span]) -> list[Command]:
    """Every request in the message."""
    books, flags = phrasebooks(resources, "phrases"), prediction.flags
    is_short = len(passage.text) <= _LONGEST_PLAIN
    parts = _parts(books, passage.folded) if is_short else []
    # No line is fenced or quoted.
    is_typed = is_short and own_stretches(passage.folded, []) == [Span(0, len(passage.folded))]
    if is_typed and (plain := _documented(books, passage, parts)):
        return plain
    asked = [action for action, name in _NAMES.items() if flags[name] >= (SURE if action in _PERMITTING else LIKELY)]
    if Action.OFF_RECORD in asked or _keeps_itself_out(books, passage.folded, own):
        asked = [
            Action.OFF_RECORD,
            *(one for one in asked if one not in (Action.OFF_RECORD, Action.FORGET_LAST, Action.PAUSE)),
        ]
    if not own:
        return []
    subjects = subjects_in(passage, prediction)
    requests = [(action, subject) for action in asked for subject in (subjects if action == Action.FORGET else [None])]
    # Whatever the network says, a clause to spare means that the message may be about something else.
    is_all = is_short and len(parts) <= len(requests) and not prediction.borrowed

    def is_sure(action: Action) -> bool:
        least = _ENOUGH_TO_PAUSE if action == Action.PAUSE else SURE
        return is_all and min(prediction.kinds["control"], flags[_NAMES[action]]) >= least

    return [Command(action, subject, is_sure(action)) for action, subject in requests]


def _keeps_itself_out(books: list[Phrasebook], folded: str, own: list[Span]) -> bool:
    """Alone, "don't save that" is about the message before."""
    phrases = (found for book in books for found in book["off_record"].finditer(folded))
    return any(
        is_within(own, found.end() - 1, found.end())
        and estimate_tokens(folded) - estimate_tokens(found[0]) > _ASIDE_TOKENS
        for found in phrases
    )


def subjects_in(passage: Passage, prediction: Prediction) -> list[str]:
    """Of a request to forget, or of a ban."""
    marks = (mark for mark in prediction.marks if mark.label == "subject" and mark.confidence >= _LEAST_SUBJECT)
    return [passage.text[mark.start : mark.end] for mark in marks]


def _parts(books: list[Phrasebook], folded: str) -> list[Span]:
    """The clauses, without their courtesies."""
    for book in books:
        folded = book["joint"].sub(lambda joint: ";" * len(joint[0]), folded)
    parts = []
    for start, end in clauses(folded):
        clause = folded[start:end]
        for book in books:
            clause = book["courtesy"].sub(lambda courtesy: " " * len(courtesy[0]), clause)
        parts += [Span(start + found.start(), start + found.end()) for found in re.finditer(r"\S(.*\S)?", clause)]
    return parts


def _documented(books: list[Phrasebook], passage: Passage, parts: list[Span]) -> list[Command]:
    """Empty unless every clause is one of the documented phrases."""
    commands: list[Command] = []
    for start, end in parts:
        clause, typed = (" ".join(text[start:end].split()) for text in (passage.folded, passage.text))
        wordings = [(action, name) for action, name in _NAMES.items() if action != Action.OFF_RECORD]
        wordings += [(Action.FORGET, "more_subjects")] if commands and commands[-1].subject else []
        matches = (
            (action, found) for action, name in wordings for book in books if (found := book[name].fullmatch(clause))
        )
        action, found = next(matches, (Action.SHOW, None))
        is_echo = passage.folded[end : end + 1] == "?" and start == 0  # "Forget about Tom? Never"
        if found is None or (is_echo and action != Action.SHOW):
            return []
        subject = typed[slice(*kept(found))].strip(_AROUND_SUBJECT)
        commands.append(Command(action, subject if action == Action.FORGET else None))
    return commands
