"""One model in two runtimes, and its vectors kept on disk for scoring."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DIMENSIONS = 384

Embed = Callable[[list[str]], list[list[float]]]


@cache
def pytorch() -> Embed:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, device="cpu")
    return lambda texts: model.encode(texts, normalize_embeddings=True, show_progress_bar=False).tolist()


def int8() -> Embed:
    from zhiji.models.encoder import load_encoder
    from zhiji.settings import load_settings

    encoder = load_encoder(load_settings(encoder=MODEL))
    return lambda texts: [encoding.vector.tolist() for encoding in encoder.encode(texts)]


RUNTIMES = {"PyTorch": pytorch, "int8": int8}


def precomputed(texts: Iterable[str], folder: Path) -> Embed:
    """Every peer would get the same vectors, so they are encoded once. Nothing that is timed uses this."""
    unique = sorted(set(texts))
    path = folder / f"vectors-{hashlib.sha256(repr((MODEL, unique)).encode()).hexdigest()[:12]}.npy"
    if not path.exists():
        np.save(partial := path.with_suffix(".partial.npy"), np.array(pytorch()(unique), np.float32))
        partial.replace(path)
    known = dict(zip(unique, np.load(path), strict=True))
    return lambda asked: [known[text].tolist() if text in known else pytorch()([text])[0] for text in asked]
