"""The commands' input and output."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import IO, TYPE_CHECKING, Any

from scd_hf.storage.files import atomic_write

if TYPE_CHECKING:
    from scd_hf.inference.extractor import TargetExtractor
    from scd_hf.records import Record


def with_progress(records: Iterable["Record"]) -> Iterable["Record"]:
    from tqdm.auto import tqdm

    return tqdm(records, desc="Tagging", unit=" records", delay=2, smoothing=0, disable=not is_main_process())


def load_extractor(options: argparse.Namespace) -> "TargetExtractor":
    import torch
    from accelerate import PartialState

    from scd_hf.inference.extractor import TargetExtractor

    device, processes = options.device, None
    if is_distributed():
        processes = PartialState(cpu=device == "cpu" or not torch.accelerator.is_available())
        device = processes.device  # Each process has its own.
    return TargetExtractor(options.model, backend=options.backend, device=device, processes=processes)


def open_output(path: str | None) -> AbstractContextManager[IO[str]]:
    if not is_main_process():
        return atomic_write(os.devnull)
    return nullcontext(sys.stdout) if path in (None, "-") else atomic_write(str(path))


def write_json(values: Iterable[Any], path: str | None = None) -> None:
    """One a line."""
    with open_output(path) as file:
        for value in values:
            # Line separators would split the line for some readers.
            line = json.dumps(value, ensure_ascii=False)
            file.write(line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n")


def is_distributed() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"
