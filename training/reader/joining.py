"""Makes one message of two. The written ones are short, and real ones often run on."""

import random
from dataclasses import replace

from training.labels import EMOTIONS, FLAGS, KINDS
from training.reader.lessons import Lesson
from training.reader.people import FIRST_PERSON

JOINS = {
    "en": [". ", ". ", ". ", ", ", " ", "\n", ". also ", " and ", ". btw "],
    "zh": [*",,,。。   \n", "", "", " 对了", ",另外", "然后", ",那个", "就是"],
}


def leans_back(lesson: Lesson) -> bool:
    """Whether a message before it would change who it is about."""
    return any(mark.person == 0 or mark.label == "pronoun" for mark in lesson.marks)


def join(one: Lesson, other: Lesson, chance: random.Random) -> Lesson:
    """In either order; `one` alone where both orders would change whose a fact is."""
    orders = [pair for pair in ((one, other), (other, one)) if _may_follow(*pair)]
    if not orders:
        return one
    first, second = chance.choice(orders)
    tags, taught = first.tags | second.tags, first.taught & second.taught
    taught = (taught | tags.intersection(FLAGS)) - {"follow_up", "personal"}
    if len(tags.intersection(EMOTIONS)) > 1:
        taught -= {"emotions", "valences"} if "joy" in tags else {"emotions"}
    if len(kinds := tags.intersection(KINDS)) > 1 and kinds != {"task", "chat"}:
        taught -= {"kinds"}
    head = first.text + chance.choice(JOINS[one.language] if first.text[-1].isalnum() else "   \n")
    second = second.edited([(0, 0, head)])
    people = max((mark.person or 0 for mark in first.marks), default=0)
    marks = (replace(mark, person=mark.person and mark.person + people) for mark in second.marks)
    return Lesson(second.text, tags, taught, (*first.marks, *marks), first.borrowed + second.borrowed)


def _may_follow(first: Lesson, second: Lesson) -> bool:
    if any(end >= len(first.text) - 1 for _, end in first.borrowed):
        return False
    if not any(mark.person is not None for mark in first.marks):
        return not leans_back(second) or not first.marks
    own = [mark.start for mark in second.marks if mark.person is None]
    return not leans_back(second) and (not own or bool(FIRST_PERSON.search(second.text, 0, min(own))))
