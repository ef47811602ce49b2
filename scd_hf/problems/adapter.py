"""What a built-in encoder learnt: low-rank changes to its linear layers, and a test for bare verdicts."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

FOLDER = Path(__file__).with_name("weights")


def adapter_path(model: str, folder: Path = FOLDER) -> Path:
    return folder / f"{model.partition('/')[2]}.safetensors"


def read_adapter(path: Path) -> dict[str, np.ndarray]:
    """`verdict`, and `LAYER.up` and `LAYER.down` for each layer that changes."""
    return {name: weights.astype(np.float32) for name, weights in safetensors.numpy.load(path.read_bytes()).items()}


def merge(adapter: dict[str, np.ndarray], transformer: Any) -> None:
    """Add the changes to the weights, so that they cost nothing to run."""
    for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        weight = transformer.get_submodule(layer).weight
        weight.data = weight.data + weight.new_tensor(adapter[f"{layer}.up"] @ adapter[f"{layer}.down"])
