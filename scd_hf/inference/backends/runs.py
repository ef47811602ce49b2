"""Only sentences of one length run together, so no work goes into padding.

Each core takes whole runs, which is faster than to split each product among the cores.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

# Tokens in one call of the graph: enough to pay for fetching the weights, and few enough to stay in the cache.
RUN_TOKENS = 320


def map_runs(
    function: Callable[[np.ndarray], Any],
    lengths: np.ndarray,
    on_all_cores: bool = True,
    meanwhile: Callable[[], object] | None = None,
) -> list[tuple[np.ndarray, Any]]:
    """Runs of the numbers of sentences of one length, each with what `function` gives for it.

    This thread calls `meanwhile` before it waits for them.
    """
    runs = []
    for length in np.unique(lengths):
        (sentences,) = np.nonzero(lengths == length)
        runs += np.array_split(sentences, min(len(sentences), -(-len(sentences) * length // RUN_TOKENS)))
    runs.sort(key=lambda run: -lengths[run].sum())  # So the cores finish together.
    cores = ThreadPoolExecutor(_thread_count() if on_all_cores else 1)
    try:
        results = cores.map(function, runs)
        if meanwhile:
            meanwhile()
        return list(zip(runs, results, strict=True))
    finally:
        cores.shutdown(cancel_futures=True)


def _thread_count() -> int:
    if torch := sys.modules.get("torch"):
        return torch.get_num_threads()
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(stated), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
