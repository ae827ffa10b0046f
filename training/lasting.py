"""Fits the lasting and topic heads, and measures them: `python -m training.lasting`."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from zhiji.reader.head import Head
from zhiji.reader.lasting import PASSING, THRESHOLD, LastingReader, clause_features

from training.fitting import SEED, Example, fit, passages, read_sentences, save
from zhiji.models.encoder import Vector
from zhiji.resources import Resources
from zhiji.text.spelling import Span

JOINS = {"en": [", ", ", ", ". ", ". ", "! ", "\n", " and ", ", but ", ", so "], "zh": [*"，，，，。。！ \n"]}
SETTINGS = 3  # Each sentence is seen alone, among random others, and among others of its topic.
FOLDS = 5
TARGET_PRECISION = 0.97
MARKED = re.compile(r"\{(.+?)\}|<(.+?)>")

Plan = list[tuple[Example, str]]  # A message: its sentences, each with what follows it.


@dataclass(frozen=True, slots=True)
class Clause:
    """A labelled sentence as the heads see it in one message."""

    language: str
    features: Vector
    text: str
    pooled: Vector
    kind: str
    topic: str
    fold: int


@dataclass(frozen=True, slots=True)
class Outcome:
    language: str
    probability: float
    lasts: bool


def plan_messages(examples: Sequence[Example], language: str, rng: random.Random) -> Iterator[Plan]:
    yield from ([(example, "")] for example in examples)
    mixed = rng.sample(examples, len(examples))
    by_topic = sorted(rng.sample(examples, len(examples)), key=lambda example: example.label.split()[1])
    for order in (mixed, by_topic):
        while order:
            size = min(rng.choice([2, 2, 3, 4]), len(order))
            yield [(order.pop(), rng.choice(JOINS[language]) if left else "") for left in reversed(range(size))]


def read_clauses(language: str) -> Iterator[Clause]:
    """A message holds sentences of one fold only, so that no held-out sentence is seen even as context."""
    rng = random.Random(SEED)
    examples = read_sentences(f"lasting_{language}_*.txt")
    rng.shuffle(examples)
    for fold in range(FOLDS):
        plans = list(plan_messages(examples[fold::FOLDS], language, rng))
        texts = ("".join(example.text + join for example, join in plan) for plan in plans)
        for plan, passage in zip(plans, passages(texts), strict=True):
            start = 0
            for example, join in plan:
                span = Span(start, start + len(example.text))
                features, text = clause_features(Resources(), passage, span)
                yield Clause(language, features, text, passage.encoding.pool(*span), *example.label.split(), fold)
                start = span.end + len(join)


def fit_lasting(clauses: Sequence[Clause]) -> Head:
    """Passing clauses are one label and each kind is another, so one head gives both answers."""
    examples = [Example(clause.text, clause.kind) for clause in clauses]
    return fit(examples, [clause.features for clause in clauses], c=3, min_count=SETTINGS + 1)


def fit_topic(clauses: Sequence[Clause]) -> Head:
    examples = [Example(clause.text, clause.topic) for clause in clauses]
    return fit(examples, [clause.pooled for clause in clauses], c=3, min_count=SETTINGS + 1, balance=0.5)


def cross_validate(clauses: Sequence[Clause]) -> None:
    outcomes, right_kind, right_topic = [], [], []
    for fold in range(FOLDS):
        rest = [clause for clause in clauses if clause.fold != fold]
        lasting, topic = fit_lasting(rest), fit_topic(rest)
        for clause in (clause for clause in clauses if clause.fold == fold):
            kinds, topics = lasting.predict(clause.features, clause.text), topic.predict(clause.pooled, clause.text)
            outcomes.append(Outcome(clause.language, 1 - kinds.pop(PASSING), clause.kind != PASSING))
            right_topic.append(max(topics, key=topics.get) == clause.topic)
            if clause.kind != PASSING:
                right_kind.append(max(kinds, key=kinds.get) == clause.kind)
    report("Cross-validation", outcomes)
    print(f"Accuracy: kind {np.mean(right_kind):.3f}, topic {np.mean(right_topic):.3f}")


def held_out() -> Iterator[Outcome]:
    reader = LastingReader(Resources())
    examples = read_sentences("held_out_lasting.txt")
    plain = (MARKED.sub(r"\1\2", example.text) for example in examples)
    for example, passage in zip(examples, passages(plain), strict=True):
        for before, marked in enumerate(MARKED.finditer(example.text)):
            span = Span(marked.start() - 2 * before, marked.end() - 2 * before - 2)
            yield Outcome(example.label, reader.read(passage, span).probability, bool(marked[1]))


def report(title: str, outcomes: Sequence[Outcome]) -> None:
    for language in JOINS:
        ranked = sorted(((one.probability, one.lasts) for one in outcomes if one.language == language), reverse=True)
        scores, truth = map(np.array, zip(*ranked, strict=True))
        precise = scores[truth.cumsum() / np.arange(1, len(truth) + 1) >= TARGET_PRECISION].min(initial=1)
        print(f"{title}, {language}, {len(truth)} clauses: precision {TARGET_PRECISION} from {precise:.3f}")
        for threshold in (0.5, 0.8, THRESHOLD):
            kept = truth[scores >= threshold]
            print(f"  at {threshold}: precision {kept.mean():.3f}, recall {kept.sum() / truth.sum():.3f}")


def main() -> None:
    clauses = [clause for language in JOINS for clause in read_clauses(language)]
    save(fit_lasting(clauses), "lasting")
    save(fit_topic(clauses), "topic")
    report("Held-out messages", list(held_out()))
    cross_validate(clauses)


if __name__ == "__main__":
    main()
