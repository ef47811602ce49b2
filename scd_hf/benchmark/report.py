"""How the report's time, memory and page grow with the number of reviews."""

import json
import random
import tempfile
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path

from scd_hf.benchmark.meters import command_usage
from scd_hf.corpora import read_records
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.records import Record

EXPORT, TEXT_COLUMN = "exports/amazon_alexa.tsv", "verified_reviews"
SIZES = (10_000, 100_000)
COLUMNS = ("--group_by", "shop", "--date_column", "date", "--rating_column", "stars")


def study(data_dir: Path, output_dir: Path) -> str:
    """On the public export of reviews of a smart speaker, as `ready` tags it."""
    records = read_records(data_dir / EXPORT, text_column=TEXT_COLUMN)
    return growth_table(list(TargetExtractor("ready").annotate(records)))


def growth_table(tagged: Sequence[Record], sizes: Sequence[int] = SIZES) -> str:
    """One run of `report --tagged` for each size, each with an empty cache."""
    lines = ["| tagged reviews | input | processor time | peak memory | page |", "| --: | --: | --: | --: | --: |"]
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            reviews, page = Path(folder, "tagged.jsonl"), Path(folder, "page.html")
            _write_reviews(tagged, size, reviews)
            files = ("--input", reviews, "--output", page)
            usage = command_usage(Path(folder, "cache"), "report", "--tagged", *files, *COLUMNS)
            lines.append(
                f"| {size:,} | {reviews.stat().st_size / 1e6:.0f} MB | {usage['processor_seconds']:.0f} s "
                f"| {usage['peak_mb'] / 1000:.1f} GB | {page.stat().st_size / 1e6:.1f} MB |"
            )
    return "\n".join(lines)


def _write_reviews(tagged: Sequence[Record], size: int, path: Path) -> None:
    """The reviews over and over, each with a number of its own and a random shop, date and rating."""
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number, record in enumerate(islice(cycle(tagged), size)):
            day = date(2022, 1, 1) + timedelta(chance.randrange(1000))
            columns = {"shop": chance.randrange(100), "date": str(day), "stars": chance.randint(1, 5)}
            print(json.dumps({**record, **columns, "text": f"{record['text']}\n\nReview {number}."}), file=file)
