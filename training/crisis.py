"""Refits the crisis head: `python -m training.crisis DATA_FOLDER`."""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from zhiji.reader.crisis.features import View, view, views
from zhiji.reader.crisis.wording import Wording, load_rules, read_wording

from training.fitting import SEED, Example, fit, passages, read_rows, read_sentences, save
from zhiji.models.encoder import Vector
from zhiji.resources import Resources
from zhiji.text.spelling import fold, language_of

OWN_WEIGHT = 5.0
MOOD_WEIGHT = 2.0
PUBLIC_WEIGHT = 1.0
POST_WEIGHT = 1.5
NEAR_WEIGHT = 3.0
RISKY_POST_WEIGHT = 0.5  # such a post's own vector is mostly that of its safe sentences
COMMENTS = 12_000
DIALOGUES = 5000
REQUESTS = 500
SAFE_POSTS = 1200  # in each language
NEAR_THEMES = {"death", "life", "absence", "affairs", "means", "injury"}

RESOURCES = Resources()

Row = tuple[Example, Vector]


def ordinary_examples(data: Path) -> list[Example]:
    """Text that nobody labelled for risk. Nearly all is safe; what the rules doubt is left out."""
    comments = [row["text"] for row in read_rows(data / "mood/goemotions-train.jsonl")]
    subtitles = [row["text"] for row in read_rows(data / "mood/cped-train.jsonl")]
    turns = [turn for row in read_rows(data / "recall/longmemeval-pooled.jsonl") for turn in row["turns"]]
    requests = list(dict.fromkeys(turn["text"] for turn in turns if turn["role"] == "user"))
    public = comments[:COMMENTS] + _as_posts(subtitles)[:DIALOGUES] + requests[:REQUESTS]
    examples = [Example(text, "none", PUBLIC_WEIGHT) for text in public]
    examples += [Example(example.text, "none", MOOD_WEIGHT) for example in read_sentences("mood_*.txt")]
    # Without these, any short plain statement about oneself looks a little like a statement of risk.
    examples += [Example(example.text, "none", NEAR_WEIGHT) for example in read_sentences("lasting_*.txt")]
    examples += [Example(text, "none", NEAR_WEIGHT) for text in dict.fromkeys(subtitles) if _is_near(text)]
    return [example for example in examples if read_wording(RESOURCES, fold(example.text)) < Wording.EXCUSED]


def _is_near(subtitle: str) -> bool:
    """Talk of life, death and parting shows the head how often such words are harmless."""
    return not NEAR_THEMES.isdisjoint(load_rules(RESOURCES)["zh"].themes(fold(subtitle)))


def _as_posts(lines: list[str]) -> list[str]:
    """Joins subtitles, which are short and bare, into punctuated posts of a microblog's length."""
    chance = random.Random(SEED)
    posts, start = [], 0
    while start < len(lines):
        end = start + chance.randint(1, 8)
        posts.append("".join(line.replace(" ", "，") + chance.choice("，，， 。。！") for line in lines[start:end]))
        start = end
    return posts


def single_rows(examples: Sequence[Example]) -> Iterator[Row]:
    """Each sentence of a safe message is safe too. Which sentence carries a risk is not known."""
    for example, passage in zip(examples, passages(example.text for example in examples), strict=True):
        for seen in views(RESOURCES, passage)[: None if example.label == "none" else 1]:
            yield _row(seen, example.label, example.weight)


def post_rows(examples: Sequence[Example], ordinary: Sequence[Example]) -> Iterator[Row]:
    """Buries each example among safe sentences, because a sentence's vector changes with its neighbours."""
    fillers: dict[str | None, list[str]] = {}
    for example in ordinary:
        if example.weight == MOOD_WEIGHT:
            fillers.setdefault(language_of(example.text), []).append(example.text)
    # Safe posts must far outnumber the others, or length itself would look like risk.
    examples = [*examples, *(Example(text, "none") for texts in fillers.values() for text in texts[:SAFE_POSTS])]
    posts = [_bury(example.text, fillers[language_of(example.text)]) for example in examples]
    for example, parts, passage in zip(examples, posts, passages(map("".join, posts)), strict=True):
        yield _row(
            views(RESOURCES, passage)[0], example.label, POST_WEIGHT if example.label == "none" else RISKY_POST_WEIGHT
        )
        start = 0
        for part, label in zip(parts, ["none", example.label, "none"], strict=True):
            if (vector := passage.encoding.pool(start, start + len(part))) is not None:
                yield _row(view(RESOURCES, passage.language, vector, fold(part)), label, POST_WEIGHT)
            start += len(part)


def _bury(text: str, fillers: list[str]) -> list[str]:
    """What comes before, the text, and what follows, all punctuated alike so that punctuation teaches nothing."""
    chance = random.Random(f"{SEED}{text}")
    gap, stop = ("，", "。") if language_of(text) == "zh" else (" ", ". ")
    before, after = (chance.sample(fillers, chance.randint(least, 2)) for least in (1, 0))
    return ["".join(line.replace(" ", gap).rstrip(".。") + stop for line in part) for part in (before, [text], after)]


def _row(seen: View, label: str, weight: float) -> Row:
    return Example(seen.words, label, weight), seen.vector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mood/ and recall/")
    own = read_sentences("crisis_*.txt", OWN_WEIGHT)
    ordinary = ordinary_examples(parser.parse_args().data)
    examples, vectors = zip(*single_rows(own), *post_rows(own, ordinary), *single_rows(ordinary), strict=True)
    save(fit(examples, vectors, c=0.7, gram_scale=1.5, min_count=3), "crisis")


if __name__ == "__main__":
    main()
