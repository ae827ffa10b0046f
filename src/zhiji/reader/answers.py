"""Whether a reply really put one of Zhiji's questions, and whether the person's answer is a plain yes or no."""

import re

from zhiji.reader.moments import SCANNED_CHARACTERS, questions_in
from zhiji.resources import Resources
from zhiji.storage.records import Asked
from zhiji.text.patterns import fits, found, phrasebooks
from zhiji.text.spelling import sentences

_FOLDER = "commands/answers"
_LONGEST_ANSWER = 80
_NOT_WORDS = re.compile(r"[^\w'?👍👌✅❌]+")


def read_answer(resources: Resources, folded: str, about: Asked | None = None) -> bool | None:
    """A clear yes, a clear no, or None. Every word has to belong to the answer, so "yes, but ..." is neither.

    "Delete it" and "keep it" are a yes or a no according to what was asked.
    """
    if len(folded) > _LONGEST_ANSWER:
        return None
    meanings = {"yes": "yes", "no": "no", "filler": "filler", "hesitation": "hesitation"}
    if about:
        keeps = about == Asked.CONSENT
        meanings |= {
            "keep": "yes" if keeps else "no",
            "pause" if about == Asked.PAUSE else "remove": "no" if keeps else "yes",
        }
    else:
        meanings["affirms"] = "yes"
    books, rest, heard = phrasebooks(resources, _FOLDER), _NOT_WORDS.sub(" ", folded).strip(), set()
    while rest:
        matches = [
            (match.end(), meanings[kind]) for book in books for kind in meanings if (match := book[kind].match(rest))
        ]
        length, meaning = max(matches, default=(0, ""))
        if not length:
            return None
        heard.add(meaning)
        rest = rest[length:].lstrip()
    heard.discard("filler")
    return True if heard == {"yes"} else False if heard - {"hesitation"} == {"no"} else None


def is_erase_phrase(resources: Resources, folded: str) -> bool:
    return fits(phrasebooks(resources, _FOLDER), "erase_phrase", _NOT_WORDS.sub(" ", folded).strip(" '"))


def puts_question(resources: Resources, folded: str, about: Asked) -> bool:
    """A yes must be able to mean nothing else, so the reply may ask no other thing and offer no choice."""
    books, tail = phrasebooks(resources, _FOLDER), folded[-2 * SCANNED_CHARACTERS :]
    if about == Asked.ERASE:
        return found(books, "erase_phrase", tail) or found(books, "asks_forget", tail)
    requests = [tail[start:end] for start, end in sentences(tail) if found(books, "asks_to_confirm", tail[start:end])]
    questions = [*questions_in(resources, tail), *requests]
    return (
        found(books, f"asks_{about}", tail)
        and bool(questions)
        and all(
            (found(books, f"asks_{about}", question) or found(books, "asks_to_confirm", question))
            and not found(books, "asks_otherwise", question)
            for question in questions
        )
    )
