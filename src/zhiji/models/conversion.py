"""Turns a BERT sentence encoder's safetensors weights into an int8 graph for ONNX Runtime."""

import json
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


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights = weights
        self._names = {name.removeprefix("bert."): name for name in weights.keys()}  # noqa: SIM118 (not a dict)
        self._config = config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._names[name]), np.float32)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def _node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _product(self, source: str, weights: NDArray[np.float32], bias: NDArray[np.float32] | None = None) -> str:
        # Seven bits: processors without VNNI add two products in 16 bits, which eight would overflow.
        levels, scale = _quantize(weights.T, axis=0, limit=64)
        inputs = [source, self._constant(levels), self._constant(scale)]
        if bias is not None:
            inputs += ["", self._constant(bias)]
        return self._node("DynamicQuantizeMatMul", inputs, domain=FUSED)

    def _linear(self, source: str, name: str) -> str:
        return self._product(source, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def _widen(self, source: str, layer: str) -> str:
        """A few channels leave the norm far louder than the rest. Turning them down first saves the others' bits."""
        gain = np.abs(self.tensor(f"{layer}.attention.output.LayerNorm.weight"))
        loudness = np.maximum(gain / np.median(gain), 1)
        levelled = self._node("Mul", [source, self._constant(1 / loudness)])
        weights, bias = (self.tensor(f"{layer}.intermediate.dense.{part}") for part in ("weight", "bias"))
        return self._node("FastGelu", [self._product(levelled, weights * loudness, bias)], domain=FUSED)

    def _narrow(self, source: str, layer: str) -> str:
        """Here it is a few tokens that are loud, so each token gets a scale of its own."""
        lowest_gelu = self._constant(np.array([0.2], np.float32))
        peak = self._node("Add", [self._node("ReduceMax", [source], axes=[-1]), lowest_gelu])
        product = self._product(self._node("Div", [source, peak]), self.tensor(f"{layer}.output.dense.weight"))
        bias = self._constant(self.tensor(f"{layer}.output.dense.bias"))
        return self._node("Add", [self._node("Mul", [product, peak]), bias])

    def _normalize(self, name: str, source: str, skip: str | None = None) -> str:
        affine = [self._constant(self.tensor(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")]
        total = self._node("Add", [source, skip]) if skip else source
        return self._node("LayerNormalization", [total, *affine], epsilon=self._config["layer_norm_eps"])

    def _layer(self, source: str, name: str) -> str:
        projections = [self._linear(source, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", projections, domain=FUSED, num_heads=heads)
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        source = self._normalize(f"{name}.attention.output", mixed, source)
        return self._normalize(f"{name}.output", self._narrow(self._widen(source, name), name), source)

    def model(self) -> onnx.ModelProto:
        state = self._normalize("embeddings", "embedded")
        for layer in range(self._config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{layer}")
        shape: list[int | str] = [1, "tokens", self._config["hidden_size"]]
        embedded, encoded = (helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in ("embedded", state))
        graph = helper.make_graph(self._nodes, "encoder", [embedded], [encoded], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)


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
        graph = _Graph(weights, config)
        onnx.save(graph.model(), target / "layers.onnx")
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
