"""What the training scripts share: the seed, their files' formats, and cached encodings."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zhiji.models.cache import converted_folder
from zhiji.models.encoder import Encoder, Encoding, load_encoder
from zhiji.reader.passage import Passage
from zhiji.settings import load_settings
from zhiji.text.spelling import fold, language_of, sentences

SENTENCES = Path(__file__).with_name("sentences")
MAX_TOKENS = 512
SEED = 0


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: str


def read_sentences(pattern: str) -> list[Example]:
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
                examples.append(Example(line, label))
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
