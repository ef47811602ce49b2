"""A transformer in ONNX Runtime. It is nearly all of the work, and needs neither PyTorch nor Transformers."""

from typing import Any, Self

import numpy as np
import onnxruntime

from scd_hf.inference.backends.runs import map_runs
from scd_hf.storage.cache import as_array, load_arrays, save_arrays

onnxruntime.disable_telemetry_events()  # In case it was imported before this package.


class OnnxEncoder:
    """A `graph` and the table of its tokens' `embeddings`. `key` is its name in the cache."""

    def __init__(self, graph: bytes, embeddings: np.ndarray, key: str) -> None:
        self.graph, self.embeddings, self.key = graph, embeddings, key
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each shape.
        options.log_severity_level = 3
        # This fused kernel takes twice as long on a CPU as the two that it replaces.
        slower = ["SkipLayerNormFusion"]
        self.session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=slower
        )
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self._input_names = [wanted.name for wanted in self.session.get_inputs()]

    @classmethod
    def load(cls, key: str) -> Self | None:
        arrays = load_arrays(f"onnx/{key}")
        return cls(arrays["graph"].tobytes(), arrays["embeddings"], key) if arrays else None

    def save(self) -> None:
        save_arrays(f"onnx/{self.key}", {"graph": as_array(self.graph), "embeddings": self.embeddings})

    def features(self, input_ids: np.ndarray) -> np.ndarray:
        """(sentences, tokens, features), for sentences of one length."""
        inputs = {"input_ids": input_ids, "attention_mask": np.ones_like(input_ids)}
        inputs["embeddings"] = self.embeddings[input_ids]
        return self.session.run(None, {name: inputs[name] for name in self._input_names})[0]

    def padded_features(self, input_ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        runs = map_runs(lambda run: self.features(input_ids[run, : lengths[run[0]]]), lengths)
        padded = np.zeros((*input_ids.shape, runs[0][1].shape[2]), dtype=np.float32)
        for run, features in runs:
            padded[run, : features.shape[1]] = features
        return padded

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled."""
        return type(self), (self.graph, self.embeddings, self.key)
