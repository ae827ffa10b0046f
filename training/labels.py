"""Reads the labelled messages of training/messages. Run it on files to check them and count their labels."""

import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("messages")
_DATA = Path(__file__).parents[1] / "src/zhiji/text/data"

KINDS = ("task", "chat", "past", "remind", "answer", "greet", "thanks", "bye", "lull", "control", "program")
EMOTIONS = ("joy", "sadness", "anger", "fear", "surprise")
CONTROLS = (
    *("forget", "forget_last", "erase", "pause", "resume", "off_record"),
    *("checkins_off", "checkins_on", "show", "company", "ban"),
)
REACHES = ("follow_up", "recap", "agenda", "personal")  # Only the files named talk_* are labelled for these.
FLAGS = ("yes", "no", "strong", "stressed", "tired", "risk", "worry", "denial", "sensitive", *CONTROLS, *REACHES)
STANCES = ("doubt", "end", "fix", "done")
WISHES = (
    *("wish", "concise", "detailed", "formal", "casual", "professional", "humorous", "language"),
    *("direct", "story", "deep", "light"),
)
RELATIONSHIPS = (*tomllib.loads((_DATA / "relationships.toml").read_text(encoding="utf-8")), "relative")
ATTRIBUTES = tuple(tomllib.loads((_DATA / "attributes.toml").read_text(encoding="utf-8")))
_LABELS = {*ATTRIBUTES, *RELATIONSHIPS, *WISHES, "pronoun", "when", "reminder", "subject"}
_MARK = re.compile(r"«([^«»‹›]+)\|([^«»‹›|]+)»|‹([^«»‹›]+)›")


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    label: str
    person: int | None = None  # None is the writer, and 0 someone from an earlier message
    stance: str | None = None

    @property
    def is_mention(self) -> bool:
        return self.label in (*RELATIONSHIPS, "pronoun") or (self.label == "name" and bool(self.person))


@dataclass(frozen=True)
class Example:
    text: str
    tags: frozenset[str]
    marks: tuple[Mark, ...]
    borrowed: tuple[tuple[int, int], ...]
    reply: str | None  # the assistant's line just before it
    earlier: "Example | None"  # the writer's message before it
    conversation: str


def read_examples(path: Path) -> Iterator[Example | str]:
    """A line that cannot be read gives its fault in its place."""
    reply, earlier, first = None, None, 1
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line.strip():
            reply, earlier, first = None, None, number
        elif line.startswith(">"):
            reply = line[1:].strip().replace("⏎", "\n")
        elif not line.startswith("#"):
            try:
                yield (earlier := _example(line.replace("⏎", "\n"), reply, earlier, f"{path.stem}:{first}"))
            except ValueError as fault:
                yield f"{path.name}:{number}: {fault}"
            reply = None


def _example(line: str, reply: str | None, earlier: Example | None, conversation: str) -> Example:
    head, _, marked = line.partition(" | ")
    tags = frozenset(head.split())
    if unknown := tags.difference(KINDS, EMOTIONS, FLAGS):
        raise ValueError(f"unknown tags {sorted(unknown)}")
    if len(tags.intersection(KINDS)) != 1 or len(tags.intersection(EMOTIONS)) > 1:
        raise ValueError("it needs one kind, and one emotion at most")
    if "answer" in tags and reply is None:
        raise ValueError("an answer needs the assistant's line before it")
    text, marks, borrowed, position = "", [], [], 0
    for found in _MARK.finditer(marked):
        text += marked[position : found.start()]
        start, text, position = len(text), text + (found[1] or found[3]), found.end()
        if found[3]:
            borrowed.append((start, len(text)))
        else:
            marks.append(_mark(start, len(text), found[2].split()))
    text += marked[position:]
    if not text.strip() or re.search("[«»‹›]", text):
        raise ValueError("the message is empty, or a mark is broken or nested")
    if strays := {mark.person for mark in marks if mark.person} - {m.person for m in marks if m.is_mention}:
        raise ValueError(f"person {min(strays)} is not mentioned in this message; use 0")
    return Example(text, tags, tuple(marks), tuple(borrowed), reply, earlier, conversation)


def _mark(start: int, end: int, words: list[str]) -> Mark:
    label, *rest = words
    people, stances = [int(word) for word in rest if word.isdigit()], [word for word in rest if word in STANCES]
    if label not in _LABELS or len(people) > 1 or len(stances) > 1 or len(people) + len(stances) < len(rest):
        raise ValueError(f"cannot read the label {' '.join(words)!r}")
    mark = Mark(start, end, label, next(iter(people), None), next(iter(stances), None))
    if mark.is_mention and not mark.person:
        raise ValueError(f"{label} needs a person's number")
    return mark


def main(names: list[str]) -> int:
    read = [one for path in map(Path, names or sorted(FOLDER.glob("*.txt"))) for one in read_examples(path)]
    examples, faults = [one for one in read if isinstance(one, Example)], [one for one in read if isinstance(one, str)]
    bare = sum(not example.marks for example in examples)
    print(f"{len(examples)} messages, {bare} with no span, {sum(bool(one.borrowed) for one in examples)} with ‹›")
    print(dict(Counter(tag for example in examples for tag in example.tags).most_common()))
    print(dict(Counter(w for one in examples for m in one.marks for w in (m.label, m.stance) if w).most_common()))
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
