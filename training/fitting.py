"""What every training script shares: labelled sentences in, a fitted `Head` out.

examples = read_sentences("mood_*.txt")
vectors = [passage.encoding.vector for passage in passages(example.text for example in examples)]
save(fit(examples, vectors), "mood")
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from zhiji.reader.head import Hashes, Head, Vocabulary, hash_ngrams

from zhiji.models.cache import converted_folder
from zhiji.models.encoder import Encoder, Encoding, Vector, load_encoder
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.settings import load_settings
from zhiji.text.spelling import fold, language_of, sentences

SENTENCES = Path(__file__).with_name("sentences")
MAX_TOKENS = 512
SEED = 0


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: str
    weight: float = 1.0


def read_sentences(pattern: str, weight: float = 1.0) -> list[Example]:
    """Reads files of `training/sentences`: a `[label]` line, then one example a line. `# ` starts a comment."""
    examples = []
    for path in sorted(SENTENCES.glob(pattern)):
        label = None
        for line in map(str.strip, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("[") and line.endswith("]") and line.isascii():
                label = line[1:-1]
            elif line and not line.startswith("# "):
                if label is None:
                    raise ValueError(f"{path} has a sentence before its first [label]")
                examples.append(Example(line, label, weight))
    return examples


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def passages(texts: Iterable[str]) -> Iterator[Passage]:
    """Encodes each text once, ever: encodings are kept in `training.sqlite` in the model cache, safe to delete."""
    settings = load_settings()
    encoder = load_encoder(settings)
    # The folder's name changes with the conversion, which moves the vectors.
    folder = converted_folder(settings.encoder, settings.model_cache)
    path = folder.with_name("training.sqlite")
    with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as cache:
        cache.execute("PRAGMA journal_mode = WAL")
        cache.execute("PRAGMA synchronous = OFF")
        cache.execute("CREATE TABLE IF NOT EXISTS encodings (key TEXT PRIMARY KEY, vectors BLOB, layout TEXT)")
        for text in texts:
            folded = fold(text)
            encoding = _cached_encoding(cache, encoder, f"{folder.name}\n{folded}", folded)
            yield Passage(text, folded, language_of(folded), sentences(folded), encoding)


def _cached_encoding(cache: sqlite3.Connection, encoder: Encoder, key: str, folded: str) -> Encoding:
    row = cache.execute("SELECT vectors, layout FROM encodings WHERE key = ?", [key]).fetchone()
    if row is None:
        [fresh] = encoder.encode([folded], MAX_TOKENS)
        packed = np.vstack([fresh.vector, fresh.tokens]).astype(np.float16).tobytes()
        row = packed, json.dumps([fresh.starts, fresh.ends, fresh.complete])
        cache.execute("INSERT OR IGNORE INTO encodings VALUES (?, ?, ?)", [key, *row])
    vectors = np.frombuffer(row[0], np.float16).reshape(-1, encoder.dimensions).astype(np.float32)
    return Encoding(vectors[0], vectors[1:], *json.loads(row[1]))


def fit(
    examples: Sequence[Example],
    vectors: Sequence[Vector],
    *,
    c: float = 4.0,
    gram_scale: float = 1.0,
    min_count: int = 2,
    balance: float = 0.0,
) -> Head:
    """Logistic regression over each example's vector and the n-grams of its text.

    A smaller `c` regularises more. `gram_scale` is the n-grams' say against the vector's. N-grams seen in fewer than
    `min_count` examples are dropped. `balance` runs from 0 (labels weigh as they occur) to 1 (all weigh the same).
    """
    grams = [hash_ngrams(fold(example.text)) for example in examples]
    vocabulary = _vocabulary(grams, min_count)
    dense = np.asarray(vectors, dtype=np.float32)
    centre = dense.mean(axis=0)  # Centred features converge in far fewer steps.
    features = sparse.hstack([sparse.csr_array(dense - centre), _gram_matrix(vocabulary, grams) * gram_scale], "csr")
    model = LogisticRegression(C=c, max_iter=300, random_state=SEED)
    model.fit(features, [example.label for example in examples], sample_weight=_weights(examples, balance))
    weights, bias = model.coef_.T.astype(np.float32), model.intercept_.astype(np.float32)
    if len(model.classes_) == 2:  # scikit-learn keeps only the second label's column.
        weights, bias = np.hstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    dense_weights, gram_weights = np.split(weights, [len(centre)])
    labels = tuple(model.classes_.tolist())
    return Head(labels, dense_weights, gram_weights * gram_scale, bias - centre @ dense_weights, vocabulary)


def save(head: Head, name: str) -> None:
    """Writes the packaged `heads/NAME.npz`, which `load_head(resources, NAME)` reads."""
    head.save(Resources().path(f"heads/{name}.npz"))


def _vocabulary(grams: Sequence[Hashes], min_count: int) -> Vocabulary:
    hashes, counts = np.unique(np.concatenate(grams), return_counts=True)
    kept = counts >= min_count
    return Vocabulary(hashes[kept], (1 + np.log(len(grams) / counts[kept])).astype(np.float32))


def _gram_matrix(vocabulary: Vocabulary, grams: Sequence[Hashes]) -> sparse.csr_array:
    columns, values = zip(*map(vocabulary.weigh, grams), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    parts = np.concatenate(values), np.concatenate(columns).astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(grams), len(vocabulary.hashes)))


def _weights(examples: Sequence[Example], balance: float) -> Vector:
    weights = np.array([example.weight for example in examples])
    _, labels = np.unique([example.label for example in examples], return_inverse=True)
    totals = np.bincount(labels, weights)
    balanced = weights / totals[labels] ** balance
    return (balanced * weights.sum() / balanced.sum()).astype(np.float32)
