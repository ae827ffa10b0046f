"""What kind of moment a message makes, and the questions that a reply asks."""

import re
from enum import StrEnum

from zhiji.resources import Resources
from zhiji.text.patterns import found, phrasebooks
from zhiji.text.spelling import HAN, sentences

# Company is kept in short messages; only this much of a long one is read for it.
SCANNED_CHARACTERS = 600
_SMALL_TALK_CHARACTERS = 60
_NOT_WORDS = re.compile(r"[^\w']+")
_TERM = re.compile(f"(?=([{HAN}]{{2}}))|\\b([a-z]{{4,5}})[a-z]*", re.ASCII)
_ASKS = re.compile(r"\?[!\"')」』]*$")


class Moment(StrEnum):
    TASK = "task"  # a request, a question, or material to work on
    GREETING = "greeting"
    LULL = "lull"
    THANKS = "thanks"
    FAREWELL = "farewell"
    PERSONAL = "personal"  # about their own life
    OTHER = "other"


SMALL_TALK = (Moment.GREETING, Moment.LULL, Moment.THANKS)
_KINDS = {
    Moment.TASK: ("task", "past", "remind", "program"),
    Moment.GREETING: ("greet",),
    Moment.LULL: ("lull",),
    Moment.THANKS: ("thanks",),
    Moment.FAREWELL: ("bye",),
    Moment.PERSONAL: ("chat",),
    Moment.OTHER: ("answer", "control"),
}


def says(resources: Resources, name: str, folded: str) -> bool:
    """Whether a pattern of data/moments occurs in the text."""
    return found(phrasebooks(resources, "moments"), name, folded[:SCANNED_CHARACTERS])


def is_only(resources: Resources, name: str, folded: str) -> bool:
    """Whether the text is that pattern of data/moments, once or more, and otherwise filler."""
    if len(folded) > _SMALL_TALK_CHARACTERS:
        return False
    books, rest, heard = phrasebooks(resources, "moments"), _NOT_WORDS.sub(" ", folded), 0
    for book in books:
        rest, count = book[name].subn(" ", rest)
        heard += count
    if not heard:
        return False
    for book in books:
        rest = book["filler"].sub("", rest)
    return not rest.strip()


def moment_of(kinds: dict[str, float]) -> Moment:
    """`kinds` are the network's. Several of them make one moment."""
    chances = {moment: sum(kinds[kind] for kind in names) for moment, names in _KINDS.items()}
    return max(chances, key=chances.__getitem__)


def questions_in(resources: Resources, folded: str) -> list[str]:
    """The sentences near the end of a reply that ask something, in order."""
    tail = folded[-SCANNED_CHARACTERS:]
    lines = (tail[start:end] for start, end in sentences(tail))
    return [line for line in lines if _ASKS.search(line) or says(resources, "inviting", line)]


def overlap(folded: str, other: str) -> float:
    """The share of a text's longer words, or pairs of characters, that another has too."""
    terms = set(_TERM.findall(folded))
    return len(terms.intersection(_TERM.findall(other))) / len(terms) if terms else 0.0
