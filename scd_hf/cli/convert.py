"""Write any corpus or table as JSON Lines records."""

import argparse

from scd_hf.cli.inputs import add_input_options, check_output, open_records
from scd_hf.cli.options import add_output, add_polarity
from scd_hf.cli.streams import write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="+", metavar="FILE", help="files or folders in any known format; - is standard input"
    )
    add_input_options(parser)
    add_polarity(parser)
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.file)
    write_json(open_records(options.file, options, options.polarity), options.output)
