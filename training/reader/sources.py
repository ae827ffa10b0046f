"""Reads everything that the reader learns from."""

import random
import re
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training.fitting import read_rows, read_sentences
from training.labels import CONTROLS, FOLDER, Example, read_examples
from training.reader.lessons import EVERYTHING, Lesson, full_lesson, partial_lesson
from zhiji.resources import Resources

RELATIVES = tomllib.loads(Resources().path("relationships.toml").read_text(encoding="utf-8"))

_HELD_OUT_PERCENT = 8
_STRESSED_TIMES = 4
_SAFE = ("risk", "worry", *CONTROLS)
_TONES = {"request": "neutral", "thanks": "neutral", "gripe": "anger", "grief": "sadness strong"}
# How many of each label an epoch draws. The rare ones count as much as the common ones in macro-F1.
_COMMENTS = {"joy": 1500, "neutral": 1200, "anger": 750, "surprise": 600, "sadness": 350, "fear": 120}


class Pool(NamedTuple):
    lessons: list[Lesson]
    drawn: int  # in each epoch

    def draw(self, chance: random.Random) -> list[Lesson]:
        return chance.sample(self.lessons, min(self.drawn, len(self.lessons)))


def read_messages(share: float = 1, stressed: str | None = None) -> tuple[list[Lesson], list[Lesson]]:
    """Those to train on, and those held out. A conversation is never split, and a smaller share is a subset."""
    trained, held_out = [], []
    for path in sorted(FOLDER.glob("*.txt")):
        for example in read_examples(path):
            if not isinstance(example, Example):
                raise ValueError(example)
            lot, place = divmod(zlib.crc32(example.conversation.encode()), 100)
            if place < _HELD_OUT_PERCENT:
                held_out.append(full_lesson(example))
            elif stressed and path.match(stressed):
                trained += [full_lesson(example)] * _STRESSED_TIMES
            elif lot % 100 < share * 100:
                trained.append(full_lesson(example))
    return trained, held_out


def read_requests(data: Path) -> Pool:
    rows = read_rows(data / "requests/oasst-zh.jsonl")
    lines = (FOLDER / "oasst-zh.labels").read_text(encoding="utf-8").splitlines()
    labelled = (line.split() for line in lines if line[:1].isdigit())
    # They hold no spans, but what they quote is not marked.
    taught = EVERYTHING - {"voice", "follow_up", "personal"}
    lessons = [partial_lesson(rows[int(number) - 1]["text"], tags, taught) for number, *tags in labelled]
    return Pool(lessons, 600)


def read_pools(data: Path) -> list[Pool]:
    """The sources that know only some outputs. Public posts teach the emotion, and that they ask for no control."""
    comments = read_rows(data / "mood/goemotions-train.jsonl")
    pools = [
        Pool([_post(row["text"], label) for row in comments if row["label"] == label], drawn)
        for label, drawn in _COMMENTS.items()
    ]
    posts = [_post(row["text"], row["label"]) for row in read_rows(data / "mood/brighter-zh-train.jsonl")]
    own_posts = [_post(one.text, one.label) for one in read_sentences("mood_posts_*.txt")]
    return [
        *pools,
        Pool(posts, 1500),
        Pool(own_posts, 2400),
        Pool(list(_moods()), 1000),
        Pool(list(_risks()), 2900),
        Pool(list(_passing()), 1500),
    ]


def _post(text: str, label: str) -> Lesson:
    """A sad or frightened one may hold a sign of risk that nobody has labelled."""
    return partial_lesson(text, [label], ["emotions", *(CONTROLS if label in ("sadness", "fear") else _SAFE)])


def _moods() -> Iterator[Lesson]:
    for one in read_sentences("mood_chat_*.txt") + read_sentences("mood_tasks_*.txt"):
        tone, *strains = one.label.split()
        tags = [*_TONES.get(tone, tone).split(), *strains]
        yield partial_lesson(one.text, tags, ["emotions", "valences", "stressed", "tired", "risk"])


def _risks() -> Iterator[Lesson]:
    """Their "concern" mixes worry, denial and plain despair, so it says only that there is no risk."""
    for one in read_sentences("crisis_*.txt"):
        taught = ["risk"] if one.label == "concern" else _SAFE
        yield partial_lesson(one.text, ["risk"] if one.label == "crisis" else [], taught)


def _passing() -> Iterator[Lesson]:
    """Sentences that say nothing lasting of the writer. Those about other people would need marks."""
    english, chinese = ("|".join(word for one in RELATIVES.values() for word in one[key]) for key in ("en", "zh"))
    others = re.compile(rf"\b(?:{english}|he|she|his|her|they)s?\b|{chinese}|[他她]")
    lessons = (partial_lesson(one.text, [], ["marks", "risk"]) for one in read_sentences("lasting_*_other.txt"))
    return (lesson for lesson in lessons if not others.search(lesson.text))
