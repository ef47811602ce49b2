"""Score a model on labelled text: exact-match precision, recall and F1."""

import argparse

from scd_hf.cli.inputs import add_input_options, open_records
from scd_hf.cli.options import add_model
from scd_hf.cli.streams import write_json
from scd_hf.cli.tagging import load_extractor, tag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--data", required=True, metavar="FILE", help="labelled text in any known format")
    add_input_options(parser)
    parser.add_argument("--polarity", action="store_true", help="implied by a model that has polarity")


def run(options: argparse.Namespace) -> None:
    from scd_hf.inference.metrics import score_records
    from scd_hf.records import has_polarity
    from scd_hf.training.selection import labelled_records

    extractor = load_extractor(options)
    types = extractor.span_types
    polarity = options.polarity or has_polarity(types)
    records = labelled_records(options.data, open_records(options.data, options, polarity))
    write_json([score_records(tag(extractor, records, len(records)), records, types)])
