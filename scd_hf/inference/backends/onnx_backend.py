"""The encoder in ONNX Runtime, under a copy of the model's heads and tokenizer.

Its *snapshot* in the cache is how a model starts from its second use on. That needs no Transformers, and PyTorch only
for the heads, so PyTorch is imported while the encoder already works.
"""

import json
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from tokenizers import Tokenizer

from scd_hf.inference.backends.base import Backend, public_settings
from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.backends.runs import encoder_threads
from scd_hf.inference.batching import batches_by_length, in_sentence_order, own_batches
from scd_hf.inference.windows import Window, windows_of
from scd_hf.records import Record
from scd_hf.storage.cache import as_array, load_arrays, save_arrays
from scd_hf.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    import torch
    from accelerate import PartialState

    from scd_hf.inference.backends.onnx_network import OnnxNetwork
    from scd_hf.modeling.network import Network

# In a larger batch the lengths differ more, and the LSTMs read more padding.
HEAD_BATCH_TOKENS = 4096


class OnnxBackend(Backend):
    """`arrays` are the heads' weights, and as text the `settings` and the `tokenizer`."""

    name = "onnx"
    max_batch_tokens = 16384

    def __init__(self, arrays: dict[str, np.ndarray], graph: OnnxEncoder) -> None:
        self.arrays, self.graph = arrays, graph
        settings = json.loads(arrays["settings"].tobytes())
        self.tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
        self.tokenizer.encode_special_tokens = settings.pop("split_special_tokens")
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.config = SimpleNamespace(**settings)
        self.config.id2label = {int(index): tag for index, tag in settings["id2label"].items()}

    @classmethod
    def of(cls, model: "Network") -> Self:
        """`model` stays as it is, and where it is."""
        from scd_hf.inference.backends.onnx_files import ONNX_NAME, load_onnx_encoder

        config, tokenizer = model.config, model.tokenizer
        derived = [name for name, value in vars(type(config)).items() if isinstance(value, property)]
        settings = public_settings(config) | {name: getattr(config, name) for name in (*derived, "num_labels")}
        settings["split_special_tokens"] = tokenizer.split_special_tokens
        arrays = {
            name: tensor.cpu().numpy().copy()
            for name, tensor in model.state_dict().items()
            if not name.startswith(("encoder.", "teacher_encoder."))
        }
        arrays["settings"] = as_array(json.dumps(settings))
        arrays["tokenizer"] = as_array(tokenizer.backend_tokenizer.to_str())
        exported = Path(model.name_or_path, ONNX_NAME) if model.name_or_path else None
        return cls(arrays, load_onnx_encoder(model.encoder, tokenizer, exported))

    @classmethod
    def load(cls, key: str) -> Self | None:
        """`None` unless the snapshot and its encoder are in the cache, and whole."""
        if not (arrays := load_arrays(f"snapshots/{key}")):
            return None
        graph = OnnxEncoder.load(arrays.pop("graph_key").tobytes().decode())
        return cls(arrays, graph) if graph else None

    def save(self, key: str) -> None:
        save_arrays(f"snapshots/{key}", self.arrays | {"graph_key": as_array(self.graph.key)})

    @cached_property
    def model(self) -> "OnnxNetwork":  # type: ignore[override]
        from scd_hf.inference.backends.onnx_network import OnnxNetwork

        weights = {name: array for name, array in self.arrays.items() if name not in ("settings", "tokenizer")}
        return OnnxNetwork(self.config, weights, self.graph)

    def cut_windows(self, records: Sequence[Record]) -> list[Window]:
        return windows_of(records, self.tokenizer.encode_batch, self.arrays["piece_kinds"], self.config.max_tokens)

    def word_decisions(self, windows: Sequence[Window], processes: "PartialState | None" = None) -> "torch.Tensor":
        with encoder_threads() as threads:
            decisions = self.start(windows, processes, threads)()
        import torch

        return torch.from_numpy(decisions)

    def start(
        self, windows: Sequence[Window], processes: "PartialState | None", threads: Executor
    ) -> Callable[[], np.ndarray]:
        """`threads` run the encoder. The thread that waits runs the heads on each batch, while the encoder reads on."""
        batches = list(batches_by_length([len(window.input_ids) for window in windows], HEAD_BATCH_TOKENS))
        started: deque[tuple[np.ndarray, list[np.ndarray], Callable[[], np.ndarray]]] = deque()
        for batch in own_batches(batches, processes):
            sentences = [windows[index].input_ids for index in batch]
            started.append((batch, sentences, self.graph.start(sentences, self.config.feature_size, threads)))

        def finish() -> np.ndarray:
            results = []
            with self.model.beside_the_encoder():
                while started:
                    batch, sentences, wait_for_features = started.popleft()  # Its features are then let go.
                    results.append((batch, self.model.decide_packed(sentences, wait_for_features())))
            return in_sentence_order(results, np.array([len(window.words) for window in windows]), processes)

        return finish

    def fingerprint(self) -> str:
        return fingerprint(self.arrays, self.graph.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(sorted(self.arrays.items())), self.graph)
