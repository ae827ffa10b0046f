"""Splits text into the encoder's tokens without loading its whole vocabulary, which takes 0.6 s and 300 MB.

A Unigram tokenizer only ever chooses among the pieces that occur in a text, so any vocabulary that holds those splits
it the same way. The pieces of English and Chinese stay loaded, and any other text gets a small tokenizer of its own.
"""

import json
import re
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.models import Unigram

# All but ASCII, punctuation, symbols, Han characters and emoji.
_UNCOMMON = re.compile("[^\x00-\x7f\u2000-\u303f\u3400-\u9fff\U0001f000-\U0001faff]")
# A one-shot command reads so few texts that even the common pieces are not worth loading.
_FEW_TEXTS = 3
_COLUMNS = ("pieces", "piece_ids", "scores")


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]


class _Subset(NamedTuple):
    """`ids` gives the encoder's id for each of the tokenizer's own."""

    tokenizer: Tokenizer
    ids: list[int]

    def split(self, text: str) -> Tokens:
        split = self.tokenizer.encode(text, add_special_tokens=False)
        return Tokens([self.ids[at] for at in split.ids], split.offsets)


def save_vocabulary(source: Path, target: Path) -> None:
    """`source` is a tokenizer.json. One that cannot be divided is kept whole, as the common part."""
    whole = Tokenizer.from_file(str(source))
    whole.no_padding()
    whole.no_truncation()
    np.save(target / "frame.npy", whole.encode("").ids)
    saved = json.loads(whole.to_str())
    if not _is_divisible(saved):
        _save_subset(target, "common", saved, list(range(whole.get_vocab_size())))
        return
    model = saved["model"]
    pieces, scores = map(np.array, zip(*model["vocab"], strict=True))
    order = pieces.argsort()
    for name, column in zip(_COLUMNS, (pieces[order], order, scores[order]), strict=True):
        np.save(target / f"{name}.npy", column)
    base = [model["unk_id"], int(scores.argmin())]  # The unknown token is scored from the least likely piece.
    common = (at for at, (piece, _) in enumerate(model["vocab"]) if at not in base and not _UNCOMMON.search(piece))
    for name, ids in {"base": base, "common": [*base, *common]}.items():
        part = model | {"vocab": [model["vocab"][at] for at in ids], "unk_id": 0}
        _save_subset(target, name, saved | {"model": part, "added_tokens": [], "post_processor": None}, ids)


def _is_divisible(saved: dict[str, Any]) -> bool:
    is_plain = all(token["special"] for token in saved["added_tokens"]) and not saved["model"].get("byte_fallback")
    return saved["model"]["type"] == "Unigram" and is_plain and bool(saved["normalizer"] and saved["pre_tokenizer"])


def _save_subset(folder: Path, name: str, tokenizer: dict[str, Any], ids: list[int]) -> None:
    (folder / f"{name}.json").write_text(json.dumps(tokenizer, ensure_ascii=False), encoding="utf-8")
    np.save(folder / f"{name}.npy", ids)


def _load_subset(folder: Path, name: str) -> _Subset:
    tokenizer = Tokenizer.from_file(str(folder / f"{name}.json"))
    tokenizer.encode_special_tokens = True  # "<s>" in a message is text.
    return _Subset(tokenizer, np.load(folder / f"{name}.npy").tolist())


class Vocabulary:
    """`frame` holds the tokens that open and close each pass."""

    def __init__(self, folder: Path) -> None:
        self.frame: list[int] = np.load(folder / "frame.npy").tolist()
        self._folder = folder
        self._pieces = _Pieces(folder) if (folder / "base.json").exists() else None
        self._texts_read = count()

    def split(self, text: str) -> Tokens:
        if self._pieces and (next(self._texts_read) < _FEW_TEXTS or self._pieces.has_uncommon(text)):
            return self._pieces.subset_for(text).split(text)
        return self._common.split(text)

    @cached_property
    def _common(self) -> _Subset:
        return _load_subset(self._folder, "common")


class _Pieces:
    """Every piece, sorted, and read from disk only where it is looked at."""

    def __init__(self, folder: Path) -> None:
        base = _load_subset(folder, "base")
        self._normalizer, self._pre_tokenizer = base.tokenizer.normalizer, base.tokenizer.pre_tokenizer
        self._pieces, self._ids, self._scores = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in _COLUMNS)
        self._base_places = np.concatenate([np.flatnonzero(self._ids == wanted) for wanted in base.ids])

    def has_uncommon(self, text: str) -> bool:
        return not text.isascii() and bool(_UNCOMMON.search(self._normalizer.normalize_str(text)))

    def subset_for(self, text: str) -> _Subset:
        words = self._pre_tokenizer.pre_tokenize_str(self._normalizer.normalize_str(text))
        found = self._found_in("".join(dict.fromkeys(word for word, _ in words)))
        places = np.concatenate([self._base_places, np.setdiff1d(found, self._base_places)])
        scored = list(zip(self._pieces[places].tolist(), self._scores[places].tolist(), strict=True))
        tokenizer = Tokenizer(Unigram(scored, unk_id=0, byte_fallback=False))
        tokenizer.normalizer, tokenizer.pre_tokenizer = self._normalizer, self._pre_tokenizer
        return _Subset(tokenizer, self._ids[places].tolist())

    def _found_in(self, text: str) -> NDArray[np.intp]:
        """Lengthens the stretch at each position for as long as some piece begins with it."""
        found, starts = [self._base_places], np.arange(len(text))
        for size in range(1, self._pieces.itemsize // np.dtype("U1").itemsize + 1):
            if not len(starts):
                break
            stretches = np.array([text[start : start + size] for start in starts.tolist()], self._pieces.dtype)
            places = np.minimum(self._pieces.searchsorted(stretches), len(self._pieces) - 1)
            begins = np.strings.startswith(self._pieces[places], stretches)
            found.append(places[begins])
            starts = starts[begins & (starts + size < len(text))]
        return np.concatenate(found)
