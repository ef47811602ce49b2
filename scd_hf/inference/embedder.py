"""Texts to unit vectors, by a transformer that runs in 8 bits where it can."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Tokenizer

from scd_hf.errors import InputError
from scd_hf.inference.backends import has_onnx
from scd_hf.inference.backends.runs import encoder_threads, equal_length_runs
from scd_hf.storage.cache import as_array, load_arrays, save_arrays
from scd_hf.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from torch import nn

logger = logging.getLogger(__name__)

# Sentence encoders learn on about so many tokens. A longer text is read in parts.
MAX_TOKENS = 128
TEXTS_AT_ONCE = 8192


class TextEmbedder:
    """The mean of the last layer over all of a text's tokens. A vector does not depend on the texts beside it.

    Args:
        load: Gives the transformer and its tokenizer.
        key: Names their files. With it, a later run does not call `load`, and imports neither PyTorch nor Transformers.
    """

    def __init__(self, load: Callable[[], tuple[Any, Any]], key: str | None = None) -> None:
        snapshot = key and f"snapshots/{fingerprint(key, MAX_TOKENS)}-sentences"
        if not (snapshot and has_onnx() and self._restore(snapshot)):
            self._build(*load(), snapshot)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        parts = [self._encode(texts[first : first + TEXTS_AT_ONCE]) for first in range(0, len(texts), TEXTS_AT_ONCE)]
        return np.concatenate(parts) if parts else self._encode([""])[:0]

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encodings = self._tokenizer.encode_batch_fast(list(texts))
        parts = [part.ids for encoding in encodings for part in (encoding, *encoding.overflowing)]
        part_counts = np.array([1 + len(encoding.overflowing) for encoding in encodings])

        def summed_features(run: np.ndarray) -> np.ndarray:
            return self._features(np.array([parts[index] for index in run], dtype=np.int64)).sum(1)

        runs = equal_length_runs(np.array(list(map(len, parts))))
        with encoder_threads(None if self.backend == "onnx" else 1) as threads:  # PyTorch has threads of its own.
            sums = np.concatenate(list(threads.map(summed_features, runs)))
        in_order = sums[np.concatenate(runs).argsort()]
        vectors = np.add.reduceat(in_order, part_counts.cumsum() - part_counts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def _restore(self, snapshot: str) -> bool:
        from scd_hf.inference.backends.onnx_encoder import OnnxEncoder

        if not (arrays := load_arrays(snapshot)):
            return False
        if not (graph := OnnxEncoder.load(arrays["graph_key"].tobytes().decode())):
            return False
        self._tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
        self._tokenizer.encode_special_tokens = True
        self._features: Callable[[np.ndarray], np.ndarray] = graph.features
        self.backend = "onnx"
        return True

    def _build(self, transformer: Any, tokenizer: Any, snapshot: str | None) -> None:
        from scd_hf.modeling.encoders import LastLayer

        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        positions = getattr(transformer.config, "max_position_embeddings", None) or MAX_TOKENS + 2
        # What is cut off comes back as `overflowing`.
        self._tokenizer.enable_truncation(min(MAX_TOKENS, positions - 2))
        encoder = LastLayer(transformer).eval()
        self._features, self.backend = partial(_in_torch, encoder), "float32"
        if not has_onnx():
            return
        from scd_hf.inference.backends.onnx_files import load_onnx_encoder

        try:
            graph = load_onnx_encoder(encoder, tokenizer)
        except InputError as error:
            logger.warning("Embedding in float32 instead. %s", str(error).rpartition(";")[0])
            return
        self._features, self.backend = graph.features, "onnx"
        if snapshot:
            save_arrays(snapshot, {"tokenizer": as_array(self._tokenizer.to_str()), "graph_key": as_array(graph.key)})


def _in_torch(encoder: "nn.Module", input_ids: np.ndarray) -> np.ndarray:
    import torch

    with torch.inference_mode():
        return encoder(ids := torch.from_numpy(input_ids), torch.ones_like(ids)).numpy()
