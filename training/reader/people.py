"""Rewrites who a message is about. Most messages are about the writer, and the costly mistakes are about others."""

import random
import re
from dataclasses import replace

from training.labels import Mark
from training.reader.lessons import Lesson
from training.reader.sources import RELATIVES

FIRST_PERSON = re.compile(r"\b(?:i|im|ive|id|ill|me|my|mine|myself|we|our|us)\b|[我俺咱]|本人|自己")

_SHARED = {"age", "birthday", "home", "hometown", "job", "employer", "workplace", "education", "allergy", "diet"}
_SHARED |= {"health_concerns", "medication", "likes", "dislikes", "vehicle", "marital_status", "habit", "pets"}
_VERBS = ("live", "work", "take", "love", "like", "hate", "drive", "play", "teach", "enjoy", "own", "run", "eat")
_THIRD = {"i am": " is", "i'm": " is", "im": " is", "i have": " has", "i've": " has", "ive": " has", "my": "'s"}
_THIRD |= {f"i {verb}": f" {verb}{'es' if verb.endswith('ch') else 's'}" for verb in _VERBS}
_THIRD |= {f"i {word}": f" {word}" for word in ("was", "can't", "cant", "got", "grew", "moved", "used", "turned")}
_THIRD |= {"我": ""}
_SUBJECT = re.compile(rf"\b(?:{'|'.join(word for word in _THIRD if word.isascii())})\b|我(?![们家])")
_DROPPED = re.compile("(?:i am|i'm|im|i) |我(?![们家的])")
_SHORT_BYTES = 60
_PRONOUNS = {"en": ("he", "she"), "zh": ("他", "她")}


def about_another(lesson: Lesson, name: str, chance: random.Random) -> Lesson | None:
    """The same statement of a relative, a name or a pronoun, where changing one word does it."""
    found = _SUBJECT.search(lesson.text)
    if not found or not _is_plain(lesson) or len(FIRST_PERSON.findall(lesson.text)) > 1:
        return None
    if found.end() > min(mark.start for mark in lesson.marks):
        return None
    language, label = "en" if found[0].isascii() else "zh", chance.choice(sorted(RELATIVES))
    relative, named = (chance.choice(RELATIVES[label][language]), label), (name, "name")
    pronouns = [] if found[0] == "my" else [[(chance.choice(_PRONOUNS[language]), "pronoun")]]
    mentions = chance.choice([[relative], [named], [named], [relative, named], *pronouns])
    gap = " " * (language == "en")
    words = chance.choice(["my " if gap else "我"] * 3 + [""]) if mentions[0] is relative else ""
    marks = []
    for word, label in mentions:
        marks.append(Mark(found.start() + len(words), found.start() + len(words + word), label, 1))
        words += word + gap
    verb = _THIRD[found[0]]
    if verb in (" is", "'s") and mentions[-1][1] != "pronoun" and chance.random() < 0.3:
        verb = chance.choice(["s", "'s"])
    moved = lesson.edited([(*found.span(), words.rstrip() + verb)])
    return replace(moved, marks=(*marks, *(replace(mark, person=1) for mark in moved.marks)))


def introduces(lesson: Lesson) -> bool:
    return any(mark.label == "name" and mark.person is None for mark in lesson.marks)


def can_carry_on(lesson: Lesson) -> bool:
    found = _SUBJECT.match(lesson.text)
    is_simple = (
        found
        and found[0] != "my"
        and len(FIRST_PERSON.findall(lesson.text)) == 1
        and lesson.tags - {"sensitive"} == {"chat"}
    )
    return bool(is_simple) and _is_plain(lesson) and len(lesson.text.encode()) < _SHORT_BYTES


def carried_on(lesson: Lesson, more: Lesson, chance: random.Random) -> Lesson:
    """`more` goes on about the one person of `lesson`, with a pronoun or with no subject."""
    found, last = _SUBJECT.match(more.text), lesson.marks[-1] if lesson.marks else None
    if not found or not last or {mark.person for mark in lesson.marks if mark.label != "when"} != {1}:
        return lesson
    if (
        lesson.tags - {"sensitive"} != {"chat"}
        or lesson.borrowed
        or FIRST_PERSON.search(lesson.text, lesson.marks[0].end)
    ):
        return lesson
    if found.end() > more.marks[0].start or any(mark.label in ("pronoun", "pets") for mark in lesson.marks):
        return lesson
    genders = {RELATIVES[mark.label].get("gender") for mark in lesson.marks if mark.label in RELATIVES}
    pronouns, verb = _PRONOUNS[more.language], _THIRD[found[0]]
    pronoun = pronouns[0] if "male" in genders else pronouns[1] if "female" in genders else chance.choice(pronouns)
    subject = pronoun + verb if chance.random() < 0.55 else verb.removeprefix(" is").strip()
    stop = chance.choice([". ", ", ", " "] if more.language == "en" else ",。 ") if lesson.text[-1].isalnum() else " "
    end = found.end() + (not subject and more.language == "en")
    more = more.edited([(0, end, lesson.text + stop + subject)])
    marks = (*lesson.marks, *(replace(mark, person=1) for mark in more.marks))
    return replace(lesson, text=more.text, marks=marks, tags=lesson.tags | more.tags)


def without_subject(lesson: Lesson) -> Lesson:
    found = _DROPPED.match(lesson.text)
    if found and _is_plain(lesson) and found.end() <= min(mark.start for mark in lesson.marks):
        return lesson.edited([(*found.span(), "")])
    return lesson


def _is_plain(lesson: Lesson) -> bool:
    is_own = all(mark.label in _SHARED and mark.person is None for mark in lesson.marks)
    return bool(lesson.marks) and is_own and lesson.tags <= {"chat", "task", "sensitive"} and not lesson.borrowed
