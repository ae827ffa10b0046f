"""Makes each epoch's messages differ from the last one's. Case needs nothing, as all text is folded."""

import random
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from functools import reduce
from pathlib import Path

from training.labels import CONTROLS, KINDS, Mark
from training.reader.joining import JOINS, join, leans_back
from training.reader.lessons import EVERYTHING, LOW, Lesson, fold, partial_lesson
from training.reader.people import about_another, can_carry_on, carried_on, introduces, without_subject
from training.reader.sources import RELATIVES
from zhiji.reader.network.spans import is_unspaced

_FRAMES = tomllib.loads(Path(__file__).with_name("frames.toml").read_text(encoding="utf-8"))
_VALUES = tomllib.loads(Path(__file__).with_name("values.toml").read_text(encoding="utf-8"))
# Labels whose values can stand in for each other, with how often they do.
_SWAPPED = {"name": 0.7, "nickname": 0.4, "allergy": 0.4, "medication": 0.4, "home": 0.4, "hometown": 0.4}
_SWAPPED |= {"job": 0.3, "employer": 0.3, "workplace": 0.3, "health_concerns": 0.25, "pets": 0.25, "vehicle": 0.25}
_SWAPPED |= {"likes": 0.3, "dislikes": 0.3, "subject": 0.2, "reminder": 0.2, "birthday": 0.2}
_SWAPPED |= {"diet": 0.25, "goal": 0.2, "education": 0.1, "when": 0.2, "habit": 0.15, "event": 0.3, "state": 0.15}
_POINTING = ("event", "goal", "reminder")  # With a stance, these may be a mere "it".
_ALIKE = {"nickname": "name", "hometown": "home", "workplace": "home", "dislikes": "likes"}
_PUNCTUATION = re.compile(r"(?<=\w)'(?=\w)|[,.!?;:、。]+(?: +|$)|(?<=[^\x00-\x7f])[,!?;:、。]+")
_GAP = re.compile(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])")
_SPELT_OUT = {"im": "i am", "ive": "i have", "dont": "do not", "cant": "cannot", "thats": "that is", "hes": "he is"}
_CONTRACTION = re.compile(r"\b(?:i'?m|i'?ve|don'?t|can'?t|that'?s|he'?s)\b")
_STOPS = {"en": ".", "zh": "。"}


def _is_a_value(mark: Mark) -> bool:
    return mark.stance is None or mark.label not in _POINTING


