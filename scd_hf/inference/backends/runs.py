"""Only sentences of one length run together, so no work goes into padding.

Each core takes whole runs, which is faster than to split each product among the cores.
"""

import math
import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

# Tokens in one call of the graph: enough to pay for fetching the weights, and few enough to stay in the cache.
RUN_TOKENS = 256


def equal_length_runs(lengths: np.ndarray) -> list[np.ndarray]:
    """The sentences' numbers, in runs of one length. The largest come first, so that the cores finish together."""
    runs = []
    for length in np.unique(lengths):
        (sentences,) = np.nonzero(lengths == length)
        count = math.ceil(len(sentences) * length / RUN_TOKENS)
        runs += np.array_split(sentences, min(count, len(sentences)))
    return sorted(runs, key=lambda run: -lengths[run].sum())


@contextmanager
def encoder_threads(count: int | None = None) -> Iterator[Executor]:
    """By default one for each core. What has not begun when the block ends is dropped."""
    threads = ThreadPoolExecutor(count or usable_cores(), thread_name_prefix="encoder")
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


def usable_cores() -> int:
    """As many as PyTorch would use, but without importing it."""
    if torch := sys.modules.get("torch"):
        return torch.get_num_threads()
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(stated), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
