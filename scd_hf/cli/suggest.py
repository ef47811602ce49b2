"""Pick the sentences most worth labelling, with the model's targets filled in, for train --target_labelled."""

import argparse
import logging
from pathlib import Path

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model, add_output, positive
from scd_hf.cli.outputs import guarded_output
from scd_hf.cli.streams import open_output, write_json
from scd_hf.cli.tagging import load_extractor
from scd_hf.errors import InputError

logger = logging.getLogger(__name__)

FORMATS = ("records", "csv", "label-studio")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    parser.add_argument("--count", type=positive, default=100, metavar="N", help="sentences to pick [100]")
    parser.add_argument("--format", choices=FORMATS, help="[csv for a .csv file, else records]")
    parser.add_argument("--seed", type=int, default=42, metavar="N", help="of the sample drawn from a large input")
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.input)
    suffix = Path(options.output or "").suffix.lower()
    options.format = options.format or ("csv" if suffix == ".csv" else "records")
    if suffix in (".csv", ".xlsx", ".parquet") and suffix != f".{options.format}":
        raise InputError(f"{options.output}: does not suit the format {options.format}; change --output or --format")
    with guarded_output(options.output):
        _write_suggestions(options)


def _write_suggestions(options: argparse.Namespace) -> None:
    name, records = ", ".join(options.input), open_records(options.input, options)

    from scd_hf.labelling.candidates import SAMPLE, candidates
    from scd_hf.labelling.exports import label_studio_set_up, label_studio_task, write_span_table
    from scd_hf.labelling.suggest import suggest

    sentences = [place.sentence for place in candidates(name, records, max(SAMPLE, 3 * options.count), options.seed)]
    if len(sentences) < options.count:
        logger.warning("%s: has only %d different sentences, so all are suggested", name, len(sentences))
    extractor = load_extractor(options, sentences)
    chosen = suggest(extractor, sentences, options.count)
    if options.format == "csv":
        with open_output(options.output) as file:
            write_span_table(chosen, file)
    elif options.format == "label-studio":
        write_json([list(map(label_studio_task, chosen))], options.output)
        logger.info("Give the project this labelling set-up: %s", label_studio_set_up(extractor.span_types))
    else:
        write_json(chosen, options.output)
