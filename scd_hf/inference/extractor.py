"""A model as a function from text to targets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

from scd_hf.corpora import as_records
from scd_hf.inference import AUTO, ENGLISH_MODEL, MULTILINGUAL_MODEL, is_ready_model, ready_model_for
from scd_hf.inference.backends import has_onnx
from scd_hf.inference.backends.base import Backend
from scd_hf.inference.backends.choice import check_backend, open_backend
from scd_hf.inference.backends.devices import device_name, in_float32_on
from scd_hf.inference.loading import load_backend, load_checkpoint, source_digest
from scd_hf.inference.memo import Memo, Page
from scd_hf.inference.questions import with_questions_read
from scd_hf.records import POLARITIES, Record, Target
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.chunks import chunks_of
from scd_hf.text.failures import numbering
from scd_hf.text.language import chunks_with_languages, with_language

if TYPE_CHECKING:
    import torch
    from accelerate import PartialState

    from scd_hf.modeling.network import Network

Targets = list[Target]


class TargetExtractor:
    """Finds opinion targets in texts of any length.

        extract = TargetExtractor()
        extract("The battery life is great.")  # [{"start": 4, "end": 16, "text": "battery life", ...}]
        extract(["One review.", "Another."])  # a list like that for each

    Args:
        model: `auto` (each text goes to the ready model of its language), `ready`, `ready-fast`,
            `ready-multilingual`, a checkpoint's folder or Hub name, or a loaded model.
        backend: `auto` (the fastest here), `torch` (float32 on a CPU, 16 bits on a GPU), `float32`, `bf16` or `onnx`.
        device: By default a GPU if there is one, or where a loaded model is. That model is never changed: one on
            another device, or in bfloat16, is copied.
        processes: Under `torchrun`, split the work. Every process must then pass the same texts.
    """

    def __init__(
        self,
        model: "str | os.PathLike[str] | Network" = AUTO,
        *,
        backend: str | None = "auto",
        device: "str | torch.device | None" = None,
        processes: "PartialState | None" = None,
    ) -> None:
        self._backend_name, self._processes = backend or "auto", processes
        check_backend(self._backend_name)
        self.is_auto = model == AUTO and is_ready_model(AUTO)
        # What a pickle carries, and what `auto` has loaded since.
        self._kept: dict[Any, Backend] = {}
        self._loaded: dict[Any, Backend] = {}
        if isinstance(model, str | os.PathLike):
            self._name: Any = ENGLISH_MODEL if self.is_auto else model
            self._device = device_name(device or (processes.device if processes else None))
            if not self.is_auto:
                self.load_all()
        else:
            self._name, self._device = None, device_name(device or model.device)
            self.model = in_float32_on(model, self._device).eval()
            self._kept[None] = open_backend(self.model, self._backend_name)

    @overload
    def __call__(self, texts: str) -> Targets: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str]) -> list[Targets]: ...
    def __call__(self, texts: str | Iterable[str]) -> Targets | list[Targets]:
        if isinstance(texts, str):
            return self([texts])[0]
        return [record["targets"] for record in self.annotate(texts)]

    def annotate(self, records: Iterable[Any]) -> Iterator[Record]:
        """Stream strings or records, and yield each as a record with its `targets` and other columns, in order."""
        for chunk in self.annotate_chunks(records):
            yield from chunk

    def annotate_chunks(
        self, records: Iterable[Any], memo: list[Page] | None = None, skip: int = 0
    ) -> Iterator[list[Record]]:
        """A job can go on after any chunk, given `memo`, which this updates, and the number of records to `skip`."""
        remembered = Memo(memo)
        records_read = 0
        for chunk, names in self._routed_chunks(as_records(records)):
            records_read += len(chunk)
            if records_read <= skip:
                continue
            remembered.add_page()
            tagged = {}
            for name in dict.fromkeys(names):
                own = [record for record, other in zip(chunk, names, strict=True) if other == name]
                with numbering(chunk, before=records_read - len(chunk)):
                    tagged[name] = iter(self._annotate(own, name, remembered))
            yield [next(tagged[name]) for name in names]

    @cached_property
    def model(self) -> "Network":
        """The model in Transformers; under `auto`, the English one. The `onnx` back end tags without it."""
        if self.backend.name != "onnx" or self._name is None:
            return self.backend.model
        return load_checkpoint(self._name).to(self._device)

    @property
    def backend(self) -> Backend:
        """What runs `model`."""
        return self._backend_of(self._name)

    @property
    def span_types(self) -> list[str]:
        return list(POLARITIES) if self.is_auto else self.backend.config.span_types

    def load_all(self) -> Self:
        """Load now what `auto` would load on need. A pickle then carries it, and needs no network where it goes."""
        for name in (ENGLISH_MODEL, MULTILINGUAL_MODEL) if self.is_auto else (self._name,):
            self._kept[name] = self._backend_of(name)
        return self

    def fingerprint(self) -> str:
        """Of all that the results depend on, beside the text."""
        if not self.is_auto:
            return self.backend.fingerprint()
        sources = [source_digest(name) for name in (ENGLISH_MODEL, MULTILINGUAL_MODEL)]
        return fingerprint(sources, self._backend_name, has_onnx(), self._device)

    def __getstate__(self) -> dict[str, Any]:
        """The same before and after use, and another for other weights: `datasets.map` names its cache by it."""
        state = {name: value for name, value in vars(self).items() if name != "model"}
        return state | {"_loaded": {}, "_fingerprint": self.is_auto and self.fingerprint()}

    def _backend_of(self, name: Any) -> Backend:
        if name not in self._kept and name not in self._loaded:
            self._loaded[name] = load_backend(name, self._backend_name, self._device)
        return self._kept.get(name) or self._loaded[name]

    def _routed_chunks(self, records: Iterable[Record]) -> Iterator[tuple[list[Record], list[Any]]]:
        """Each chunk, with the name of the model for each of its records."""
        if not self.is_auto:
            yield from ((chunk, [self._name] * len(chunk)) for chunk in chunks_of(records))
            return
        for chunk, languages in chunks_with_languages(records):
            pairs = zip(chunk, languages, strict=True)
            yield [with_language(*pair) for pair in pairs], list(map(ready_model_for, languages))

    def _annotate(self, records: Sequence[Record], name: Any, memo: Memo) -> list[Record]:
        backend = self._backend_of(name)
        records = with_questions_read(records, backend)
        windows = backend.cut_windows(records)
        decisions = memo.decisions(
            name if self.is_auto else "", windows, lambda new: backend.word_decisions(new, self._processes).numpy()
        )
        import torch  # Only now, so that the `onnx` back end can work during the import.

        from scd_hf.inference.decoding import annotated

        return annotated(records, windows, torch.from_numpy(decisions), backend.config)
