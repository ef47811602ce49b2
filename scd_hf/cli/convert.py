"""Write any corpus or table as records: JSON Lines, CSV or Parquet."""

import argparse

from scd_hf.cli.inputs import add_input_options, check_output, open_records
from scd_hf.cli.options import add_output
from scd_hf.cli.outputs import check_suffix, guarded_output, write_records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="+", metavar="FILE", help="files or folders in any known format; - is standard input"
    )
    add_input_options(parser)
    parser.add_argument("--polarity", action="store_true", help="keep the public corpora's POS, NEG and NEU as types")
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    check_output(options.output, options.file)
    check_suffix(options.output)
    with guarded_output(options.output):
        write_records(open_records(options.file, options, options.polarity), options.output)
