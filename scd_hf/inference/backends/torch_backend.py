"""The model itself, in PyTorch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from scd_hf.inference.backends.base import Backend, public_settings
from scd_hf.inference.backends.weights import used_weights
from scd_hf.inference.batching import batches_by_length, map_words
from scd_hf.inference.windows import Window, cut_windows, pad
from scd_hf.modeling.network import Network
from scd_hf.records import Record
from scd_hf.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from accelerate import PartialState

# A CPU is fastest while a layer's activations fit its cache.
CPU_BATCH_TOKENS = 1536
ACCELERATOR_BATCH_TOKENS = 32768
LOW_PRECISION = {"bf16": torch.bfloat16, "torch": torch.float16}


class TorchBackend(Backend):
    def __init__(self, model: Network, name: str) -> None:
        if name in ("auto", "torch"):
            name = "torch" if model.device.type == "cuda" else "float32"
        self.name, self.model, self.config = name, model, model.config
        self.max_batch_tokens = CPU_BATCH_TOKENS if model.device.type == "cpu" else ACCELERATOR_BATCH_TOKENS

    def cut_windows(self, records: Sequence[Record]) -> list[Window]:
        return cut_windows(self.model, records)

    def word_decisions(self, windows: Sequence[Window], processes: "PartialState | None" = None) -> torch.Tensor:
        model = self.model

        def decide(batch: np.ndarray) -> torch.Tensor:
            return model.decide(model.encode(**pad([windows[index] for index in batch], model))).float()

        batches = list(batches_by_length([len(window.input_ids) for window in windows], self.max_batch_tokens))
        with torch.autocast(model.device.type, LOW_PRECISION.get(self.name), enabled=self.name in LOW_PRECISION):
            return map_words(decide, batches, np.array([len(window.words) for window in windows]), processes)

    def fingerprint(self) -> str:
        model, tokenizer = self.model, self.model.tokenizer.backend_tokenizer.to_str()
        return fingerprint(used_weights(model), public_settings(self.config), tokenizer, self.name, model.device.type)
