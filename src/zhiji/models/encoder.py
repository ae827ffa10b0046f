"""The sentence encoder: one pass gives a vector for the text and for any stretch of it."""

import json
import os
import threading
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from zhiji.models.cache import converted_folder
from zhiji.models.vocabulary import Vocabulary
from zhiji.settings import Settings
from zhiji.storage.forks import before_fork, delaying_forks

Vector = NDArray[np.float32]
T = TypeVar("T")
R = TypeVar("R")

_SENTENCE_ENDS = frozenset(".!?。;")
_MAX_CHARACTERS_PER_TOKEN = 16
_CROWDED_SECONDS = 1


def unit(vector: Vector) -> Vector:
    return vector / np.float32(max(float(vector @ vector) ** 0.5, 1e-12))


class Halfway(NamedTuple):
    """The lower layers' states for each window of a text, with the two tokens that frame the window."""

    windows: tuple[Vector, ...]
    starts: list[int]
    ends: list[int]
    complete: bool


@dataclass(frozen=True, slots=True)
class Encoding:
    """`tokens[i]` is the vector of `text[starts[i]:ends[i]]`. `complete` is False when a token limit cut it short."""

    vector: Vector
    tokens: Vector
    starts: list[int]
    ends: list[int]
    complete: bool
    windows: tuple[Vector, ...] = ()  # as in `Halfway`; the reader goes on from these

    def rows(self, start: int, end: int) -> Vector:
        return self.tokens[bisect_right(self.ends, start) : bisect_left(self.starts, end)]

    @property
    def reach(self) -> int:
        """How many characters were encoded."""
        return self.ends[-1] if self.ends else 0

    def pool(self, start: int, end: int) -> Vector | None:
        """The unit vector of `text[start:end]` in its context; None where nothing was encoded."""
        rows = self.rows(start, end)
        return unit(rows.sum(axis=0)) if len(rows) else None


class TextEncoder(Protocol):
    def encode(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Encoding]: ...


class Cores:
    """Shares the processor among the passes of every graph that belongs to one encoder."""

    def __init__(self, threads: int) -> None:
        self._threads = threads or min(os.cpu_count() or 1, 4)
        self._free = threading.Semaphore(self._threads)
        self._callers: list[None] = []
        self._crowded_until = 0.0
        self._sessions: dict[tuple[Path, int], Any] = {}
        self._opening = threading.Lock()
        before_fork(self, Cores._stop_threads)

    @delaying_forks()
    def map(self, work: Callable[[T, int], R], items: Sequence[T]) -> list[R]:
        """`work` takes an item and the threads that its passes may use.

        A core for each item gets more done than splitting each small product, which only a lone caller gains by.
        """
        if len(items) > 2 and self._threads > 1:
            with ThreadPoolExecutor(self._threads) as pool:
                return list(pool.map(lambda item: work(item, 1), items))
        if self._callers:
            self._crowded_until = time.monotonic() + _CROWDED_SECONDS
        self._callers.append(None)
        try:
            threads = self._threads if time.monotonic() > self._crowded_until else 1
            return [work(item, threads) for item in items]
        finally:
            self._callers.pop()

    def run(self, graph: Path, inputs: dict[str, NDArray[Any]], threads: int) -> list[Vector]:
        session = self._sessions.get((graph, threads)) or self._open(graph, threads)
        with self._free:  # More passes than cores only evict each other's weights from the processor's cache.
            outputs: list[Vector] = session.run(None, inputs)
        return outputs

    def _stop_threads(self) -> None:
        """A forked child would wait for the threads of these sessions, which it does not have."""
        self._sessions = {key: session for key, session in self._sessions.items() if key[1] == 1}

    def _open(self, graph: Path, threads: int) -> Any:
        # Otherwise the import starts a telemetry uploader, whose thread a forked child would wait for at exit.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with self._opening:
            if (graph, threads) not in self._sessions:
                session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
                self._sessions[graph, threads] = session
        return self._sessions[graph, threads]


class Encoder:
    """Texts run one at a time, unpadded, so a text's vector never depends on what was encoded with it."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.cores = Cores(threads)
        self._lower, self._upper = folder / "lower.onnx", folder / "upper.onnx"
        self._vocabulary = Vocabulary(folder)
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._scales = np.load(folder / "scales.npy")[:, None]
        self._positions = np.load(folder / "positions.npy")
        shape = json.loads((folder / "shape.json").read_bytes())
        self._window: int = shape["window"] - 2
        self._pools_first_token: bool = shape["pools_first_token"]
        self.dimensions: int = self._words.shape[1]

    def encode(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Encoding]:
        return self.cores.map(lambda text, threads: self._encode(text, max_tokens, threads), texts)

    def halfway(self, text: str, max_tokens: int | None, threads: int) -> Halfway:
        """Runs the lower layers only."""
        head = text[: max_tokens * _MAX_CHARACTERS_PER_TOKEN] if max_tokens else text
        split = self._vocabulary.split(head)
        ids, offsets = split.ids[:max_tokens], split.offsets[:max_tokens]
        starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
        windows = tuple(self._run_lower(ids[start:end], threads) for start, end in self._windows(head, ends))
        return Halfway(windows, starts, ends, len(head) == len(text) and len(ids) == len(split.ids))

    def _encode(self, text: str, max_tokens: int | None, threads: int) -> Encoding:
        windows, starts, ends, complete = self.halfway(text, max_tokens, threads)
        passes = [self.cores.run(self._upper, {"states": states[None]}, threads)[0][0] for states in windows]
        total = sum(states[0] * len(states) if self._pools_first_token else states.sum(axis=0) for states in passes)
        tokens = np.concatenate([states[1:-1] for states in passes])
        return Encoding(unit(np.asarray(total)), tokens, starts, ends, complete, windows)

    def _windows(self, text: str, ends: list[int]) -> list[tuple[int, int]]:
        """Splits at a sentence's end where one falls in the second half of the model's window."""
        windows, start = [], 0
        while len(ends) - start > self._window:
            cuts = range(start + self._window, start + self._window // 2, -1)
            end = next((cut for cut in cuts if text[ends[cut - 1] - 1] in _SENTENCE_ENDS), cuts[0])
            windows.append((start, end))
            start = end
        return [*windows, (start, len(ends))]

    def _run_lower(self, ids: list[int], threads: int) -> Vector:
        first, last = self._vocabulary.frame
        framed = np.array([first, *ids, last])
        embedded = self._words[framed] * self._scales[framed] + self._positions[: len(framed)]
        states: Vector = self.cores.run(self._lower, {"states": embedded[None]}, threads)[0][0]
        return states


@cache
def _load(folder: Path, threads: int) -> Encoder:
    return Encoder(folder, threads)


def load_encoder(settings: Settings, name: str | None = None) -> Encoder:
    """One encoder a process for each model, downloaded and converted on first use."""
    return _load(converted_folder(name or settings.encoder, settings.model_cache), settings.threads)
