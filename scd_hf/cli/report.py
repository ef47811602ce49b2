"""Write one HTML page, and CSV files beside it, on what reviewers complain about and praise."""

import argparse
from collections import deque
from pathlib import Path

from scd_hf.cli.inputs import add_input, check_output
from scd_hf.cli.options import add_model
from scd_hf.cli.streams import is_main_process
from scd_hf.cli.tagging import load_extractor, open_reviews, tag
from scd_hf.llm.settings import DEFAULT_LIMIT, llm_settings

OF_REVIEWS = (
    *("group_by", "date_column", "date_format", "period", "exported_on", "rating_column", "rating_scale"),
    *("where", "since", "until", "drop_repeats"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_input(parser)
    add = parser.add_argument
    add("--output", required=True, metavar="PAGE.html", help="the page")
    add("--title", metavar="TEXT", help="the page's heading [it names the input]")
    add("--tagged", action="store_true", help="the input is the output of predict, so no --model is run")
    add("--group_by", metavar="COLUMN", help="compare by this column, such as product")
    add("--date_column", metavar="COLUMN", help="show what rose and fell")
    add("--date_format", metavar="FORMAT", help="such as %%d/%%m/%%Y, where the dates are ambiguous")
    add("--exported_on", metavar="DATE", help='the day that dates such as "3 weeks ago" count back from')
    add("--period", choices=("week", "month", "quarter", "year"), help="[the shortest with enough reviews]")
    add("--rating_column", metavar="COLUMN", help="show the stars lost with each problem")
    add("--rating_scale", type=float, metavar="N", help="the highest possible rating [what the ratings show]")
    add("--where", action="append", default=[], metavar="COLUMN=VALUE", help="only such rows; may be repeated")
    add("--since", metavar="DATE", help="only reviews from this day, month or year on, such as 2024-03")
    add("--until", metavar="DATE", help="only reviews up to and in this day, month or year")
    add("--compare", nargs=2, metavar=("A", "B"), help="two groups, or two periods such as 2024-Q1 2024-Q2")
    add("--drop_repeats", action="store_true", help="count even a short row that repeats an earlier one only once")
    add("--max_problems", type=int, default=30, metavar="N", help="how many problems to find in all [%(default)s]")
    add("--categories", metavar="FILE", help="count these: your own list, or an earlier PAGE.categories.csv")
    add("--corrections", metavar="FILE", help="obey and learn from these answers, such as those of label --report")
    add("--topics", metavar="FILE", help="count by the topics of targets: an earlier PAGE.grouping.csv, edited or not")
    add("--topic_model", default="auto", metavar="MODEL", help="a sentence encoder, or none [auto: by the language]")
    add("--llm", metavar="MODEL", help="send the reviews' text to this language model, which then does the reading")
    add("--llm_url", metavar="URL", help="its server, such as http://localhost:11434/v1 [OPENAI_BASE_URL]")
    add("--llm_limit", type=int, metavar="N", help=f"the most statements that it reads [{DEFAULT_LIMIT}]")


def run(options: argparse.Namespace) -> None:
    from scd_hf.report.destination import Destination
    from scd_hf.report.report import Report, ReportSetup, UserFiles
    from scd_hf.report.reviews import Reviews

    llm = llm_settings(options.llm, options.llm_url, options.llm_limit)
    files = UserFiles(options.topics, options.categories, options.corrections)
    destination = Destination(options.output, [flag for flag, value in vars(options).items() if value], files.paths)
    check_output(destination.page, options.input)
    for table in destination.files.values():
        check_output(table, options.input, fix="the page's tables are named after it, so give the page another name")
    destination.check()

    records = open_reviews(options, polarity=True)
    reviews = Reviews(records, **{flag: getattr(options, flag) for flag in OF_REVIEWS})
    setup = ReportSetup(reviews, files, options.topic_model, options.compare, options.max_problems, llm)
    tagged = reviews if options.tagged else tag(load_extractor(options), reviews, len(reviews))
    if not is_main_process():
        deque(tagged, maxlen=0)  # This process does its share of the tagging.
        return
    Report(setup, tagged).save(destination.page, options.title or _title_of(options.input))


def _title_of(inputs: list[str]) -> str | None:
    names = [Path(path).absolute().name for path in inputs if path != "-"]
    if not names:
        return None
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"What customers say in {', '.join(names[:3])}{more}"
