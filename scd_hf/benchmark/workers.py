"""Spread the runs over the cores. The taggers are too small to use a second thread well, so each core gets its own."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from tqdm.auto import tqdm

from scd_hf.benchmark.pairs import parse_pair
from scd_hf.benchmark.runs import Results, RunSpec


class Workers:
    def __init__(self, data_dir: Path, results: Results, count: int) -> None:
        self.data_dir, self.results = data_dir, results
        self.pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        # Not waiting for the runs in progress loses nothing that was finished.
        for worker in multiprocessing.active_children() if error else []:
            worker.terminate()
        self.pool.shutdown(cancel_futures=True)

    def complete(self, name: str, runs: Iterable[RunSpec]) -> None:
        """Do those of the runs that have no result yet."""
        distinct = {run.name: run for run in runs}
        jobs: dict[tuple[object, ...], list[RunSpec]] = {}
        for run in distinct.values():
            if run not in self.results:
                # The runs of a job share a teacher and a student, or a fine-tuned model.
                shared = tuple(parse_pair(run.pair)[0]) if run.system.stock else run.pair
                jobs.setdefault((shared, run.protocol, run.seed), []).append(run)
        done = len(distinct) - sum(map(len, jobs.values()))
        with tqdm(desc=name, total=len(distinct), initial=done, unit=" runs") as progress:
            for job in as_completed([self.pool.submit(_do, job, self.data_dir, self.results) for job in jobs.values()]):
                progress.update(job.result())


def _start_worker() -> None:
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", TRANSFORMERS_VERBOSITY="error")
    logging.getLogger("scd_hf").setLevel(logging.ERROR)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Sequence[RunSpec], data_dir: Path, results: Results) -> int:
    from scd_hf.benchmark.execution import execute

    for run in job:
        results.save(run, execute(run, data_dir, results.folder))
        # A finished trainer is cyclic garbage. What is left is shared, and need not be walked again.
        gc.collect()
        gc.freeze()
    return len(job)
