"""Refits recall's relevance bar: `python -m training.recall DATA_FOLDER`.

Each message is asked of histories of several sizes. A logistic regression learns to tell the memory that it bears on
from the nearest ones that it does not.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count, product
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from training.fitting import SEED, passages, read_rows, read_sentences
from zhiji.reader.passage import Passage
from zhiji.recall.query import read_query
from zhiji.recall.relevance import nearest, signs_of_relevance, worth_telling
from zhiji.recall.trace import trace_of
from zhiji.recall.trace_index import TraceIndex
from zhiji.resources import Resources
from zhiji.storage.records import Trace
from zhiji.text.spelling import Span

RESOURCES = Resources()
DAY = date(2025, 1, 1)
# Memories, then other messages, in each history.
HISTORIES = [(3, 0)] * 40 + [(12, 0)] * 10 + [(40, 0)] * 4 + [(40, 200), (40, 200), (80, 1000)]
UNRELATED_PER_MEMORY = 2
NEAREST = 5
# A missed memory costs more than a stray one, which the chat model can ignore.
RELATED_WEIGHT = 4.0


@dataclass(frozen=True, slots=True)
class Memory:
    subject: str
    trace: Trace
    fact: Trace | None
    messages: list[Passage]


@dataclass(frozen=True, slots=True)
class Pair:
    signs: dict[str, float]
    is_related: bool
    message: str
    asked: int  # shared by the pairs of one message in one history
    has_answer: bool


def read_memories() -> list[Memory]:
    labels = RESOURCES.load("attributes.toml", dict[str, dict[str, object]])
    examples = read_sentences("recall_pairs.txt")
    lines = [list(passages(example.text.split(" | "))) for example in examples]
    memories = []
    for at, (example, (said, *messages)) in enumerate(zip(examples, lines, strict=True)):
        subject, _, attribute = example.label.partition(" ")
        fact = None
        if attribute:
            label = f"{labels[attribute]['en']} {labels[attribute]['zh']}"
            fact = trace_of(RESOURCES, said, DAY, span=Span(0, len(said.text)), label=label)
            # Lines come in twos, English then Chinese, so the twin's first message asks across languages.
            messages.append(lines[at ^ 1][1])
        memories.append(Memory(subject, trace_of(RESOURCES, said, DAY), fact, messages))
    return memories


def read_long_memories(data: Path) -> list[Memory]:
    """LongMemEval's questions that one message of the user's answers."""
    memories = []
    for history in read_rows(data / "recall/longmemeval-pooled.jsonl"):
        texts = {turn["id"]: turn["text"] for turn in history["turns"] if turn["role"] == "user"}
        for question in history["questions"]:
            if len(question["evidence"]) == 1 and (text := texts.get(question["evidence"][0])):
                said, asked = passages([text, question["text"]])
                memories.append(Memory(text, trace_of(RESOURCES, said, DAY), None, [asked]))
    return memories


def read_filler() -> list[Trace]:
    texts = [example.text for example in read_sentences("mood_chat_*.txt") if example.label != "request"]
    return [trace_of(RESOURCES, passage, DAY) for passage in passages(texts)]


def collect(kinds: list[list[Memory]], unrelated: list[Passage], filler: list[Trace]) -> Iterator[Pair]:
    chance, asked = random.Random(SEED), count()
    for memories, (size, filled) in product(kinds, HISTORIES):
        held, as_facts = chance.sample(memories, size), not filled and chance.random() < 0.5
        traces = [(as_facts and memory.fact) or memory.trace for memory in held]
        traces += chance.sample(filler, min(filled, len(filler)))
        index = TraceIndex((str(row), trace) for row, trace in enumerate(traces))
        for row, memory in enumerate(held):
            others = {at for at, other in enumerate(held) if other.subject != memory.subject}
            for message in memory.messages:
                yield from _pairs(index, message, next(asked), row, others)
        for message in chance.sample(unrelated, min(len(traces) * UNRELATED_PER_MEMORY, len(unrelated))):
            yield from _pairs(index, message, next(asked), None, set(range(len(index))))


def _pairs(index: TraceIndex, message: Passage, asked: int, answer: int | None, unrelated: set[int]) -> Iterator[Pair]:
    query = read_query(RESOURCES, index, message)
    near = [row for row in nearest(index, query, NEAREST).tolist() if row in unrelated]
    rows = np.array(near if answer is None else [answer, *near], np.intp)
    signs = signs_of_relevance(index, query, rows, index.word_likeness(query.words, rows))
    for at in np.flatnonzero(worth_telling(query, np.array([index.trace(row).marks for row in rows], np.uint8))):
        values = {name: float(np.broadcast_to(sign, len(rows))[at]) for name, sign in signs.items()}
        yield Pair(values, bool(rows[at] == answer), message.text, asked, answer is not None)


def fit(pairs: list[Pair]) -> dict[str, float]:
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000, class_weight={True: RELATED_WEIGHT, False: 1})
    model.fit([list(pair.signs.values()) for pair in pairs], [pair.is_related for pair in pairs])
    return dict(zip(pairs[0].signs, model.coef_[0].round(2).tolist(), strict=True))


def cross_validate(pairs: list[Pair], folds: int = 5) -> None:
    """No message is in both the fitted and the scored part."""
    fold_of = {message: at % folds for at, message in enumerate(sorted({pair.message for pair in pairs}))}
    found, strayed = [], {}
    for fold in range(folds):
        weights = fit([pair for pair in pairs if fold_of[pair.message] != fold])
        for pair in (pair for pair in pairs if fold_of[pair.message] == fold):
            clears = sum(weights[name] * value for name, value in pair.signs.items()) > 0
            if pair.is_related:
                found.append(clears)
            elif not pair.has_answer:
                strayed[pair.asked] = strayed.get(pair.asked, False) or clears
    print(f"Related memories that clear the bar: {np.mean(found):.2f} of {len(found)}")
    print(f"Unrelated messages that bring any: {np.mean(list(strayed.values())):.2f} of {len(strayed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    unrelated = list(passages(example.text for example in read_sentences("recall_unrelated.txt")))
    pairs = list(collect([read_memories(), read_long_memories(parser.parse_args().data)], unrelated, read_filler()))
    cross_validate(pairs)
    lines = ["# Log-odds that a text bears on a query. Written by `python -m training.recall`."]
    lines += [f"{name} = {weight}" for name, weight in fit(pairs).items()]
    Resources().path("recall/relevance.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
