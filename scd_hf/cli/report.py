"""Write one HTML page, and CSV files beside it, on what reviewers praise and complain about."""

import argparse
import logging
from collections import deque

from scd_hf.cli.inputs import add_input, check_output, open_records
from scd_hf.cli.options import add_model
from scd_hf.cli.streams import is_main_process
from scd_hf.cli.tagging import collecting_no_garbage, load_extractor, tag

logger = logging.getLogger(__name__)

COLUMN_FLAGS = ("group_by", "date_column", "rating_column")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    add("--output", required=True, metavar="PAGE.html", help="the page")
    add("--tagged", action="store_true", help="the input is the output of predict, so no --model is run")
    add("--group_by", metavar="COLUMN", help="compare by this column, such as product")
    add("--date_column", metavar="COLUMN", help="show what rose and fell")
    add("--date_format", metavar="FORMAT", help="such as %%d/%%m/%%Y, where the dates are ambiguous")
    add("--period", choices=("week", "month", "year"), help="[what suits the span of the dates]")
    add("--rating_column", metavar="COLUMN", help="show the stars lost with each complaint")
    add("--drop_repeats", action="store_true", help="count a row that repeats an earlier one only once")
    add("--topics", metavar="FILE", help="keep the topics of an earlier report: its PAGE.grouping.csv, edited or not")
    add("--topic_model", default="auto", metavar="MODEL", help="a sentence encoder, or none [auto: by the language]")


def run(options: argparse.Namespace) -> None:
    from scd_hf.report.destination import Destination
    from scd_hf.report.report import Report, choose_embedder
    from scd_hf.report.reviews import Reviews
    from scd_hf.report.topic_file import read_topic_file

    columns = {flag: name for flag in COLUMN_FLAGS if (name := getattr(options, flag)) is not None}
    topic_file = read_topic_file(options.topics, options.encoding) if options.topics else None
    files = Destination(options.output, columns, topic_file)
    for path in (files.page, files.grouping, *files.tables.values()):
        check_output(path, options.input)
    files.check()

    records = open_records(options.input, options, polarity=True)
    reviews = Reviews(
        records, **columns, date_format=options.date_format, period=options.period, drop_repeats=options.drop_repeats
    )
    if reviews.repeats and not options.drop_repeats:
        logger.info(
            "%d of %d reviews repeat an earlier row; --drop_repeats counts each once", reviews.repeats, len(reviews)
        )
    embedder = choose_embedder(options.topic_model, reviews)
    tagged = reviews if options.tagged else tag(load_extractor(options), reviews, len(reviews))
    if not is_main_process():
        deque(tagged, maxlen=0)  # This process does its share of the tagging.
        return
    with collecting_no_garbage():
        report = Report(reviews, tagged, embedder, topic_file)
    report.save(files.page)
