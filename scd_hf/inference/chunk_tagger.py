"""Tag records a chunk at a time. The encoder reads the next chunk while the current one is decoded into spans."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scd_hf.inference.backends.base import Backend
from scd_hf.inference.backends.runs import encoder_threads
from scd_hf.inference.memo import Memo
from scd_hf.inference.questions import with_questions_read
from scd_hf.inference.windows import Window
from scd_hf.records import Record
from scd_hf.text.failures import numbering

if TYPE_CHECKING:
    from accelerate import PartialState


class Chunk(NamedTuple):
    records: list[Record]
    models: list[str]  # for each record, the name of the model that tags it
    records_before: int


class _Part(NamedTuple):
    """The records of a chunk that one model has begun to tag."""

    model: str
    records: Sequence[Record]
    windows: list[Window]
    new_windows: list[Window]  # those that the memo lacks
    # It returns the model's output, with a row for each word of the new windows. It is None if there are none.
    wait_for_decisions: Callable[[], np.ndarray] | None


class ChunkTagger:
    """Tags one stream of chunks, and yields the records of each in their order.

    `backend_of` gives a model's back end by its name. `memo` keeps the model's output for the windows of recent chunks,
    on one page for each chunk, so that a repeated sentence is encoded only once.
    """

    def __init__(self, backend_of: Callable[[str], Backend], memo: Memo, processes: "PartialState | None") -> None:
        self._backend_of, self._memo, self._processes = backend_of, memo, processes

    def tag(self, chunks: Iterable[Chunk]) -> Iterator[list[Record]]:
        with encoder_threads() as threads:
            unfinished = None
            for chunk in chunks:
                parts = self._start(chunk, threads)
                if unfinished:
                    yield self._finish(*unfinished)
                unfinished = chunk, parts
            if unfinished:
                yield self._finish(*unfinished)

    def _start(self, chunk: Chunk, threads: Executor) -> list[_Part]:
        """Cut each model's records into windows, and start the model on those that the memo lacks."""
        self._memo.start_chunk()
        parts = []
        for model in dict.fromkeys(chunk.models):
            backend = self._backend_of(model)
            records = [record for record, name in zip(chunk.records, chunk.models, strict=True) if name == model]
            # A survey's column may be named by a question, which can give its answers their polarity.
            records = with_questions_read(records, backend)
            with numbering(chunk.records, chunk.records_before):
                windows = backend.cut_windows(records)
            new_windows = self._memo.announce(model, windows)
            wait = backend.start(new_windows, self._processes, threads) if new_windows else None
            parts.append(_Part(model, records, windows, new_windows, wait))
        return parts

    def _finish(self, chunk: Chunk, parts: list[_Part]) -> list[Record]:
        """Wait for the models, decode their output into spans, and put the records back in the chunk's order."""
        # Importing torch is slow. It is done this late so that the `onnx` back end is already encoding meanwhile.
        import torch

        from scd_hf.inference.decoding import annotated

        self._memo.add_page()
        tagged = {}
        for part in parts:
            if part.wait_for_decisions:
                self._memo.store(part.model, part.new_windows, part.wait_for_decisions())
            decisions = torch.from_numpy(self._memo.decisions(part.model, part.windows))
            with numbering(chunk.records, chunk.records_before):
                records = annotated(part.records, part.windows, decisions, self._backend_of(part.model).config)
            tagged[part.model] = iter(records)
        return [next(tagged[model]) for model in chunk.models]
