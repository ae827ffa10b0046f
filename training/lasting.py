"""Fits the lasting, lasting_kind and topic heads, and measures them: `python -m training.lasting`."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from training.fitting import SEED, Example, fit, passages, read_sentences, save
from zhiji.models.encoder import Vector
from zhiji.understand.head import Head
from zhiji.understand.lasting import PASSING, THRESHOLD, clause_features
from zhiji.understand.text import Span

JOINS = {"en": [", ", ", ", ". ", ". ", "! ", "\n", ", and ", ", but ", ", so "], "zh": [*"，，，，。。！ \n"]}
SETTINGS = 3  # Each clause is seen alone, and then in random messages.
FOLDS = 5
TARGET_PRECISION = 0.97


@dataclass(frozen=True, slots=True)
class Clause:
    """A labelled sentence as the heads see it in one message."""

    language: str
    text: str
    vector: Vector
    kind: str
    topic: str
    fold: int

    @property
    def lasts(self) -> bool:
        return self.kind != PASSING


def messages(count: int, language: str, rng: random.Random) -> Iterator[list[tuple[int, str]]]:
    """Lists of (sentence number, what follows it), which use every sentence `SETTINGS` times."""
    yield from ([(index, "")] for index in range(count))
    for _ in range(SETTINGS - 1):
        order = rng.sample(range(count), count)
        while order:
            size = min(rng.choice([2, 2, 3, 4]), len(order))
            yield [(order.pop(), rng.choice(JOINS[language]) if left else "") for left in reversed(range(size))]


def in_context(examples: Sequence[Example], language: str) -> Iterator[Clause]:
    """A message holds sentences of one fold only, so that no held-out sentence is seen even as context."""
    rng = random.Random(SEED)
    shuffled = rng.sample(examples, len(examples))
    for fold in range(FOLDS):
        group = shuffled[fold::FOLDS]
        plans = list(messages(len(group), language, rng))
        texts = ("".join(group[index].text + join for index, join in plan) for plan in plans)
        for plan, passage in zip(plans, passages(texts), strict=True):
            start = 0
            for index, join in plan:
                end = start + len(group[index].text)
                vector, text = clause_features(passage, Span(start, end))
                yield Clause(language, text, vector, *group[index].label.split(), fold)
                start = end + len(join)


def read_clauses(prefix: str) -> list[Clause]:
    return [one for language in JOINS for one in in_context(read_sentences(f"{prefix}_{language}*.txt"), language)]


def fit_labels(clauses: Sequence[Clause], labels: Sequence[str], **options: float) -> Head:
    examples = [Example(clause.text, label) for clause, label in zip(clauses, labels, strict=True)]
    return fit(examples, [clause.vector for clause in clauses], min_count=SETTINGS + 1, **options)


def fit_lasting(clauses: Sequence[Clause]) -> Head:
    """Passing clauses are one label and each kind another, which separates them better than yes or no."""
    return fit_labels(clauses, [clause.kind for clause in clauses], c=6)


def scores(head: Head, clauses: Sequence[Clause]) -> list[tuple[Clause, float]]:
    return [(clause, 1 - head.predict(clause.vector, clause.text)[PASSING]) for clause in clauses]


def report(title: str, scored: Sequence[tuple[Clause, float]]) -> None:
    by_language = defaultdict(list)
    for clause, score in scored:
        by_language[clause.language].append((score, clause.lasts))
    for language, pairs in by_language.items():
        values, truth = map(np.array, zip(*sorted(pairs, reverse=True), strict=True))
        precise = values[truth.cumsum() / np.arange(1, len(truth) + 1) >= TARGET_PRECISION]
        print(f"{title}, {language}: precision {TARGET_PRECISION} from {precise.min(initial=1):.2f}")
        for threshold in (0.5, THRESHOLD):
            kept = truth[values >= threshold]
            print(f"  at {threshold}: precision {kept.mean():.3f}, recall {kept.sum() / truth.sum():.3f}")


def accuracy(head: Head, clauses: Sequence[Clause], labels: Sequence[str]) -> float:
    predictions = (head.predict(clause.vector, clause.text) for clause in clauses)
    return float(np.mean([max(one, key=one.get) == label for one, label in zip(predictions, labels, strict=True)]))


def cross_validate(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, float]]:
    for fold in range(FOLDS):
        head = fit_lasting([clause for clause in clauses if clause.fold != fold])
        yield from scores(head, [clause for clause in clauses if clause.fold == fold])


def main() -> None:
    clauses = read_clauses("lasting")
    facts = [clause for clause in clauses if clause.lasts]
    save(fit_lasting(clauses), "lasting")
    save(fit_labels(facts, [fact.kind for fact in facts], c=3), "lasting_kind")
    save(fit_labels(clauses, [clause.topic for clause in clauses], c=3, balance=0.5), "topic")
    report("Cross-validation", list(cross_validate(clauses)))


if __name__ == "__main__":
    main()
