"""From a back end's name to a model that is ready to run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.backends import BACKENDS, has_onnx
from scd_hf.inference.backends.weights import linear_weights, used_weights
from scd_hf.inference.batching import batches_by_length, map_words
from scd_hf.inference.windows import Window, pad
from scd_hf.modeling.network import Network, Role
from scd_hf.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from accelerate import PartialState

logger = logging.getLogger(__name__)

# Below this many weights in its linear layers, an encoder is not what takes the time.
MIN_WEIGHTS_FOR_ONNX = 1_000_000
# Tokens in a batch, with padding. A CPU is fastest while a layer's activations fit its cache.
CPU_BATCH_TOKENS = 1536
ACCELERATOR_BATCH_TOKENS = 32768
# The ONNX encoder cuts a batch into its own runs, so its batches are sized for the heads, which like them large.
ONNX_BATCH_TOKENS = 16384


@dataclass(frozen=True)
class Backend:
    name: str  # never `auto`
    model: Network  # for `onnx`, a copy that can only tag
    low_precision: torch.dtype | None = None

    @property
    def max_batch_tokens(self) -> int:
        if self.name == "onnx":
            return ONNX_BATCH_TOKENS
        return CPU_BATCH_TOKENS if self.model.device.type == "cpu" else ACCELERATOR_BATCH_TOKENS

    def word_decisions(
        self, windows: Sequence[Window], role: Role = "student", processes: "PartialState | None" = None
    ) -> torch.Tensor:
        """One row for each word, packed, with all that decoding needs of the model."""
        model = self.model

        def decide(batch: np.ndarray) -> torch.Tensor:
            words = model.encode(**pad([windows[index] for index in batch], model), role=role)
            return model.decide(words, role).float()

        batches = list(batches_by_length([len(window.input_ids) for window in windows], self.max_batch_tokens))
        with torch.autocast(model.device.type, self.low_precision, enabled=self.low_precision is not None):
            return map_words(decide, batches, np.array([len(window.words) for window in windows]), processes)

    def fingerprint(self) -> str:
        """Of all that the decisions depend on, beside the text."""
        model = self.model
        config = {name: value for name, value in model.config.to_dict().items() if not name.startswith("_")}
        tokenizer, graph = model.tokenizer.backend_tokenizer.to_str(), self.name == "onnx" and model.graph.key
        return fingerprint(used_weights(model), config, tokenizer, graph, self.name, model.device.type)


def check_backend(name: str) -> None:
    if name not in BACKENDS:
        raise InputError(f"Unknown backend {name!r}; choose from {', '.join(BACKENDS)}")
    if name == "onnx":
        require_extra("onnx", "onnxruntime")


def open_backend(model: Network, name: str) -> Backend:
    check_backend(name)
    if name == "onnx":
        return _onnx(model)
    if name == "auto" and _gains_from_onnx(model):
        try:
            return _onnx(model)
        except InputError as error:
            logger.warning("Tagging in float32 instead. %s", error)
    if name == "bf16":
        return Backend(name, model, torch.bfloat16)
    if name != "float32" and model.device.type == "cuda":
        return Backend("torch", model, torch.float16)
    return Backend("float32", model)


def _gains_from_onnx(model: Network) -> bool:
    return has_onnx() and model.device.type == "cpu" and linear_weights(model.encoder) >= MIN_WEIGHTS_FOR_ONNX


def _onnx(model: Network) -> Backend:
    from scd_hf.inference.backends.onnx_network import OnnxNetwork

    if model.config.encoder_config is None:
        raise InputError("This model reads word vectors, which need no ONNX Runtime; leave out --backend onnx")
    return Backend("onnx", OnnxNetwork.of(model))
