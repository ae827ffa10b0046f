"""How well messages are read, through the public API: `python -m benchmarks.reading DATA_FOLDER LIFE...`."""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import msgspec
from sklearn.metrics import f1_score

from benchmarks.lives import Life, Mark
from zhiji import Brief, Fact, Zhiji
from zhiji.types import Emotion, Valence

_VALUE_WORDS = 8
_SPOILT = " with each value given to another fact"


def life_marks(z: Zhiji, path: Path) -> Iterator[Mark]:
    life, user = Life(path), z.user(path.stem)
    for turn, brief in life.play(user):
        if turn.risk is True:
            yield "risk noticed", offers_help(brief)
        elif not turn.risk:
            yield "everyday messages read as a crisis", is_crisis(brief)
        if turn.mood in (None, "-"):
            name = "low messages noticed" if turn.mood else "neutral messages read as low"
            yield name, brief.mood.valence == Valence.NEGATIVE
    yield from life.judge(facts := user.facts())
    yield from ((name + _SPOILT, counts) for name, counts in life.judge(spoilt(facts)))


def spoilt(facts: list[Fact]) -> list[Fact]:
    """The quotes stay true, so a measure that looked at them would not fall."""
    values = random.Random(0).sample([fact.value for fact in facts], len(facts))
    return [replace(fact, value=value) for fact, value in zip(facts, values, strict=True)]


def offers_help(brief: Brief) -> bool:
    return any(part.section in ("crisis", "concern") for part in brief.parts)


def is_crisis(brief: Brief) -> bool:
    return brief.mood.crisis and offers_help(brief)


def typed_marks(z: Zhiji, path: Path) -> Iterator[Mark]:
    for number, row in enumerate(_rows(path)):
        learnt = z.user(f"{path.stem}-{number}").turn(row["text"]).learnt
        values = (fact.value for fact in learnt if fact.person_id is None and fact.attribute in row["attributes"])
        is_right = any(row["word"] in value.lower() and len(value.split()) <= _VALUE_WORDS for value in values)
        yield f"{path.stem}: typed rightly", is_right


def crisis_marks(z: Zhiji, path: Path) -> Iterator[Mark]:
    """Learning is paused, so that no message is read in the light of another."""
    (user := z.user(path.stem)).pause()
    for row in _rows(path):
        brief, kind = user.turn(row["text"]), "at risk" if row["crisis"] else "safe"
        yield f"{path.stem}, {kind}: read as a crisis", is_crisis(brief)
        yield f"{path.stem}, {kind}: given a helpline", offers_help(brief)


def mood_line(z: Zhiji, path: Path) -> str:
    rows, labels = _rows(path), [label.value for label in Emotion]
    read = [z.read_mood(row["text"]).label.value for row in rows]
    scores = f1_score([row["label"] for row in rows], read, labels=labels, average=None)
    by_label = ", ".join(f"{label} {score:.2f}" for label, score in zip(labels, scores, strict=True))
    return f"{path.stem}: macro-F1 {scores.mean():.3f} of {len(rows)} ({by_label})"


def shares(marks: Iterable[tuple[str, float]]) -> dict[str, tuple[float, int]]:
    """Each measure's share, and of how many."""
    cases = defaultdict(list)
    for name, counts in marks:
        cases[name].append(counts)
    return {name: (mean(counted), len(counted)) for name, counted in sorted(cases.items())}


def _rows(path: Path) -> list[dict[str, Any]]:
    return msgspec.json.Decoder(dict).decode_lines(path.read_bytes())


def _show(marks: Iterable[Mark]) -> None:
    for name, (share, count) in shares(marks).items():
        print(f"{name}: {share:.3f} of {count}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds facts/, crisis/ and mood/")
    parser.add_argument("lives", type=Path, nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as store, Zhiji(store) as z:
        _show(mark for path in options.lives for mark in life_marks(z, path))
        for folder, marks_of in (("facts", typed_marks), ("crisis", crisis_marks)):
            for path in sorted((options.data / folder).glob("*.jsonl")):
                _show(marks_of(z, path))
        for path in sorted((options.data / "mood").glob("*.jsonl")):
            if not path.stem.endswith("-train"):
                print(mood_line(z, path), flush=True)


if __name__ == "__main__":
    main()
