"""Write one HTML page, and a CSV file beside it, on what the reviews talk about."""

import argparse
from collections import deque
from pathlib import Path

from scd_hf.cli.inputs import add_input, check_output
from scd_hf.cli.options import add_model
from scd_hf.cli.streams import is_main_process
from scd_hf.cli.tagging import tag_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    parser.add_argument("--output", required=True, metavar="PAGE.html", help="the page")
    parser.add_argument("--group_by", metavar="COLUMN", help="compare by this column, such as product")


def run(options: argparse.Namespace) -> None:
    from scd_hf.report import write_report

    check_output(options.output, options.input)
    tagged = tag_input(options)
    if is_main_process():
        write_report(tagged, Path(options.output), group_by=options.group_by)
    else:
        deque(tagged, maxlen=0)  # This process does its share of the tagging.
