"""The network in PyTorch. `zhiji/reader/network/graph.py` builds the same one for ONNX Runtime."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from training.reader.batches import Batch
from training.reader.lessons import LABELS
from zhiji.reader.network.graph import ADAPTED
from zhiji.reader.network.owners import PLACINGS
from zhiji.reader.network.rows import HINTS

LAYERS = range(6, 10)
RANK = 32
HIDDEN = 256
POOLS = 4
DROPOUT = 0.1
# A processor without bfloat16 emulates it, many times slower than float32.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class Adapted(nn.Module):
    """A frozen matrix and a trained change of low rank."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight, persistent=False)
        self.register_buffer("bias", bias, persistent=False)
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), RANK))

    def forward(self, states: Tensor) -> Tensor:
        frozen = functional.linear(states, self.weight, self.bias)
        return frozen.addmm_(states @ self.down.to(states.dtype).T, self.up.to(states.dtype).T)


class Layer(nn.Module):
    def __init__(self, tensors: dict[str, Tensor], config: dict) -> None:
        super().__init__()
        self._tensors, self._heads, self._epsilon = tensors, config["num_attention_heads"], config["layer_norm_eps"]
        for adapter, names in ADAPTED.items():
            parts = (torch.cat([tensors[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
            self.add_module(adapter, Adapted(*parts))

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        padded = self.attend(states).index_select(0, batch.places.flatten())
        # On a processor this is ten times as fast as PyTorch's own attention in bfloat16.
        padded = padded.view(*batch.mask.shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        query, key, value = padded.to(torch.float32, memory_format=torch.contiguous_format)
        attended = torch.add(batch.unseen, query @ key.mT, alpha=key.shape[-1] ** -0.5).softmax(-1) @ value
        attended = (
            attended.to(states.dtype).transpose(1, 2).reshape(-1, states.shape[1]).index_select(0, batch.unpadded)
        )
        states = self._normalize(states + self.mix(attended), "attention.output")
        return self._normalize(states + self.narrow(functional.gelu(self.widen(states))), "output")

    def _normalize(self, states: Tensor, name: str) -> Tensor:
        gain, bias = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, gain.shape, gain, bias, self._epsilon)


class Model(nn.Module):
    def __init__(self, encoder: Path, precision: torch.dtype = PRECISION) -> None:
        super().__init__()
        config = json.loads((encoder / "config.json").read_bytes())
        width, self._precision = config["hidden_size"], precision
        self.layers = nn.ModuleDict()
        with safe_open(encoder / "model.safetensors", "pt") as weights:
            for number in LAYERS:
                prefix = f"encoder.layer.{number}."
                names = [name for name in weights.keys() if name.startswith(prefix)]  # noqa: SIM118 (not a dict)
                tensors = {name.removeprefix(prefix): weights.get_tensor(name).to(precision) for name in names}
                self.layers[str(number)] = Layer(tensors, config)
        self.hints = nn.Parameter(torch.randn(len(HINTS), width) * 0.1)
        self.placings = nn.Parameter(torch.zeros(PLACINGS))
        self.attention = nn.Linear(width, POOLS)
        self.message = nn.Linear(POOLS * width, LABELS.message_columns["flags"].stop)
        # The upper layers blur a token into its sentence, so the head also sees it as the lower ones left it.
        self.word, self.sense = nn.Linear(width, HIDDEN, bias=False), nn.Linear(width, HIDDEN)
        self.beside = nn.Linear(2 * HIDDEN, HIDDEN)
        self.token = nn.Linear(HIDDEN, LABELS.token_columns["key"].stop)
        nn.init.constant_(self.message.bias[LABELS.message_columns["flags"]], -4)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The scores of each message, and of each of their tokens."""
        lower = self._drop(batch.states) + batch.hints @ self.hints
        states = lower.to(self._precision)
        for layer in self.layers.values():
            states = layer(states, batch)
        upper = states.float()
        padded = upper.index_select(0, batch.places.flatten()).view(*batch.mask.shape, -1)
        shares = self.attention(padded).masked_fill(~batch.pooled[..., None], -torch.inf).softmax(1)
        windows = self.message(self._drop((shares.mT @ padded).flatten(1)))
        owners = batch.messages[:, None].expand_as(windows)
        messages = windows.new_zeros(batch.size, windows.shape[1])
        messages = messages.scatter_reduce(0, owners, windows, "amax", include_self=False)
        with torch.autocast("cpu", enabled=self._precision == torch.bfloat16):
            hidden = functional.gelu(self.word(lower) + self.sense(upper))
            neighbours = torch.cat([hidden.roll(1, 0), hidden.roll(-1, 0)], 1)
            hidden = hidden + functional.gelu(self.beside(neighbours) + hidden)
        return messages, self.token(self._drop(hidden.index_select(0, batch.read).float()))

    def _drop(self, states: Tensor) -> Tensor:
        return functional.dropout(states, DROPOUT, self.training)
