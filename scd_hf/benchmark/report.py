"""The report's time, memory and page size.

python -m scd_hf.benchmark.report growth --data_dir DIR
python -m scd_hf.benchmark.report share --input FILE [--text_column COLUMN] [--model M] [FLAG OF report ...]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from scd_hf.benchmark.meters import command_usage
from scd_hf.corpora.downloads.public_files import read_public

CORPUS = [f"dmaste/{name}/train.txt" for name in ("electronics", "fashion", "beauty", "home")]
COLUMNS = ("--group_by", "shop", "--date_column", "date", "--rating_column", "stars")
FILLER = " Nothing in this sentence is about the product."


def growth(data_dir: Path, folder: Path) -> Iterator[dict[str, Any]]:
    """DMASTE's gold reviews over and over, with random shops, dates and ratings. Every run embeds anew."""
    records = [record for name in CORPUS for record in read_public(data_dir, name, True)]
    for run, (count, filler) in enumerate([(10_000, ""), (10_000, FILLER * 60), (100_000, "")]):
        chance, tagged, page = random.Random(0), folder / "tagged.jsonl", folder / "page.html"
        with tagged.open("w", encoding="utf-8") as file:
            for record in islice(cycle(records), count):
                day = date(2022, 1, 1) + timedelta(chance.randrange(1000))
                columns = {"shop": chance.randrange(100), "date": str(day), "stars": chance.randint(1, 5)}
                print(json.dumps(record | columns | {"text": record["text"] + filler}), file=file)
        flags = ("--tagged", "--model", "ready", "--input", tagged, "--output", page, *COLUMNS)
        usage = command_usage(folder / f"cache{run}", "report", *flags)
        yield {"reviews": count, "input_mb": tagged.stat().st_size / 1e6, **usage, "page_mb": page.stat().st_size / 1e6}


def share(model: str, reading: list[str], flags: list[str], folder: Path) -> Iterator[dict[str, Any]]:
    """`report --tagged` as a share of the time of `predict`: the first report, and a further one."""
    tagged = folder / "tagged.jsonl"
    tagging = command_usage(folder / "cache", "predict", "--model", model, *reading, "--output", tagged)
    yield {"what": "predict", **tagging}
    for what in ("first report", "further report"):
        files = ("--input", tagged, "--output", folder / "page.html")
        usage = command_usage(folder / "cache", "report", "--tagged", "--model", model, *files, *flags)
        yield {"what": what, **usage, "share": usage["seconds"] / tagging["seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("growth").add_argument("--data_dir", required=True, type=Path)
    add = parts.add_parser("share", allow_abbrev=False).add_argument
    add("--input", required=True)
    add("--text_column", default="text")
    add("--model", default="ready")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.part == "growth":
            rows = growth(options.data_dir, Path(folder))
        else:
            reading = ["--input", options.input, "--text_column", options.text_column]
            rows = share(options.model, reading, flags, Path(folder))
        for row in rows:
            rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in row.items()}
            print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
