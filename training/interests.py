"""Fits the classifier of what a question is about: `python -m training.interests`. Run it after adding a topic."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from training.labels import Example, read_examples
from zhiji.interests import questions
from zhiji.interests.bank import Bank, split_words, topic_bank
from zhiji.models.encoder import Vector, load_encoder
from zhiji.resources import Resources
from zhiji.settings import load_settings
from zhiji.text.spelling import fold

_FRAMES_A_TERM = 2
_WHOLE_QUESTION_WEIGHT = 3
_EVERYDAY_REQUESTS = 3000
_EVERYDAY_WEIGHT = 0.1
_PLAINLY_ON_A_TOPIC = 0.5
_LEAST_USUAL = 0.01  # so that one guess at a rare topic is no strong evidence
_FREEDOM = 5  # scikit-learn's C


def _examples(bank: Bank) -> Iterator[tuple[str, str, int]]:
    """Each with its label and its weight."""
    written, random = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")), Random(0)
    for key, lines in (written["topics"] | written["errands"]).items():
        yield from ((question, key, _WHOLE_QUESTION_WEIGHT) for question in lines.split("|"))
    words = [(key, bank.topic(key, language).words) for key in bank.categories for language in written["frames"]]
    for key, terms in [*words, *written["terms"].items()]:
        for term in split_words(terms):
            frames = written["frames"]["en" if term[0].isascii() else "zh"]
            yield from ((frame.format(term), key, 1) for frame in random.sample(frames, _FRAMES_A_TERM))


def _everyday_requests() -> list[str]:
    paths = sorted(Path(__file__).with_name("messages").glob("*.txt"))
    examples = (one for path in paths for one in read_examples(path) if isinstance(one, Example))
    return Random(0).sample(
        [one.text for one in examples if "task" in one.tags and not one.borrowed], _EVERYDAY_REQUESTS
    )


def _vectors(texts: Iterable[str]) -> list[Vector]:
    return [encoding.vector for encoding in load_encoder(load_settings()).encode([fold(text) for text in texts])]


def main() -> None:
    bank, fitted = topic_bank(Resources()), LogisticRegression(C=_FREEDOM, max_iter=500)
    texts, labels, weights = map(list, zip(*_examples(bank), strict=True))
    vectors, everyday = _vectors(texts), _vectors(_everyday_requests())
    fitted.fit(vectors, labels, sample_weight=weights)
    # Most requests are on no topic. Without them as a class, each would go to whichever topic is least far.
    for vector, chances in zip(everyday, fitted.predict_proba(everyday), strict=True):
        label = fitted.classes_[chances.argmax()]
        if label not in bank.categories or chances.max() < _PLAINLY_ON_A_TOPIC:
            vectors.append(vector)
            labels.append("other" if label in bank.categories else label)
            weights.append(_EVERYDAY_WEIGHT)
    fitted.fit(vectors, labels, sample_weight=weights)
    usual = np.maximum(fitted.predict_proba(everyday).mean(axis=0), _LEAST_USUAL)
    arrays = {"weights": fitted.coef_, "biases": fitted.intercept_, "usual": usual}
    save_file(
        {name: array.astype(np.float16, order="C") for name, array in arrays.items()},
        Path(questions.__file__).parent / "data" / questions.CLASSIFIER,
        metadata={"labels": json.dumps(fitted.classes_.tolist())},
    )
    print(f"Fitted {len(fitted.classes_)} labels on {len(vectors)} examples.")


if __name__ == "__main__":
    main()