class Augmenter:
    def __init__(self, messages: list[Lesson], chance: random.Random) -> None:
        self._chance = chance
        self._values: dict[tuple[str, bool], list[str]] = defaultdict(list)
        self._own: dict[str, list[Lesson]] = defaultdict(list)
        self._questions: dict[str, list[str]] = defaultdict(list)
        pairs = {(label, value) for label, values in _VALUES.items() for value in re.split(r",\s+", values.strip())}
        for lesson in messages:
            pairs.update((mark.label, lesson.text[mark.start : mark.end]) for mark in filter(_is_a_value, lesson.marks))
            if lesson.reply and "?" in lesson.reply:
                self._questions[lesson.language].append(lesson.reply)
            if lesson.tags & {"task", "chat"} and not lesson.tags & {*CONTROLS, "risk", "worry"}:
                self._own[lesson.language] += [] if lesson.borrowed or leans_back(lesson) else [lesson]
        self._low = {language: [one for one in own if one.tags & LOW] for language, own in self._own.items()}
        self._plain = {language: list(filter(can_carry_on, own)) for language, own in self._own.items()}
        self._risky = [lesson for lesson in messages if "risk" in lesson.tags]
        for label, value in sorted(pairs):
            self._values[_ALIKE.get(label, label), is_unspaced(value)].append(value)

    def vary(self, lesson: Lesson) -> Lesson:
        if "emotions" in lesson.taught and "valences" not in lesson.taught:  # A post is left as its raters saw it.
            return lesson
        lesson, is_introduction = self._recast(lesson), introduces(lesson)
        if "marks" in lesson.taught and "chat" in lesson.tags and lesson.marks and self._odds(0.04):
            lesson = self._offered(lesson)
        elif "chat" in lesson.tags and "marks" in lesson.taught and not lesson.borrowed and self._odds(0.15):
            lesson = self._sociable(lesson)
        if self._odds(0.3):
            lesson = self._carried_on(lesson)
        if lesson.language == "en" and self._odds(0.12):
            lesson = self._spelt_out(lesson)
        if not lesson.tags & {"answer", "control", "program", "follow_up"} and self._odds(
            0.35 if lesson.marks else 0.15
        ):
            for _ in range(self._chance.choice([1, 1, 1, 2, 2, 3])):
                lesson = join(lesson, self._recast(self._chance.choice(self._own[lesson.language])), self._chance)
        if lesson.marks and not lesson.reply and not lesson.borrowed and self._odds(0.4 if is_introduction else 0.04):
            lesson = lesson.edited([(0, 0, fold(self._chance.choice(_FRAMES["greetings"][lesson.language])))])
        if lesson.choice("emotions") == "neutral" and self._odds(0.6):
            # Nine chat messages in ten are neutral, which would drown the other emotions.
            lesson = replace(lesson, taught=lesson.taught - {"emotions"})
        if self._odds(0.25):
            lesson = self._strip(lesson)
        elif self._odds(0.25):
            lesson = self._punctuate(lesson)
        if self._odds(0.12) and not lesson.reply and lesson.tags & set(KINDS) and not lesson.tags & {"lull", "thanks"}:
            # Assistants ask something after nearly everything, and most of it goes unanswered.
            lesson = replace(lesson, reply=self._chance.choice(self._questions[lesson.language] or [None]))
        names = [mark for mark in lesson.marks if mark.label == "name" and mark.is_mention]
        # A firm or a town may share its name with someone whom they know.
        namesakes = [mark for mark in lesson.marks if mark.label in ("employer", "home") and self._odds(0.15)]
        known = sorted((mark.start, mark.end) for mark in (*names, *namesakes) if self._odds(0.45))
        return replace(lesson, known=tuple(known))

    def framed(self) -> Lesson:
        """Statements in a frame that is not the writer's, now and then longer than a window."""
        language = self._chance.choice(sorted(self._own))
        count = self._chance.randint(6, 12) if self._odds(0.05) else self._chance.choice([1, 1, 1, 2])
        drawn = self._chance.choices(self._own[language], k=count * 3)
        told = sorted(drawn, key=lambda one: not (one.marks and "chat" in one.tags))[:count]
        words = self._chance.choice(JOINS[language][:5]).join(self._swap(one).text for one in told)
        taught = EVERYTHING - {"sensitive", "personal"}
        frame = partial_lesson(self._chance.choice(_FRAMES["borrowed"][language]), ["task"], taught)
        start = frame.text.index("{}")
        return replace(frame, borrowed=((start, start + 2),)).edited([(start, start + 2, words)])

    def topical(self) -> Lesson:
        """A request that names a place, a firm or an illness, so that the word alone is no fact."""
        label, language = self._chance.choice(sorted(_FRAMES["topical"])), self._chance.choice(sorted(self._own))
        value = self._chance.choice(self._values[label, language == "zh"])
        return partial_lesson(
            self._chance.choice(_FRAMES["topical"][label][language]).format(value), ["task"], EVERYTHING - {"personal"}
        )

    def outpouring(self) -> Lesson:
        """Long distress, with or without one sign of risk in it, so that length and pain alone are not that sign."""
        language = self._chance.choice(["en", "en", "zh"])
        parts = self._chance.choices(self._low[language], k=self._chance.randint(2, 6))
        if self._odds(0.35):
            parts[0] = self._chance.choice([one for one in self._risky if one.language == language])
        return reduce(lambda one, other: join(one, other, self._chance), map(self._punctuate, parts))

    def _recast(self, lesson: Lesson) -> Lesson:
        if self._odds(0.25):
            name = self._chance.choice(self._values["name", lesson.language == "zh"])
            lesson = about_another(lesson, name, self._chance) or lesson
        elif self._odds(0.15):
            lesson = without_subject(lesson)
        return self._swap(lesson)

    def _offered(self, lesson: Lesson) -> Lesson:
        """After a request in which the words stay the writer's own."""
        request = fold(self._chance.choice(_FRAMES["own"][lesson.language]))
        return replace(
            lesson.edited([(0, 0, request)]),
            tags=lesson.tags - {"chat"} | {"task"},
            taught=lesson.taught - {"personal"},
        )

    def _sociable(self, lesson: Lesson) -> Lesson:
        """Otherwise only pasted letters would open with "Hello, I am"."""
        before, after = (fold(self._chance.choice(_FRAMES[side][lesson.language])) for side in ("opening", "closing"))
        lesson = self._punctuate(lesson)
        return replace(lesson, text=lesson.text + after * self._odds(0.4)).edited([(0, 0, before)])

    def _carried_on(self, lesson: Lesson) -> Lesson:
        """More about the person just spoken of, which must not become the writer's."""
        return carried_on(lesson, self._swap(self._chance.choice(self._plain[lesson.language])), self._chance)

    def _spelt_out(self, lesson: Lesson) -> Lesson:
        found = _CONTRACTION.finditer(lesson.text)
        return lesson.edited((*one.span(), _SPELT_OUT[one[0].replace("'", "")]) for one in found)

    def _odds(self, odds: float) -> bool:
        return self._chance.random() < odds

    def _swap(self, lesson: Lesson) -> Lesson:
        swaps: dict[str, str] = {}
        edits = []
        for mark in lesson.marks:
            value = lesson.text[mark.start : mark.end]
            if _is_a_value(mark) and self._odds(_SWAPPED.get(mark.label, 0)):
                others = self._values[_ALIKE.get(mark.label, mark.label), is_unspaced(value)]
                swaps.setdefault(value, self._chance.choice(others or [value]))
            edits.append((mark.start, mark.end, swaps.get(value, value)))
        marks = list(lesson.marks)
        for at, mark in enumerate(marks):
            if mark.label in RELATIVES and sum(one.label == mark.label for one in marks) == 1 and self._odds(0.25):
                label, word = self._relative(mark, "zh" if is_unspaced(edits[at][2]) else "en")
                marks[at], edits[at] = replace(mark, label=label), (mark.start, mark.end, word)
        return replace(lesson, marks=tuple(marks)).edited(edits)

    def _relative(self, mark: Mark, language: str) -> tuple[str, str]:
        gender = RELATIVES[mark.label].get("gender")
        alike = [label for label, one in RELATIVES.items() if one.get("gender") == gender]
        label = self._chance.choice(alike) if self._odds(0.6) else mark.label
        return label, self._chance.choice(RELATIVES[label][language])

    def _strip(self, lesson: Lesson) -> Lesson:
        """As dictated, or typed in a hurry."""
        gap = self._chance.choice(["", " "]) if lesson.language == "zh" else " "
        found = _PUNCTUATION.finditer(lesson.text.rstrip())
        edges = {edge for mark in lesson.marks for edge in (mark.start, mark.end)}
        edges.update(*lesson.borrowed)
        edits = [(*one.span(), "" if one[0] == "'" or one.end() == len(lesson.text) else gap) for one in found]
        edits = [edit for edit in edits if edges.isdisjoint(range(edit[0] + (edit[2] != ""), edit[1]))]
        stripped = lesson.edited(edits)
        return stripped if stripped.text.strip() else lesson

    def _punctuate(self, lesson: Lesson) -> Lesson:
        text = _GAP.sub(",", lesson.text)
        return replace(lesson, text=text + _STOPS[lesson.language] * text[-1].isalnum())
