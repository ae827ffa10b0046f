"""Runs the reader's layers on the states that the encoder's lower half has already made."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from zhiji.models.cache import derived_folder
from zhiji.models.encoder import Encoder, Encoding, load_encoder
from zhiji.reader.network.decoding import Scores, decode
from zhiji.reader.network.results import Message, Prediction
from zhiji.reader.network.rows import encode_question, question_in, rows_of
from zhiji.reader.network.weights import Weights, load_weights
from zhiji.settings import Settings

_FORMAT = 1
_GRAPH = "reader.onnx"


class Network:
    """Safe to share between threads. A message's prediction never depends on what was read with it."""

    def __init__(self, encoder: Encoder, weights: Weights, graph: Path) -> None:
        self.weights = weights
        self._encoder, self._graph = encoder, graph

    def read(
        self, text: str, encoding: Encoding, reply: str | None = None, known: Sequence[tuple[int, int]] = ()
    ) -> Prediction:
        """The arguments are those of `Message`."""
        return self.read_all([Message(text, encoding, reply, known)])[0]

    def read_all(self, messages: Sequence[Message]) -> list[Prediction]:
        return self._encoder.cores.map(
            lambda one, threads: decode(self.weights, one, self.score(one, threads)), messages
        )

    def score(self, message: Message, threads: int = 1) -> Scores:
        if not message.encoding.windows:
            raise ValueError("The reader needs an encoding straight from the local encoder.")
        asked = question_in(message.reply, len(message.encoding.starts))
        question = encode_question(self._encoder, asked, threads) if asked else None
        wholes, tokens = [], []
        for row in rows_of(message.text, message.encoding, question, message.known):
            context = np.array([row.context], np.int64)
            whole, each = self._encoder.cores.run(
                self._graph, {"states": row.states[None], "hints": row.hints, "context": context}, threads
            )
            wholes.append(whole[0])
            tokens.append(each[0])
        # What any window shows, the message shows.
        return Scores(np.maximum.reduce(wholes), np.concatenate(tokens))


@cache
def _load(encoder: Encoder, name: str, model_cache: Path, folder: Path) -> Network:
    weights = load_weights(folder)

    def build(source: Path, target: Path) -> None:
        from zhiji.reader.network.graph import build_graph

        build_graph(weights.tensors, source, target / _GRAPH)

    built = derived_folder(name, model_cache, f"reader-{_FORMAT}-{weights.digest}", build)
    return Network(encoder, weights, built / _GRAPH)


def load_network(settings: Settings, folder: Path) -> Network:
    """One network a process, merged with `settings.encoder` on first use."""
    return _load(load_encoder(settings), settings.encoder, settings.model_cache, folder)
