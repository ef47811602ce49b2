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
    """Apply `function`, which gives a row for each word of a batch, and pack the rows in the sentences' order.

    With `processes`, each takes some of the batches, and all get the whole result.
    """
    import torch

    with torch.no_grad():
        results = [(batch, function(batch).cpu().numpy()) for batch in own_batches(batches, processes)]
    return torch.from_numpy(in_sentence_order(results, word_counts, processes))


def own_batches(batches: Sequence[np.ndarray], processes: "PartialState | None") -> Sequence[np.ndarray]:
    return batches[processes.process_index :: processes.num_processes] if processes else batches


def in_sentence_order(
    results: list[tuple[np.ndarray, np.ndarray]], word_counts: np.ndarray, processes: "PartialState | None"
) -> np.ndarray:
    """`results` are this process's batches, each with its words' rows. The other processes' are gathered."""
    if processes:
        from accelerate.utils import gather_object

        results = gather_object(results)
    starts = np.cumsum(word_counts) - word_counts
    _, some_rows = results[0]
    packed = np.empty((word_counts.sum(), *some_rows.shape[1:]), dtype=some_rows.dtype)
    for batch, rows in results:
        packed[word_rows(starts[batch], word_counts[batch])] = rows
    return packed


def word_rows(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges `starts[i]` to `starts[i] + counts[i]`, joined."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
