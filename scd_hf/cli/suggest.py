"""Pick the sentences most worth labelling, with the model's targets filled in, for train --target_labelled."""

import argparse
import logging

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model, add_output, positive
from scd_hf.cli.streams import write_json
from scd_hf.cli.tagging import load_extractor
from scd_hf.training.presets import DEFAULTS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    parser.add_argument("--count", type=positive, default=100, metavar="N", help="sentences to pick [100]")
    parser.add_argument("--format", choices=("records", "label-studio"), default="records", help="[records]")
    parser.add_argument("--seed", type=int, default=42, metavar="N", help="of the sample drawn from a large input")
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    from scd_hf.labelling.suggest import label_studio_task, suggest
    from scd_hf.training.selection import pool_sentences

    check_output(options.output, options.input)
    name = ", ".join(options.input)
    records = {name: open_records(options.input, options)}
    sample = pool_sentences(records, max(DEFAULTS["max_pool_sentences"], options.count), options.seed)
    distinct = list({sentence["text"].lower(): sentence for sentence in sample}.values())
    if len(distinct) < options.count:
        logger.warning("%s: has only %d different sentences, so all are suggested", name, len(distinct))
    chosen = suggest(load_extractor(options), distinct, options.count)
    write_json(chosen if options.format == "records" else [list(map(label_studio_task, chosen))], options.output)
