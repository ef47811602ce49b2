"""How far the tagging is: a bar on a terminal, and a few plain lines in a log."""

import logging
import sys
from collections.abc import Iterable, Iterator
from time import monotonic

from scd_hf.cli.streams import is_main_process
from scd_hf.records import Record

logger = logging.getLogger(__name__)

LEAST_SECONDS_BETWEEN_LINES = 30
LINES = 10

Chunks = Iterable[list[Record]]


def with_progress(chunks: Chunks, total: int | None, done: int = 0) -> Iterator[list[Record]]:
    """`done` of the `total` records were tagged by an earlier run."""
    return (_with_bar if sys.stderr.isatty() and is_main_process() else _with_lines)(chunks, total, done)


def _with_bar(chunks: Chunks, total: int | None, done: int) -> Iterator[list[Record]]:
    from tqdm import tqdm

    with tqdm(desc="Tagging", unit=" records", total=total, initial=done, smoothing=0, leave=False) as bar:
        for chunk in chunks:
            bar.clear()  # The records may go to the same terminal.
            yield chunk
            bar.update(len(chunk))


def _with_lines(chunks: Chunks, total: int | None, done: int) -> Iterator[list[Record]]:
    from tqdm import tqdm

    start, done_before, due = monotonic(), done, float(LEAST_SECONDS_BETWEEN_LINES)
    for chunk in chunks:
        yield chunk
        done, seconds = done + len(chunk), monotonic() - start
        if seconds < due:
            continue
        if total is None:
            logger.info(f"Tagged {done:,} records in {tqdm.format_interval(seconds)}")
            due = 2 * seconds
        else:
            left = max(total - done, 0) * seconds / (done - done_before)
            logger.info(f"Tagged {done:,} of {total:,} records; about {tqdm.format_interval(left)} left")
            due = seconds + max(LEAST_SECONDS_BETWEEN_LINES, (seconds + left) / LINES)
