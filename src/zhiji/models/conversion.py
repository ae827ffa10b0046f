"""Turns a BERT sentence encoder's safetensors weights into int8 graphs for ONNX Runtime."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from zhiji.errors import EncoderError
from zhiji.models.vocabulary import save_vocabulary

FUSED = "com.microsoft"


def _quantize(weights: NDArray[Any], axis: int, limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scale = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / limit
    return np.rint(weights / scale).astype(np.int8), scale.astype(np.float32).ravel()


class Graph:
    """`changes` are added to the weights of the same names before those are rounded."""

    def __init__(self, weights: Any, config: dict[str, Any], changes: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._weights, self._changes = weights, changes or {}
        self._names = {name.removeprefix("bert."): name for name in weights.keys()}  # noqa: SIM118 (not a dict)
        self.config = config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def tensor(self, name: str) -> NDArray[np.float32]:
        tensor = np.asarray(self._weights.get_tensor(self._names[name]), np.float32)
        return tensor + self._changes[name] if name in self._changes else tensor

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def product(self, source: str, weights: NDArray[np.float32], bias: NDArray[np.float32] | None = None) -> str:
        # Seven bits: processors without VNNI add two products in 16 bits, which eight would overflow.
        levels, scale = _quantize(weights.T, axis=0, limit=64)
        inputs = [source, self.constant(levels), self.constant(scale)]
        if bias is not None:
            inputs += ["", self.constant(bias)]
        return self.node("DynamicQuantizeMatMul", inputs, domain=FUSED)

    def _linear(self, source: str, name: str) -> str:
        return self.product(source, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def _widen(self, source: str, layer: str) -> str:
        """A few channels leave the norm far louder than the rest. Turning them down first saves the others' bits."""
        gain = np.abs(self.tensor(f"{layer}.attention.output.LayerNorm.weight"))
        loudness = np.maximum(gain / np.median(gain), 1)
        levelled = self.node("Mul", [source, self.constant(1 / loudness)])
        weights, bias = (self.tensor(f"{layer}.intermediate.dense.{part}") for part in ("weight", "bias"))
        return self.node("FastGelu", [self.product(levelled, weights * loudness, bias)], domain=FUSED)

    def _narrow(self, source: str, layer: str) -> str:
        """Here it is a few tokens that are loud, so each token gets a scale of its own."""
        lowest_gelu = self.constant(np.array([0.2], np.float32))
        peak = self.node("Add", [self.node("ReduceMax", [source], axes=[-1]), lowest_gelu])
        product = self.product(self.node("Div", [source, peak]), self.tensor(f"{layer}.output.dense.weight"))
        bias = self.constant(self.tensor(f"{layer}.output.dense.bias"))
        return self.node("Add", [self.node("Mul", [product, peak]), bias])

    def normalize(self, name: str, source: str, skip: str | None = None) -> str:
        affine = [self.constant(self.tensor(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")]
        total = self.node("Add", [source, skip]) if skip else source
        return self.node("LayerNormalization", [total, *affine], epsilon=self.config["layer_norm_eps"])

    def _layer(self, source: str, name: str) -> str:
        projections = [self._linear(source, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", projections, domain=FUSED, num_heads=heads)
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        source = self.normalize(f"{name}.attention.output", mixed, source)
        return self.normalize(f"{name}.output", self._narrow(self._widen(source, name), name), source)

    def layers(self, state: str, numbers: Iterable[int]) -> str:
        for number in numbers:
            state = self._layer(state, f"encoder.layer.{number}")
        return state

    def save(self, path: Path, outputs: list[str], *inputs: onnx.ValueInfoProto) -> None:
        """Every graph takes `states`, beside any other `inputs`."""
        states = helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", self.config["hidden_size"]])
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "encoder", [states, *inputs], results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def _optional_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") != "bert":
        raise EncoderError(
            f"The encoder in {source} is of type {config.get('model_type')!r}, and only 'bert' runs locally. "
            "Serve it from an embeddings endpoint and set recall_encoder_url."
        )
    with safe_open(source / "model.safetensors", "np") as weights:
        # Two halves, because the reader shares the lower one.
        numbers = range(config["num_hidden_layers"])
        graph, upper, half = Graph(weights, config), Graph(weights, config), len(numbers) // 2
        graph.save(target / "lower.onnx", [graph.layers(graph.normalize("embeddings", "states"), numbers[:half])])
        upper.save(target / "upper.onnx", [upper.layers("states", numbers[half:])])
        # The vocabulary stays outside the graph, so that only the rows in use are ever read from disk.
        words, scales = _quantize(graph.tensor("embeddings.word_embeddings.weight"), axis=1, limit=127)
        positions = graph.tensor("embeddings.position_embeddings.weight")
        np.save(target / "words.npy", words)
        np.save(target / "scales.npy", scales)
        np.save(target / "positions.npy", positions + graph.tensor("embeddings.token_type_embeddings.weight")[0])
    save_vocabulary(source / "tokenizer.json", target)
    shape = {
        "window": _optional_json(source / "sentence_bert_config.json").get("max_seq_length", len(positions)),
        "pools_first_token": _optional_json(source / "1_Pooling/config.json").get("pooling_mode_cls_token", False),
    }
    (target / "shape.json").write_text(json.dumps(shape), encoding="utf-8")
