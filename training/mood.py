"""Refits the mood heads: `python -m training.mood DATA_FOLDER`."""

import argparse
import random
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from zhiji.reader.mood.features import gather
from zhiji.reader.mood.tones import POST

from training.fitting import SEED, SENTENCES, Example, fit, passages, read_rows, read_sentences, save
from zhiji.models.encoder import Vector
from zhiji.resources import Resources
from zhiji.text.spelling import language_of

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


def describe(examples: Sequence[Example]) -> tuple[list[Example], list[Vector]]:
    """Each example as the heads will see it: the speaker's own words, and their features."""
    seen, vectors = [], []
    for example, passage in zip(examples, passages(example.text for example in examples), strict=True):
        evidence = gather(Resources(), passage)
        if evidence.passage.folded.strip():
            seen.append(replace(example, text=evidence.passage.folded))
            vectors.append(evidence.vector)
    return seen, vectors


def as_tones(examples: Sequence[Example], weight: float) -> list[Example]:
    return [Example(example.text, example.label.split()[0], example.weight * weight) for example in examples]


def as_posts(examples: Sequence[Example], weight: float) -> list[Example]:
    return [Example(example.text, POST, weight) for example in examples]


def as_strains(examples: Sequence[Example]) -> list[Example]:
    return [replace(example, label=example.label.partition(" ")[2] or "none") for example in examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds mood/goemotions-train.jsonl")
    comments = read_goemotions(parser.parse_args().data / "mood" / "goemotions-train.jsonl")
    posts = read_sentences("mood_posts_*.txt")
    chat = read_sentences("mood_chat_*.txt") + read_sentences("mood_tasks_*.txt")
    framed_chat = chat + reframe(chat)

    examples = as_strains(framed_chat + posts)
    save(fit(*describe(examples), c=10, balance=0.5), "mood_strain")

    some_comments = random.Random(SEED).sample(comments, 12000)
    examples = as_tones(framed_chat, 1) + as_tones(posts, 0.3) + as_posts(posts, 1) + as_posts(some_comments, 0.7)
    save(fit(*describe(examples), c=8, min_count=3, balance=0.25), "mood_chat")

    # The English comments far outnumber the Chinese posts.
    examples = comments + as_tones(posts, 5) + as_tones(chat, 1)
    save(fit(*describe(examples), c=1, gram_scale=1.4, min_count=3, balance=0.3), "mood_post")


if __name__ == "__main__":
    main()
