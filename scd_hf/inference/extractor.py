"""A checkpoint as a function from text to targets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
import torch
from accelerate import PartialState

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.inference.backends import BACKENDS
from scd_hf.inference.batching import batches_by_length, map_words, piece_budget
from scd_hf.inference.decoding import find_targets
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.windows import Window, cut_windows, pad
from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.records import Record

Targets = list[dict[str, Any]]
# Text read ahead: enough to sort into even batches, and all that is ever held in memory.
CHUNK_CHARACTERS = 200_000


class TargetExtractor:
    """Finds opinion targets in texts of any length.

        extract = TargetExtractor("my-model")
        extract("The battery life is great.")  # [{"start": 4, "end": 16, "text": "battery life", ...}]
        extract(["One review.", "Another."])  # a list like that for each

    Args:
        model: A checkpoint's folder or Hub name, or a loaded model.
        backend: `torch` (float32 on a CPU, 16 bits on a GPU), `bf16`, or `onnx` after `scd-hf export`.
        device: By default a GPU if there is one. A loaded model stays where it is.
        processes: Under `torchrun`, share the work. Every process must then pass the same texts.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | ScdForTokenClassification,
        *,
        backend: str = "torch",
        device: str | torch.device | None = None,
        processes: PartialState | None = None,
    ) -> None:
        if backend not in BACKENDS:
            raise InputError(f"Unknown backend {backend!r}; choose from {', '.join(BACKENDS)}")
        if isinstance(model, str | os.PathLike):
            model = load_checkpoint(model)
            device = device or (processes.device if processes else "cuda" if torch.cuda.is_available() else "cpu")
        self.model = model.to(device).eval() if device else model.eval()
        if backend == "onnx":
            from scd_hf.inference.onnx_backend import with_onnx_encoder

            self.model = with_onnx_encoder(self.model.cpu())
        self._backend = backend
        self._processes = processes

    @overload
    def __call__(self, texts: str) -> Targets: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[Targets]: ...
    def __call__(self, texts: str | Iterable[str]) -> Targets | list[Targets]:
        if isinstance(texts, str):
            return self([texts])[0]
        return [record["targets"] for record in self.annotate(texts)]

    def annotate(self, records: Iterable[Any], role: Role = "student") -> Iterator[Record]:
        """Stream strings or records, and yield each as a record with its `targets` and other columns, in order."""
        for chunk in _chunks(as_records(records)):
            windows = cut_windows(self.model, chunk)
            found = find_targets(chunk, windows, self._decide(windows, role), self.model.config.id2label)
            for record, targets in zip(chunk, found, strict=True):
                yield {"text": record["text"], "targets": targets} | record | {"targets": targets}

    def _decide(self, windows: Sequence[Window], role: Role) -> torch.Tensor:
        if not windows:
            return torch.zeros(0, self.model.config.num_labels)
        device = self.model.piece_kinds.device

        def decide(batch: np.ndarray) -> torch.Tensor:
            return self.model(**pad([windows[index] for index in batch], self.model), role=role).word_decisions

        batches = list(batches_by_length([len(window.input_ids) for window in windows], piece_budget(device)))
        word_counts = np.array([len(window.words) for window in windows])
        dtype = torch.bfloat16 if self._backend == "bf16" else None
        with torch.autocast(device.type, dtype, enabled=self._backend == "bf16" or device.type == "cuda"):
            return map_words(decide, batches, word_counts, self._processes)


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += len(record["text"]) + 20  # Empty texts must fill a chunk too.
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
