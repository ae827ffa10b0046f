"""Refits the mood heads: `python -m training.mood DATA_FOLDER`."""

import argparse
import random
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from training.fitting import SEED, SENTENCES, Example, fit, passages, read_rows, read_sentences, save
from zhiji.models.encoder import Vector
from zhiji.resources import Resources
from zhiji.understand.mood_cues import load_lexicon
from zhiji.understand.mood_features import features
from zhiji.understand.text import language_of

# Forum comments outnumber the project's sentences, but chat is what the heads will read.
OWN_WEIGHT = 3.0
# GoEmotions' finer tags that have a tone of their own; the rest take their label's.
FINE_TONES = {
    "gratitude": "thanks",
    "approval": "approval",
    "caring": "approval",
    "desire": "approval",
    "optimism": "approval",
    "annoyance": "gripe",
    "disapproval": "gripe",
    "grief": "grief",
    "curiosity": "curiosity",
    "confusion": "curiosity",
    "realization": "curiosity",
}


def read_goemotions(path: Path) -> list[Example]:
    examples = []
    for row in read_rows(path):
        tones = {FINE_TONES.get(tag, row["label"]) for tag in row["fine"]}
        examples.append(Example(row["text"], row["label"] if row["label"] in tones else min(tones)))
    return examples


def reframe(examples: Sequence[Example]) -> list[Example]:
    """A copy of each example inside a greeting, thanks, sarcasm or question that leaves its tone as it is."""
    frames = tomllib.loads((SENTENCES / "mood_frames.toml").read_text(encoding="utf-8"))
    chance = random.Random(SEED)
    framed = []
    for example in examples:
        groups = frames.get(language_of(example.text), {})
        fitting = [group for tones, group in groups.items() if example.label.split()[0] in tones.split()]
        framed += [replace(example, text=chance.choice(group).format(example.text), weight=0.5) for group in fitting]
    return framed


def describe(examples: Sequence[Example]) -> list[Vector]:
    lexicon = load_lexicon(Resources())
    return [features(passage, lexicon.cues(passage.folded)) for passage in passages(one.text for one in examples)]


def fit_tones(own: Sequence[Example], folder: Path) -> None:
    examples = [replace(one, label=one.label.split()[0], weight=one.weight * OWN_WEIGHT) for one in own]
    examples += read_goemotions(folder / "mood" / "goemotions-train.jsonl")
    save(fit(examples, describe(examples), c=1.0, min_count=3, balance=0.3), "mood")


def fit_strain(own: Sequence[Example]) -> None:
    examples = [replace(one, label=one.label.partition(" ")[2] or "none") for one in own]
    save(fit(examples, describe(examples), c=10.0, balance=0.5), "mood_strain")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds mood/goemotions-train.jsonl")
    folder = parser.parse_args().data
    own = read_sentences("mood_*.txt")
    own += reframe(read_sentences("mood_chat_*.txt") + read_sentences("mood_tasks_*.txt"))
    fit_strain(own)
    fit_tones(own, folder)


if __name__ == "__main__":
    main()
