"""Merges the adapters into the encoder's upper layers and adds the heads. It mirrors `training/reader/model.py`."""

import json
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from safetensors import safe_open

from zhiji.errors import EncoderError
from zhiji.models.conversion import FUSED, Graph
from zhiji.models.encoder import Vector
from zhiji.reader.network.rows import HINTS

# Each adapter, and the encoder's matrices that it changes, stacked.
ADAPTED = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_END = 1 << 30


def build_graph(tensors: dict[str, Vector], source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    numbers = sorted({int(name.split(".")[1]) for name in tensors if name.startswith("layers.")})
    if (config["hidden_size"], config["num_hidden_layers"] // 2) != (tensors["hints"].shape[1], numbers[0]):
        raise EncoderError(f"The reader was not trained on the encoder in {source}. Use that one as recall_encoder.")
    with safe_open(source / "model.safetensors", "np") as weights:
        graph = Graph(weights, config, _changes(tensors, numbers))
        hinted = graph.node("Add", ["states", graph.node("MatMul", ["hints", graph.constant(tensors["hints"])])])
        lower, upper = (_tokens(graph, states, "context", _END) for states in (hinted, graph.layers(hinted, numbers)))
        graph.save(
            target,
            [_message_head(graph, tensors, upper), _token_head(graph, tensors, lower, upper)],
            helper.make_tensor_value_info("hints", TensorProto.FLOAT, ["tokens", len(HINTS)]),
            helper.make_tensor_value_info("context", TensorProto.INT64, [1]),
        )


def _changes(tensors: dict[str, Vector], numbers: list[int]) -> dict[str, Vector]:
    changes = {}
    for number in numbers:
        for adapter, matrices in ADAPTED.items():
            up, down = (tensors[f"layers.{number}.{adapter}.{part}"].astype(np.float32) for part in ("up", "down"))
            for matrix, change in zip(matrices, np.split(up @ down, len(matrices)), strict=True):
                changes[f"encoder.layer.{number}.{matrix}.weight"] = change
    return changes


def _tokens(graph: Graph, states: str, start: int | str, end: int) -> str:
    bounds = (one if isinstance(one, str) else graph.constant(np.array([one], np.int64)) for one in (start, end, 1))
    return graph.node("Slice", [states, *bounds])


def _exact(graph: Graph, tensors: dict[str, Vector], name: str, source: str) -> str:
    product = graph.node("MatMul", [source, graph.constant(tensors[f"{name}.weight"].T)])
    return graph.node("Add", [product, graph.constant(tensors[f"{name}.bias"])])


def _message_head(graph: Graph, tensors: dict[str, Vector], upper: str) -> str:
    scores = graph.node("Transpose", [_exact(graph, tensors, "attention", upper)], perm=[0, 2, 1])
    pooled = graph.node("MatMul", [graph.node("Softmax", [scores], axis=-1), upper])
    return _exact(graph, tensors, "message", graph.node("Flatten", [pooled]))


def _token_head(graph: Graph, tensors: dict[str, Vector], lower: str, upper: str) -> str:
    word = graph.product(lower, tensors["word.weight"])
    sense = graph.product(upper, tensors["sense.weight"], tensors["sense.bias"])
    hidden = graph.node("FastGelu", [graph.node("Add", [word, sense])], domain=FUSED)
    # The two tokens that frame the window are only neighbours.
    left, own, right = (_tokens(graph, hidden, *bounds) for bounds in ((0, -2), (1, -1), (2, _END)))
    beside = graph.product(
        graph.node("Concat", [left, right], axis=-1), tensors["beside.weight"], tensors["beside.bias"]
    )
    mixed = graph.node("FastGelu", [graph.node("Add", [beside, own])], domain=FUSED)
    return _exact(graph, tensors, "token", graph.node("Add", [own, mixed]))
