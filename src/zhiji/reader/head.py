"""A small linear classifier over a dense vector and the hashed n-grams of a text. `training/` fits them."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from zhiji.errors import InvalidInputError
from zhiji.models.encoder import Vector, unit
from zhiji.resources import Resources

Hashes = NDArray[np.uint32]

_MAX_CHARACTERS = 2000
_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|\d+|\S")


def hash_ngrams(folded: str) -> Hashes:
    """Each token and pair of tokens, once. A token is a Latin word, a number or any other single character."""
    tokens = _TOKEN.findall(folded, 0, _MAX_CHARACTERS)
    grams = {*tokens, *map(" ".join, pairwise(["<s>", *tokens, "</s>"]))}
    return np.array(sorted({crc32(gram.encode(errors="replace")) for gram in grams}), dtype=np.uint32)


@dataclass(frozen=True, slots=True, eq=False)
class Vocabulary:
    """The n-grams that a head knows: their sorted hashes, and how rare each is."""

    hashes: Hashes
    rarity: Vector

    def weigh(self, grams: Hashes) -> tuple[NDArray[np.intp], Vector]:
        """The positions of the known n-grams, and their values, which have unit length together."""
        positions = self.hashes.searchsorted(grams)
        inside = positions < len(self.hashes)
        known = positions[inside][self.hashes[positions[inside]] == grams[inside]]
        return known, unit(self.rarity[known])


@dataclass(frozen=True, slots=True, eq=False)
class Head:
    """Weights have one column for each of `labels`."""

    labels: tuple[str, ...]
    dense_weights: Vector
    gram_weights: Vector
    bias: Vector
    vocabulary: Vocabulary

    def predict(self, vector: Vector, folded: str) -> dict[str, float]:
        """The probability of each label. `vector` must be built as it was when the head was fitted."""
        return self.predict_hashed(vector, hash_ngrams(folded))

    def predict_hashed(self, vector: Vector, grams: Hashes) -> dict[str, float]:
        """As `predict`, for a caller that shows one text to several heads."""
        if len(vector) != len(self.dense_weights):
            raise InvalidInputError(
                f"This head takes {len(self.dense_weights)} features, not {len(vector)}. "
                "Refit it after changing the encoder or its features."
            )
        known, values = self.vocabulary.weigh(grams)
        scores = vector @ self.dense_weights + values @ self.gram_weights[known] + self.bias
        odds = np.exp(scores - scores.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            labels=np.array(self.labels),
            dense_weights=self.dense_weights,
            gram_weights=self.gram_weights.astype(np.float16),
            bias=self.bias,
            hashes=self.vocabulary.hashes,
            rarity=self.vocabulary.rarity.astype(np.float16),
        )


@cache
def load_head(resources: Resources, name: str) -> Head:
    """Reads `heads/NAME.npz`, once a process."""
    path = resources.path(f"heads/{name}.npz")
    try:
        with np.load(path) as arrays:
            return Head(
                labels=tuple(arrays["labels"].tolist()),
                dense_weights=arrays["dense_weights"],
                gram_weights=arrays["gram_weights"].astype(np.float32),
                bias=arrays["bias"],
                vocabulary=Vocabulary(arrays["hashes"], arrays["rarity"].astype(np.float32)),
            )
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InvalidInputError(f"Cannot use the data file {path}: {error}") from error
