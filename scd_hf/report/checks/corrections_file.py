"""Answers as a table, written by the labelling page or typed in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from scd_hf.corpora import find_column, read_sheet
from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold
from scd_hf.problems.codebook_file import LABEL_OF
from scd_hf.storage.formulas import as_text, from_text
from scd_hf.storage.spreadsheet import BYTE_ORDER_MARK

FORMAT = 1
# The heading of an empty column, where it survives sorting and deleting rows.
STAMP = re.compile(r"scd.hf corrections (\d+)", re.IGNORECASE)
LEVELS = ("topic", "problem")
# The labelling page repeats here a name that it took from the report's list, and writes NEW for one of the person's.
# So a name that a later report lacks can be told from a new one.
LISTED = {"topic": "listed_topic", "problem": "listed_problem"}
NEW = "(new)"
# And here it repeats a topic that the card showed and the person left as it was.
CONFIRMED = "confirmed_topic"
COLUMNS = ("text", "label", *LEVELS, "review", "start", "end", "probability", "input", *LISTED.values(), CONFIRMED)
OTHER_NAMES = {"topic": "category", "label": "polarity"}
LABELS = LABEL_OF | dict.fromkeys(("neither", "none", "neutral", "neu"), "")
MAX_ROWS = 20_000
# As spreadsheets write them: 1200, 1,200, 1.200 or 1200.0.
WHOLE_NUMBER = re.compile(r"(\d{1,9}|\d{1,3}(?:[ ,.']\d{3}){1,2})(?:[.,]00?)?")
HEADER_HINT = "needs a header row with the columns text, label and topic"

# Every cell is a string: those of COLUMNS in one spelling, and then the user's own.
Row = dict[str, str]


def read_corrections(path: str | os.PathLike[str]) -> list[Row]:
    records = read_sheet(path, "text", HEADER_HINT, max_rows=MAX_ROWS + 1)
    if len(records) > MAX_ROWS:
        raise InputError(f"{path}: has over {MAX_ROWS:,} rows; keep only those that someone has checked")
    return [row for record in records if (row := _row(record, path))]


def corrections_text(rows: Iterable[Row], own_columns: Iterable[str] = ()) -> str:
    names = [*dict.fromkeys([*COLUMNS, *own_columns]), f"scd-hf corrections {FORMAT}"]
    text = io.StringIO()
    csv.writer(text).writerow(map(as_text, names))
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([as_text(row.get(name, "")) for name in names] for row in rows)
    return BYTE_ORDER_MARK + text.getvalue()


def _row(record: Any, path: object) -> Row | None:
    cells = _cells(record, path)
    columns = {name: find_column(cells, name) or find_column(cells, OTHER_NAMES.get(name, name)) for name in COLUMNS}
    if not columns["label"] or not (columns["topic"] or columns["problem"]):
        raise InputError(f"{path}: {HEADER_HINT}")
    row = {name: " ".join(cells.pop(column, "").split()) if column else "" for name, column in columns.items()}
    if not row["text"]:
        if rest := next(filter(None, row.values()), ""):
            raise InputError(f"{path}: the row with {rest[:40]!r} has no text; copy it in, or delete the row")
        return None
    place = f"{path}: the row of {row['text'][:40]!r}"
    if fold(row["label"]) not in LABELS:
        raise InputError(
            f"{place} has the label {row['label'][:40]!r}; write NEG or POS, or leave it empty for neither"
        )
    row["label"] = LABELS[fold(row["label"])]
    for name in ("review", "start", "end"):
        row[name] = row[name] and _whole_number(row[name], name, place)
    row["probability"] = row["probability"] and _probability(row["probability"], place)
    return row | cells


def _cells(record: Any, path: object) -> dict[str, str]:
    """As they were typed, without the column of the format's version."""
    cells = {from_text(name): "" if cell is None else from_text(str(cell)) for name, cell in record.items()}
    for name in list(cells):
        if stamp := STAMP.fullmatch(name.strip()):
            if int(stamp[1]) > FORMAT:
                raise InputError(f"{path}: has format {stamp[1]}, and this version reads {FORMAT}; upgrade scd-hf")
            del cells[name]
    return cells


def _whole_number(cell: str, column: str, place: str) -> str:
    if not (match := WHOLE_NUMBER.fullmatch(cell)):
        raise InputError(f"{place} has {cell[:40]!r} as its {column}; write a whole number, or leave it empty")
    return str(int(re.sub(r"\D", "", match[1])))


def _probability(cell: str, place: str) -> str:
    number = cell.replace(",", ".").replace(" ", "").removesuffix("%")
    try:
        value = float(Fraction(number) if "/" in number else number) / (100 if cell.endswith("%") else 1)
    except (ValueError, ArithmeticError):
        value = -1
    if not 1e-15 < value <= 1:
        raise InputError(
            f"{place} has the probability {cell[:40]!r}; write a number above 0 and at most 1, "
            "or leave it empty if the row was not drawn at random"
        )
    return f"{value:.6g}"
