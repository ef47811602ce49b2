"""What the commands that run a model share."""

import argparse
import gc
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scd_hf.cli.inputs import input_files, open_records
from scd_hf.cli.progress import with_progress
from scd_hf.cli.streams import is_distributed
from scd_hf.records import Record
from scd_hf.storage.files import is_stream
from scd_hf.text.suitability import why_unsuited

if TYPE_CHECKING:
    from scd_hf.inference.extractor import TargetExtractor

logger = logging.getLogger(__name__)

# Reviews have a target in every 50 to 300.
MOST_CHARACTERS_A_TARGET = 2000


class Survey(NamedTuple):
    records: int
    digest: str


def load_extractor(options: argparse.Namespace) -> "TargetExtractor":
    with collecting_no_garbage():
        import torch

        from scd_hf.inference.extractor import TargetExtractor

        device, processes = options.device, None
        if is_distributed():
            from accelerate import PartialState

            processes = PartialState(cpu=device == "cpu" or not torch.accelerator.is_available())
            device = processes.device  # Each process has its own.
        return TargetExtractor(options.model, backend=options.backend, device=device, processes=processes)


def load_quick_extractor(options: argparse.Namespace) -> "TargetExtractor":
    """For a command that only tags. From the second run of a model on, it imports no Transformers."""
    with collecting_no_garbage():
        from scd_hf.inference.backends.devices import usable_device
        from scd_hf.inference.extractor import TargetExtractor
        from scd_hf.inference.snapshots import load_snapshot, save_snapshot, snapshot_path

        may_be_onnx = options.backend in (None, "auto", "onnx") and usable_device(options.device).type == "cpu"
        path = snapshot_path(options.model, options.backend) if may_be_onnx and not is_distributed() else None
        if path and (snapshot := load_snapshot(path)):
            return TargetExtractor(snapshot)
        extractor = load_extractor(options)
        if path and extractor.backend.name == "onnx":
            save_snapshot(extractor.backend.model, path)
            if snapshot := load_snapshot(path):  # The first run, too, so that a later one can go on with its job.
                return TargetExtractor(snapshot)
        return extractor


def tag(extractor: "TargetExtractor", records: Iterable[Record], total: int | None) -> Iterator[Record]:
    return chain.from_iterable(with_progress(with_warnings(extractor.annotate_chunks(records), extractor), total))


def with_warnings(chunks: Iterable[list[Record]], extractor: "TargetExtractor") -> Iterator[list[Record]]:
    """Say at once if the text does not suit the model, and at the end if next to nothing was found."""
    encoder = (extractor.model.config.provenance or {}).get("encoder", "")
    characters = targets = 0
    fault = None
    for chunk in chunks:
        if not characters and (fault := why_unsuited([record["text"] for record in chunk], encoder)):
            logger.warning("Expect little from this text: %s", fault)
        characters += sum(len(record["text"]) for record in chunk)
        targets += sum(len(record["targets"]) for record in chunk)
        yield chunk
    if not fault and characters > MOST_CHARACTERS_A_TARGET * max(targets, 1):
        logger.warning("Found only %d targets. Is the text reviews, in a language that the model reads?", targets)


def survey(options: argparse.Namespace) -> Survey | None:
    """Read `--input` through, unless it can be read only once. So a fault in its last line costs no hour of tagging."""
    import xxhash

    if any(path in ("-", "/dev/stdin") or is_stream(Path(path)) for path in input_files(options.input)):
        return None
    count, digest = 0, xxhash.xxh3_128()
    logging.disable(logging.WARNING)  # The readers say it all when the records are tagged.
    try:
        for record in open_records(options.input, options):
            count += 1
            digest.update(ascii(record).encode())
    finally:
        logging.disable(logging.NOTSET)
    return Survey(count, digest.hexdigest())


@contextmanager
def collecting_no_garbage() -> Iterator[None]:
    """Importing PyTorch makes a million objects that stay. To search them, then and at the exit, costs seconds."""
    if "torch" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
