"""Find the targets in each record, and write the records as JSON Lines."""

import argparse

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model, add_output
from scd_hf.cli.streams import load_extractor, with_progress, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.input)
    records = open_records(options.input, options)
    write_json(with_progress(load_extractor(options).annotate(records)), options.output)
