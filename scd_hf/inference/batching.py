"""Run a function over sentences in batches of similar length, on one process or shared among several."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import torch
    from accelerate import PartialState


def batches_by_length(lengths: Sequence[int] | np.ndarray, max_tokens: int) -> Iterator[np.ndarray]:
    """Sentence numbers, the longest first, in batches of at most `max_tokens` with padding (or of one sentence)."""
    order = np.argsort(-np.asarray(lengths), kind="stable")
    start = 0
    while start < len(order):
        size = max(max_tokens // lengths[order[start]], 1)
        yield order[start : start + size]
        start += size


def map_words(
    function: Callable[[np.ndarray], "torch.Tensor"],
    batches: Sequence[np.ndarray],
    word_counts: np.ndarray,
    processes: "PartialState | None" = None,
) -> "torch.Tensor":
    """`map_rows` for tensors."""
    import torch

    with torch.no_grad():
        return torch.from_numpy(map_rows(lambda batch: function(batch).cpu().numpy(), batches, word_counts, processes))


def map_rows(
    function: Callable[[np.ndarray], np.ndarray],
    batches: Sequence[np.ndarray],
    word_counts: np.ndarray,
    processes: "PartialState | None" = None,
) -> np.ndarray:
    """Apply `function`, which gives a row for each word of a batch, and pack the rows in the sentences' order.

    With `processes`, each takes some of the batches, and all get the whole result.
    """
    mine = batches[processes.process_index :: processes.num_processes] if processes else batches
    results = [(batch, function(batch)) for batch in mine]
    if processes:
        from accelerate.utils import gather_object

        results = gather_object(results)
    starts = np.cumsum(word_counts) - word_counts
    packed = np.empty((word_counts.sum(), *results[0][1].shape[1:]), dtype=results[0][1].dtype)
    for batch, rows in results:
        packed[word_rows(starts[batch], word_counts[batch])] = rows
    return packed


def word_rows(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges `starts[i]` to `starts[i] + counts[i]`, joined."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
