"""From a back end's name to a model that is ready to run."""

import copy
import logging
from dataclasses import dataclass
from importlib.util import find_spec

import torch

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.backends import BACKENDS
from scd_hf.inference.backends.weights import linear_weights
from scd_hf.inference.batching import piece_budget
from scd_hf.inference.snapshots import Snapshot
from scd_hf.modeling.network import Network

logger = logging.getLogger(__name__)

# Below this many weights in its linear layers, an encoder is not what takes the time.
LEAST_WEIGHTS_FOR_ONNX = 1_000_000
# The ONNX encoder cuts a batch into its own runs, so its batches are sized for the heads, which like them large.
ONNX_BUDGET = 16384


@dataclass(frozen=True)
class Backend:
    name: str  # never `auto`
    model: Network  # to call; its encoder may be a stand-in
    piece_budget: int
    low_precision: torch.dtype | None = None

    def precision(self) -> torch.autocast:
        return torch.autocast(self.model.device.type, self.low_precision, enabled=self.low_precision is not None)


def open_backend(model: Network, name: str | None) -> Backend:
    """Without a name, it is `auto`, except that a checkpoint of format 1 keeps the results that it always gave."""
    if isinstance(model, Snapshot):
        return Backend("onnx", model, ONNX_BUDGET)
    name = name or ("auto" if model.config.format_version > 1 else "torch")
    if name not in BACKENDS:
        raise InputError(f"Unknown backend {name!r}; choose from {', '.join(BACKENDS)}")
    if name == "onnx":
        return _onnx(model.cpu())
    if name == "auto" and _gains_from_onnx(model):
        try:
            return _onnx(model)
        except InputError as error:
            logger.warning("Tagging in float32 instead. %s", error)
    budget = piece_budget(model.device)
    if name == "bf16":
        return Backend(name, model, budget, torch.bfloat16)
    if name != "float32" and model.device.type == "cuda":
        return Backend("torch", model, budget, torch.float16)
    return Backend("float32", model, budget)


def _gains_from_onnx(model: Network) -> bool:
    is_installed = all(map(find_spec, ("onnx", "onnxruntime")))
    return is_installed and model.device.type == "cpu" and linear_weights(model.encoder) >= LEAST_WEIGHTS_FOR_ONNX


def _onnx(model: Network) -> Backend:
    require_extra("onnx", "onnxruntime")
    from scd_hf.inference.backends.onnx_files import load_onnx_encoder

    if model.config.encoder_config is None:
        raise InputError("This model reads word vectors, which need no ONNX Runtime; leave out --backend onnx")
    running = copy.copy(model)  # It shares the heads, and the caller's model keeps its encoder.
    running._modules = model._modules | {"encoder": load_onnx_encoder(model)}
    return Backend("onnx", running, ONNX_BUDGET)
