"""The commands' input and output."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from scd_hf.corpora.writers import json_line
from scd_hf.storage.files import atomic_write, naming_a_full_disk

STANDARD_OUTPUT = "standard output"


@contextmanager
def open_output(path: str | None) -> Iterator[IO[str]]:
    if is_main_process() and path in (None, "-"):
        with naming_a_full_disk(STANDARD_OUTPUT):
            yield sys.stdout
            sys.stdout.flush()
    else:
        with atomic_write(str(path) if is_main_process() else os.devnull) as file:
            yield file


def write_json(values: Iterable[Any], path: str | None = None) -> None:
    with open_output(path) as file:
        file.writelines(map(json_line, values))


@contextmanager
def quiet_readers() -> Iterator[None]:
    """For a look at a file whose warnings come at another time, or do not matter."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def is_distributed() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"
