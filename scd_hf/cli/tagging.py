"""What the commands that run a model share."""

import argparse
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scd_hf.cli.inputs import input_files, open_records
from scd_hf.cli.progress import with_progress
from scd_hf.cli.streams import is_distributed, quiet_readers
from scd_hf.inference import AUTO, resolve_model
from scd_hf.records import Record
from scd_hf.storage.files import is_stream
from scd_hf.text.language import chunks_with_languages, with_language

if TYPE_CHECKING:
    from scd_hf.inference.extractor import TargetExtractor

logger = logging.getLogger(__name__)

# Reviews have a target in every 50 to 300.
MAX_CHARACTERS_PER_TARGET = 2000


class InputSummary(NamedTuple):
    records: int
    digest: str


def load_extractor(options: argparse.Namespace, texts: Sequence[str] | None = None) -> "TargetExtractor":
    """The extractor that the options describe. With `texts`, `auto` is the one model of their main language."""
    from scd_hf.inference.extractor import TargetExtractor

    device, processes = options.device, None
    if is_distributed():
        import torch
        from accelerate import PartialState

        processes = PartialState(cpu=device == "cpu" or not torch.accelerator.is_available())
        device = processes.device  # Each process has its own.
    name = options.model if texts is None else resolve_model(options.model, texts)
    return TargetExtractor(name, backend=options.backend, device=device, processes=processes)


def open_reviews(options: argparse.Namespace, polarity: bool = False) -> Iterator[Record]:
    """The records of `--input`. Under `auto`, each of several inputs has a main language of its own."""
    if options.model != AUTO or len(options.input) == 1:
        return open_records(options.input, options, polarity)
    first = open_records(options.input[0], options, polarity)  # At once, so that a wrong column is named early.
    others = (open_records(path, options, polarity) for path in options.input[1:])
    return _with_languages(chain([first], others))


def _with_languages(inputs: Iterable[Iterable[Record]]) -> Iterator[Record]:
    for records in inputs:
        for chunk, languages in chunks_with_languages(records):
            yield from map(with_language, chunk, languages)


def tag(extractor: "TargetExtractor", records: Iterable[Record], total: int | None) -> Iterator[Record]:
    """The tagged records, with progress and warnings on standard error."""
    chunks = with_warnings(extractor.annotate_chunks(records), extractor)
    return chain.from_iterable(with_progress(chunks, total))


def with_warnings(chunks: Iterable[list[Record]], extractor: "TargetExtractor") -> Iterator[list[Record]]:
    """Say at once if the text does not suit the model, and at the end if next to nothing was found."""
    from scd_hf.text.suitability import why_unsuited

    encoder = "" if extractor.is_auto else (extractor.backend.config.provenance or {}).get("encoder", "")
    characters = targets = 0
    fault = None
    for chunk in chunks:
        if not characters and (fault := why_unsuited([record["text"] for record in chunk], encoder)):
            logger.warning("Expect little from this text: %s", fault)
        characters += sum(len(record["text"]) for record in chunk)
        targets += sum(len(record["targets"]) for record in chunk)
        yield chunk
    if not fault and characters > MAX_CHARACTERS_PER_TARGET * max(targets, 1):
        logger.warning("Found only %d targets. Is the text reviews, in a language that the model reads?", targets)


def read_through(options: argparse.Namespace) -> InputSummary | None:
    """Read all of `--input` first, so that a fault in its last line costs no hour of tagging. A pipe gives `None`."""
    import xxhash

    if any(path in ("-", "/dev/stdin") or is_stream(Path(path)) for path in input_files(options.input)):
        return None
    count, digest = 0, xxhash.xxh3_128()
    with quiet_readers():  # They say it all when the records are tagged.
        for record in open_records(options.input, options):
            count += 1
            digest.update(ascii(record).encode())
    return InputSummary(count, digest.hexdigest())
