"""The shipped weights, and what each of the network's outputs means. Training writes what this reads."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from zhiji.errors import InvalidInputError
from zhiji.models.encoder import Vector

NAMED = "named"  # another person's name; it comes out as a mention with the label "name"
WHOSE = WRITER, ABSENT, MENTIONED = range(3)
TRIMS = 4  # a span may leave out up to three characters of its first and last tokens
POINTER = 32
CHOICES = ("kinds", "emotions", "valences")
# Labellers differ on which of these a value is, and the fact is true under any.
LOOSE = ("likes", "habit", "goal", "event", "state", "note", "possession", "preference", "constraint", "taboo")
HOLDING = (None, "fix")  # stances that agree that the value holds, so doubt between them costs no confidence
TENSORS, LABELS = "weights.safetensors", "labels.json"


def _columns(widths: dict[str, int]) -> dict[str, slice]:
    ends = accumulate(widths.values())
    return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}


class Labels(msgspec.Struct, frozen=True, dict=True):
    kinds: tuple[str, ...]
    emotions: tuple[str, ...]
    valences: tuple[str, ...]
    flags: tuple[str, ...]
    stances: tuple[str | None, ...]
    mentions: tuple[str, ...]
    values: tuple[str, ...]

    @cached_property
    def spans(self) -> tuple[str, ...]:
        return self.mentions + self.values

    @cached_property
    def message_columns(self) -> dict[str, slice]:
        return _columns({name: len(getattr(self, name)) for name in (*CHOICES, "flags")})

    @cached_property
    def token_columns(self) -> dict[str, slice]:
        edges = {"inside": 1, "begins": 1, "borrowed": 1, "lead": TRIMS, "tail": TRIMS}
        classes = {"label": len(self.spans), "stance": len(self.stances), "whose": len(WHOSE)}
        return _columns(edges | classes | {"query": POINTER, "key": POINTER})


@dataclass(frozen=True)
class Weights:
    labels: Labels
    tensors: dict[str, Vector]
    digest: str


def load_weights(folder: Path) -> Weights:
    try:
        packed = (folder / TENSORS).read_bytes()
        labels = msgspec.json.decode((folder / LABELS).read_bytes(), type=Labels)
        # The adapters are most of the file and only conversion reads them, so they stay in half precision.
        tensors = {n: t if n.startswith("layers.") else t.astype(np.float32) for n, t in load(packed).items()}
    except (OSError, SafetensorError, msgspec.DecodeError) as error:
        raise InvalidInputError(f"Cannot use the reader's weights in {folder}: {error}") from error
    return Weights(labels, tensors, hashlib.sha256(packed).hexdigest()[:12])
