"""Writes the files that the runtime loads."""

from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import save as pack

from training.reader.lessons import LABELS
from training.reader.model import Model
from zhiji.reader.network.decoding import EVIDENCE
from zhiji.reader.network.weights import LABELS as LABELS_FILE
from zhiji.reader.network.weights import TENSORS


def uncalibrated() -> dict[str, np.ndarray]:
    outputs = LABELS.message_columns["flags"].stop
    marks = np.array([*[1] * (len(EVIDENCE) - 1), 0, 0])
    return {"calibration.scale": np.ones(outputs), "calibration.shift": np.zeros(outputs), "calibration.marks": marks}


def save(model: Model, calibration: dict[str, np.ndarray], folder: Path) -> None:
    tensors = {name: tensor.numpy() for name, tensor in model.state_dict().items()} | calibration
    folder.mkdir(parents=True, exist_ok=True)
    (folder / TENSORS).write_bytes(pack({name: tensor.astype(np.float16) for name, tensor in tensors.items()}))
    (folder / LABELS_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(LABELS)) + b"\n")
