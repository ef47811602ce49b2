"""A model as a function from text to targets."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

from scd_hf.corpora import as_records
from scd_hf.inference import AUTO, ENGLISH_MODEL, MULTILINGUAL_MODEL, is_ready_model, ready_model_for
from scd_hf.inference.backends import has_onnx
from scd_hf.inference.backends.base import Backend
from scd_hf.inference.backends.choice import check_backend, open_backend
from scd_hf.inference.backends.devices import device_name, in_float32_on
from scd_hf.inference.chunk_tagger import Chunk, ChunkTagger
from scd_hf.inference.loading import load_backend, load_checkpoint, source_digest
from scd_hf.inference.memo import Memo, Page
from scd_hf.records import POLARITIES, Record, Target
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.chunks import chunks_of
from scd_hf.text.language import chunks_with_languages, with_language

if TYPE_CHECKING:
    import torch
    from accelerate import PartialState

    from scd_hf.modeling.network import Network

Targets = list[Target]
# Without `auto` there is one model. A stopped job's memo knows it by this name, wherever its folder is.
ONLY_MODEL = ""


class TargetExtractor:
    """Finds what texts of any length praise and complain about.

        extract = TargetExtractor()
        extract("The battery life is great.")  # [{"start": 4, "end": 16, "text": "battery life", ...}]
        extract(["One review.", "Another."])  # a list like that for each

    Args:
        model: `auto` (each text goes to the ready model of its language), `ready`, `ready-fast`,
            `ready-multilingual`, a checkpoint's folder or Hub name, or a loaded model.
        backend: `auto` (the fastest here), `torch` (float32 on a CPU, 16 bits on a GPU), `float32`, `bf16` or `onnx`.
        device: By default a GPU if there is one, or where a loaded model is. That model is never moved or cast: one
            on another device, or in bfloat16, is copied.
        processes: Under `torchrun`, split the work. Every process must then pass the same texts.

    Raises:
        InputError: The back end or the device is unknown or missing, or the model cannot be loaded. Under `auto`,
            a model is loaded only when a text needs it.
    """

    def __init__(
        self,
        model: "str | os.PathLike[str] | Network" = AUTO,
        *,
        backend: str = "auto",
        device: "str | torch.device | None" = None,
        processes: "PartialState | None" = None,
    ) -> None:
        self._backend_name = backend
        self._processes = processes
        check_backend(self._backend_name)
        self.is_auto = model == AUTO and is_ready_model(AUTO)
        self._pickled_backends: dict[str, Backend] = {}
        self._backends_on_need: dict[str, Backend] = {}
        if isinstance(model, str | os.PathLike):
            self._source = ENGLISH_MODEL if self.is_auto else model
            self._device = device_name(device or (processes.device if processes else None))
            if not self.is_auto:
                self._pickled_backends[ONLY_MODEL] = load_backend(model, self._backend_name, self._device)
        else:
            self._device = device_name(device or model.device)
            self.model = in_float32_on(model, self._device).eval()
            self._pickled_backends[ONLY_MODEL] = open_backend(self.model, self._backend_name)
            self._source = ""

    @overload
    def __call__(self, texts: str) -> Targets: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[Targets]: ...
    def __call__(self, texts: str | Iterable[str]) -> Targets | list[Targets]:
        """Find the targets.

        Args:
            texts: One text, or several.

        Returns:
            A text's targets, each with `start`, `end`, `text`, `label` and `score`; for several texts, a list of those.

        Raises:
            InputError: As for `annotate`.
        """
        if isinstance(texts, str):
            return self([texts])[0]
        return [record["targets"] for record in self.annotate(texts)]

    def annotate(self, records: Iterable[Any]) -> Iterator[Record]:
        """Tag a stream of any length, as `scd-hf predict` does.

        Args:
            records: Strings, or dicts with a `text`, such as the rows of a `datasets.Dataset`.

        Yields:
            Each record, in order, with its other columns, its `targets`, and the spans of the model's other heads.

        Raises:
            InputError: A record has no text, is past the length limit or cannot be read. The message names it.
        """
        for chunk in self.annotate_chunks(records):
            yield from chunk

    def annotate_chunks(
        self, records: Iterable[Any], memo: list[Page] | None = None, skip: int = 0
    ) -> Iterator[list[Record]]:
        """A job can go on after any chunk, given `memo`, which this updates, and the number of records to `skip`."""
        chunks = (chunk for chunk in self._chunks(as_records(records)) if chunk.records_before >= skip)
        return ChunkTagger(self._backend_of, Memo(memo), self._processes).tag(chunks)

    @cached_property
    def model(self) -> "Network":
        """The model in Transformers; under `auto`, the English one. The `onnx` back end tags without it."""
        if self.backend.name != "onnx" or not self._source:
            return self.backend.model
        return load_checkpoint(self._source).to(self._device)

    @property
    def backend(self) -> Backend:
        """What runs `model`."""
        return self._backend_of(ENGLISH_MODEL if self.is_auto else ONLY_MODEL)

    @property
    def span_types(self) -> list[str]:
        """The labels that a target can have."""
        return list(POLARITIES) if self.is_auto else self.backend.config.span_types

    def load_all(self) -> Self:
        """Load now what `auto` would load on need. A pickle then carries it, and needs no network where it goes."""
        if self.is_auto:
            for name in (ENGLISH_MODEL, MULTILINGUAL_MODEL):
                self._pickled_backends[name] = self._backend_of(name)
        return self

    def fingerprint(self) -> str:
        """A hash of all that the results depend on, beside the text."""
        if not self.is_auto:
            return self.backend.fingerprint()
        sources = [source_digest(name) for name in (ENGLISH_MODEL, MULTILINGUAL_MODEL)]
        return fingerprint(sources, self._backend_name, has_onnx(), self._device)

    def __getstate__(self) -> dict[str, Any]:
        """The same before and after use, and another for other weights: `datasets.map` names its cache by it."""
        state = {name: value for name, value in vars(self).items() if name != "model"}
        return state | {"_backends_on_need": {}, "_fingerprint": self.is_auto and self.fingerprint()}

    def _backend_of(self, name: str) -> Backend:
        if name in self._pickled_backends:
            return self._pickled_backends[name]
        if name not in self._backends_on_need:
            self._backends_on_need[name] = load_backend(name, self._backend_name, self._device)
        return self._backends_on_need[name]

    def _chunks(self, records: Iterable[Record]) -> Iterator[Chunk]:
        records_before = 0
        for chunk, models in self._with_models(records):
            yield Chunk(chunk, models, records_before)
            records_before += len(chunk)

    def _with_models(self, records: Iterable[Record]) -> Iterator[tuple[list[Record], list[str]]]:
        if self.is_auto:
            for chunk, languages in chunks_with_languages(records):
                yield list(map(with_language, chunk, languages)), list(map(ready_model_for, languages))
        else:
            for chunk in chunks_of(records):
                yield chunk, [ONLY_MODEL] * len(chunk)
