"""A transformer in ONNX Runtime. It is nearly all of the work, and needs neither PyTorch nor Transformers."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
import onnxruntime

from scd_hf.inference.backends.runs import encoder_threads, equal_length_runs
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
        input_ids = input_ids.astype(np.int64)
        inputs = {"input_ids": input_ids, "embeddings": self.embeddings[input_ids]}
        inputs["attention_mask"] = np.ones_like(input_ids)  # A graph that an earlier release exported takes one.
        return self.session.run(None, {name: inputs[name] for name in self._input_names})[0]

    def packed_features(self, sentences: Sequence[np.ndarray], width: int) -> np.ndarray:
        """A row of `width` features for each token of the sentences, which may have any lengths."""
        with encoder_threads() as threads:
            return self.start(sentences, width, threads)()

    def start(self, sentences: Sequence[np.ndarray], width: int, threads: Executor) -> Callable[[], np.ndarray]:
        """Let `threads` work on the `packed_features`, and return a function that waits for them."""
        lengths = np.array(list(map(len, sentences)))
        starts = lengths.cumsum() - lengths
        runs = equal_length_runs(lengths)
        futures = [threads.submit(self.features, np.stack([sentences[index] for index in run])) for run in runs]

        def wait() -> np.ndarray:
            packed = np.empty((lengths.sum(), width), dtype=np.float32)
            for run, future in zip(runs, futures, strict=True):
                packed[starts[run, None] + np.arange(lengths[run[0]])] = future.result()
            return packed

        return wait

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled."""
        return type(self), (self.graph, self.embeddings, self.key)
