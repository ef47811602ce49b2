"""The report's tables as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from scd_hf.errors import InputError
from scd_hf.report.ranking import Target, label_split
from scd_hf.report.tally import Tally

Row = list[str | int | float]

LEADING_COLUMNS = ("rank", "target")
FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"


def target_rows(targets: list[Target], tally: Tally) -> Iterator[Row]:
    split = label_split(tally)
    yield [*LEADING_COLUMNS, "mentions", "reviews", "share_of_reviews", *split.values(), "forms"]
    for rank, target in enumerate(targets, 1):
        counts = [target.mentions, target.reviews, round(target.reviews / tally.reviews, 6)]
        yield [rank, target.name, *counts, *(target.labels[label] for label in split), " | ".join(target.spellings)]


def group_rows(targets: list[Target], tally: Tally) -> Iterator[Row]:
    """One row for each target and group that mentions it: a column for each group would be nearly all zeros."""
    yield [*LEADING_COLUMNS, "group", "reviews", "reviews_in_group", "share_of_group"]
    for rank, target in enumerate(targets, 1):
        for group, reviews in target.reviews_by_group.most_common():
            size = tally.group_sizes[group]
            yield [rank, target.name, group, reviews, size, round(reviews / size, 6)]


def to_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return BYTE_ORDER_MARK + text.getvalue()


def check_replaceable(path: Path) -> None:
    """Refuse to replace a file that no report wrote: beside reviews.html, reviews.csv is likely the input."""
    if not path.is_file():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = ",".join(LEADING_COLUMNS) + ","
        if file.read(len(header)) not in (header, ""):
            raise InputError(f"The report's table would replace {path}, which is not one. Give the page another name.")


def _as_text(cell: str) -> str:
    return "'" + cell if cell.lstrip().startswith(FORMULA_STARTS) else cell
