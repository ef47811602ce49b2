"""Answers as a table, written by the labelling page or typed in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from scd_hf.corpora import find_column, read_records
from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold
from scd_hf.problems.codebook_file import LABEL_OF
from scd_hf.storage.formulas import as_text, from_text
from scd_hf.storage.spreadsheet import BYTE_ORDER_MARK, sheet_encoding

FORMAT = 1
# The heading of an empty column, where it survives sorting and deleting rows.
STAMP = re.compile(r"scd-hf corrections (\d+)", re.IGNORECASE)
COLUMNS = ("text", "label", "topic", "problem", "review", "start", "end", "probability", "input")
OTHER_NAMES = {"topic": "category", "label": "polarity"}
LABELS = LABEL_OF | dict.fromkeys(("neither", "none", "neutral", "neu"), "")
MAX_ROWS = 20_000
HEADER_HINT = "needs a header row with the columns text, label and topic"

# Every cell is a string: those of COLUMNS in one spelling, and then the user's own.
Row = dict[str, str]


def read_corrections(path: str | os.PathLike[str], encoding: str | None = None) -> list[Row]:
    rows = []
    try:
        for record in read_records(path, text_column="text", encoding=sheet_encoding(path, encoding), is_sheet=True):
            if row := _row(record, path):
                rows.append(row)
            if len(rows) > MAX_ROWS:
                raise InputError(f"{path}: has over {MAX_ROWS:,} rows; keep only those that someone has checked")
    except InputError as error:
        if "--text_column" in str(error):
            raise InputError(f"{path}: {HEADER_HINT}") from None
        if "holds no records" not in str(error):
            raise
    return rows


def corrections_text(rows: Iterable[Row], own_columns: Iterable[str] = ()) -> str:
    names = [*dict.fromkeys([*COLUMNS, *own_columns]), f"scd-hf corrections {FORMAT}"]
    text = io.StringIO()
    csv.writer(text).writerow(map(as_text, names))
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([as_text(row.get(name, "")) for name in names] for row in rows)
    return BYTE_ORDER_MARK + text.getvalue()


def _row(record: Any, path: object) -> Row | None:
    cells = {from_text(name): "" if cell is None else from_text(str(cell)) for name, cell in record.items()}
    for name in list(cells):
        if stamp := STAMP.fullmatch(name.strip()):
            if int(stamp[1]) > FORMAT:
                raise InputError(f"{path}: has format {stamp[1]}, and this version reads {FORMAT}; upgrade scd-hf")
            del cells[name]
        elif name != "text" and fold(name) in ("text", "text.1"):  # The reader tidied the text, and kept the cell here.
            cells["text"] = cells.pop(name)
    found = {name: find_column(cells, name) or find_column(cells, OTHER_NAMES.get(name, name)) for name in COLUMNS}
    if not found["label"] or not (found["topic"] or found["problem"]):
        raise InputError(f"{path}: {HEADER_HINT}")
    row = {name: " ".join(cells.pop(column, "").split()) if column else "" for name, column in found.items()}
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
    for name in filter(row.get, ("review", "start", "end")):
        if not (match := re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[ ,.']\d{3}){1,2})(?:[.,]00?)?", row[name])):
            raise InputError(f"{place} has {row[name][:40]!r} as its {name}; write a whole number, or leave it empty")
        row[name] = str(int(re.sub(r"\D", "", match[1])))
    if row["probability"]:
        row["probability"] = _probability(row["probability"], place)
    return row | cells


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
