"""The report's time, memory and page size.

python -m scd_hf.benchmark.report growth --data_dir DIR | --input TAGGED [--reviews N ...] [FLAG OF report ...]
python -m scd_hf.benchmark.report share --input FILE [--text_column COLUMN] [--model M] [FLAG OF report ...]
"""

import argparse
import json
import os
import random
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from scd_hf.benchmark.meters import command_usage
from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import read_public

CORPUS = [f"dmaste/{name}/train.txt" for name in ("electronics", "fashion", "beauty", "home")]
COLUMNS = ("--group_by", "shop", "--date_column", "date", "--rating_column", "stars")

Rows = Iterator[dict[str, Any]]


def growth(records: list[Any], counts: list[int], flags: list[str], folder: Path) -> Rows:
    """The tagged reviews over and over, each with a number of its own and a random shop, date and rating.

    Every run starts with an empty cache. A statement that comes again is not embedded again.
    """
    for count in counts:
        chance, tagged, page = random.Random(0), folder / "tagged.jsonl", folder / "page.html"
        with tagged.open("w", encoding="utf-8") as file:
            for number, record in enumerate(islice(cycle(records), count)):
                day = date(2022, 1, 1) + timedelta(chance.randrange(1000))
                columns = {"shop": chance.randrange(100), "date": str(day), "stars": chance.randint(1, 5)}
                print(json.dumps(record | columns | {"text": f"{record['text']}\n\nReview {number}."}), file=file)
        files = ("--input", tagged, "--output", page)
        before = os.times()
        usage = command_usage(folder / f"cache{count}", "report", "--tagged", *files, *COLUMNS, *flags)
        usage["cpu_seconds"] = sum(os.times()[2:4]) - sum(before[2:4])
        yield {"reviews": count, "input_mb": tagged.stat().st_size / 1e6, **usage, "page_mb": page.stat().st_size / 1e6}


def share(model: str, reading: list[str], flags: list[str], folder: Path) -> Rows:
    """`report --tagged` as a share of the time of `predict`: the first report, and a further one."""
    tagged = folder / "tagged.jsonl"
    tagging = command_usage(folder / "cache", "predict", "--model", model, *reading, "--output", tagged)
    yield {"what": "predict", **tagging}
    for what in ("first report", "further report"):
        files = ("--input", tagged, "--output", folder / "page.html")
        usage = command_usage(folder / "cache", "report", "--tagged", *files, *flags)
        yield {"what": what, **usage, "share": usage["seconds"] / tagging["seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parts = parser.add_subparsers(dest="part", required=True)
    part = parts.add_parser("growth", allow_abbrev=False)
    part.add_argument("--reviews", nargs="+", type=int, default=[10_000, 100_000])
    add = part.add_mutually_exclusive_group(required=True).add_argument
    add("--data_dir", type=Path, help="for DMASTE's labelled reviews")
    add("--input", help="the output of predict")
    add = parts.add_parser("share", allow_abbrev=False).add_argument
    add("--input", required=True)
    add("--text_column", default="text")
    add("--model", default="auto")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.part == "share":
            reading = ["--input", options.input, "--text_column", options.text_column]
            rows = share(options.model, reading, flags, Path(folder))
        elif options.input:
            rows = growth(list(read_records(options.input, polarity=True)), options.reviews, flags, Path(folder))
        else:
            records = [record for name in CORPUS for record in read_public(options.data_dir, name, True)]
            rows = growth(records, options.reviews, flags, Path(folder))
        for row in rows:
            rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in row.items()}
            print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
