"""How far the tagging is: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from scd_hf.cli.streams import is_main_process
from scd_hf.records import Record

SECONDS_BETWEEN_LINES = 60


def with_progress(chunks: Iterable[list[Record]], total: int | None, done: int = 0) -> Iterator[list[Record]]:
    """`done` of the `total` records were tagged by an earlier run."""
    from tqdm import tqdm

    is_terminal = sys.stderr.isatty()
    in_log: dict[str, Any] = {"delay": SECONDS_BETWEEN_LINES, "mininterval": SECONDS_BETWEEN_LINES, "miniters": 1}
    in_log["bar_format"] = "{desc}: {n_fmt}/{total_fmt}{unit} [{elapsed}" + ("<{remaining}]\n" if total else "]\n")
    style = {"unit": " records", "smoothing": 0} | ({"leave": False} if is_terminal else in_log)
    with tqdm(desc="Tagging", total=total, initial=done, disable=not is_main_process(), **style) as bar:
        for chunk in chunks:
            if is_terminal:
                bar.clear()  # The records may go to the same terminal.
            yield chunk
            bar.update(len(chunk))
