"""Write any corpus or table as JSON Lines records."""

import argparse

from scd_hf.cli.options import add_output, add_polarity, add_text_column
from scd_hf.cli.streams import check_output, open_records, write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="in any known format; - is standard input")
    add_text_column(parser)
    add_polarity(parser)
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.file)
    write_json(open_records(options.file, options.text_column, options.polarity), options.output)
