"""A checkpoint as a function from text to targets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import torch

from scd_hf.corpora import as_records
from scd_hf.inference.backends.choice import Backend, open_backend
from scd_hf.inference.backends.devices import usable_device
from scd_hf.inference.backends.weights import used_weights
from scd_hf.inference.batching import batches_by_length, map_words
from scd_hf.inference.decoding import annotated
from scd_hf.inference.memo import Memo, Page
from scd_hf.inference.windows import Window, cut_windows, pad
from scd_hf.modeling.network import Network, Role
from scd_hf.records import Record, Target
from scd_hf.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from accelerate import PartialState

Targets = list[Target]
# Text read ahead: enough to sort into even batches, and all that is ever held in memory.
CHUNK_CHARACTERS = 200_000


class TargetExtractor:
    """Finds opinion targets in texts of any length.

        extract = TargetExtractor()
        extract("The battery life is great.")  # [{"start": 4, "end": 16, "text": "battery life", ...}]
        extract(["One review.", "Another."])  # a list like that for each

    Args:
        model: `ready`, `ready-fast`, `ready-multilingual`, a checkpoint's folder or Hub name, or a loaded model.
        backend: `auto` (the fastest here), `torch` (float32 on a CPU, 16 bits on a GPU), `float32`, `bf16` or `onnx`.
            By default `auto`, or `torch` for a checkpoint of format 1.
        device: By default a GPU if there is one. A loaded model stays where it is.
        processes: Under `torchrun`, share the work. Every process must then pass the same texts.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Network = "ready",
        *,
        backend: str | None = None,
        device: str | torch.device | None = None,
        processes: "PartialState | None" = None,
    ) -> None:
        if isinstance(model, str | os.PathLike):
            from scd_hf.inference.loading import load_checkpoint

            device = usable_device(device or (processes.device if processes else None))
            model = load_checkpoint(model)
        self.model = model.to(usable_device(device)).eval() if device else model.eval()
        self.backend = open_backend(self.model, backend)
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
        for chunk in self.annotate_chunks(records, role):
            yield from chunk

    def annotate_chunks(
        self, records: Iterable[Any], role: Role = "student", memo: list[Page] | None = None
    ) -> Iterator[list[Record]]:
        """A chunk's result depends on only its records and `memo`, which it updates. So a job can go on after any."""
        remembered = Memo(memo)
        for chunk in _chunks(as_records(records)):
            yield self._annotate_chunk(chunk, remembered, role)

    def fingerprint(self) -> str:
        """Of all that the results depend on, beside the text."""
        config = {name: value for name, value in self.model.config.to_dict().items() if not name.startswith("_")}
        tokenizer = self.model.tokenizer.backend_tokenizer.to_str()
        graph = self.backend.model.encoder.metadata if self.backend.name == "onnx" else None
        return fingerprint(
            used_weights(self.model), config, tokenizer, graph, self.backend.name, self.model.device.type
        )

    def _annotate_chunk(self, chunk: Sequence[Record], memo: Memo, role: Role) -> list[Record]:
        windows = cut_windows(self.model, chunk)
        outputs = memo.outputs(windows, partial(word_decisions, self.backend, role=role, processes=self._processes))
        return annotated(chunk, windows, outputs, self.model.config)


def word_decisions(
    backend: Backend, windows: Sequence[Window], role: Role = "student", processes: "PartialState | None" = None
) -> torch.Tensor:
    """One row for each word, packed, with all that decoding needs of the model."""

    def read(batch: np.ndarray) -> torch.Tensor:
        return backend.model(**pad([windows[index] for index in batch], backend.model), role=role).word_decisions

    batches = list(batches_by_length([len(window.input_ids) for window in windows], backend.piece_budget))
    with backend.precision():
        return map_words(read, batches, np.array([len(window.words) for window in windows]), processes)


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
