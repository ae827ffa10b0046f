"""A message with what is known about it. Many sources know only some of the outputs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from training.labels import ATTRIBUTES, EMOTIONS, FLAGS, KINDS, REACHES, RELATIONSHIPS, STANCES, WISHES, Example, Mark
from zhiji.reader.network.weights import NAMED, Labels
from zhiji.text.spelling import fold, language_of

# These are easier to see than the words that stand for them, so the whole message is classed too: by whether it has a
# mark with one of these labels and stances.
_SUMMED_UP = {
    **{
        f"plan_{stance}": {(label, stance) for label in ("event", "goal", "reminder")}
        for stance in ("end", "fix", "done")
    },
    "trouble": {("state", None), ("state", "fix"), ("health_concerns", "fix"), ("medication", "fix")},
}
LABELS = Labels(
    kinds=KINDS,
    emotions=("neutral", *EMOTIONS),
    valences=("neutral", "positive", "negative"),
    flags=(*FLAGS, *_SUMMED_UP),
    stances=(None, *STANCES),
    mentions=(NAMED, "pronoun", *RELATIONSHIPS),
    values=(*ATTRIBUTES, *WISHES, "when", "reminder", "subject"),
)
EVERYTHING = frozenset({"kinds", "emotions", "valences", "marks", "voice", *FLAGS})
LOW = frozenset({"sadness", "anger", "fear", "stressed", "tired"})

_POSSESSIVE = re.compile("(?:my |our |[我俺](?:们|家)?的?)(?=.)")


@dataclass(frozen=True)
class Lesson:
    """`text` and `reply` are folded. `taught` names the outputs that `tags` and `marks` settle."""

    text: str
    tags: frozenset[str]
    taught: frozenset[str]
    marks: tuple[Mark, ...] = ()
    borrowed: tuple[tuple[int, int], ...] = ()
    reply: str | None = None
    known: tuple[tuple[int, int], ...] = ()

    @property
    def language(self) -> str:
        return language_of(self.text) or "en"

    def choice(self, output: str) -> str:
        if output == "valences":
            return "positive" if "joy" in self.tags else "negative" if self.tags & LOW else "neutral"
        return next((tag for tag in getattr(LABELS, output) if tag in self.tags), "neutral")

    def flag(self, name: str) -> bool | None:
        """None where it is not known."""
        if name in _SUMMED_UP:
            is_marked = any((mark.label, mark.stance) in _SUMMED_UP[name] for mark in self.marks)
            return is_marked if "marks" in self.taught else None
        return name in self.tags if name in self.taught else None

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "Lesson":
        """Replaces stretches that do not overlap, and moves the labels with them."""
        edits, text = sorted(edits), self.text
        for start, end, words in reversed(edits):
            text = text[:start] + words + text[end:]

        def move(at: int) -> int:
            return at + sum(len(words) - (end - start) for start, end, words in edits if end <= at)

        marks = (replace(mark, start=move(mark.start), end=move(mark.end)) for mark in self.marks)
        borrowed = tuple((move(start), move(end)) for start, end in self.borrowed)
        return replace(self, text=text, marks=tuple(mark for mark in marks if mark.start < mark.end), borrowed=borrowed)


def partial_lesson(text: str, tags: Iterable[str], taught: Iterable[str]) -> Lesson:
    return Lesson(fold(text), frozenset(tags), frozenset(taught))


def full_lesson(example: Example) -> Lesson:
    text = fold(example.text)
    marks = tuple(_bare(text, mark) for mark in example.marks)
    taught = EVERYTHING - _unlabelled(example)
    return Lesson(text, example.tags, taught, marks, example.borrowed, example.reply and fold(example.reply))


def _unlabelled(example: Example) -> set[str]:
    """Outside the files that are labelled for them, a message's kind still rules some out."""
    if example.conversation.startswith("talk_"):
        return set()
    return set(REACHES) if example.tags & {"past", "remind", "control"} else {"follow_up", "personal"}


def _bare(text: str, mark: Mark) -> Mark:
    """The messages mark both 我妈 and 妈, and the network should not have to guess which."""
    found = _POSSESSIVE.match(text, mark.start, mark.end) if mark.label in RELATIONSHIPS else None
    return replace(mark, start=found.end()) if found else mark
