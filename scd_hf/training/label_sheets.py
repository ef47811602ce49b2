"""A spreadsheet that was filled in only from the top would teach that the other sentences have no target."""

import math
from pathlib import Path

from scd_hf.errors import InputError
from scd_hf.records import Record

SHEET_SUFFIXES = {".csv", ".tsv", ".xlsx"}
# A sheet is unfinished if, in a random order, its empty rows would gather at the end less often than this.
MAX_CHANCE = 1e-4


def finished(path: str, records: list[Record]) -> list[Record]:
    """The sheet's records, unless it is unfinished. Other formats say outright that a sentence has no target."""
    filled = [number for number, record in enumerate(records, 1) if record["targets"]]
    if not filled or SHEET_SUFFIXES.isdisjoint(suffix.lower() for suffix in Path(path).suffixes):
        return records
    done = records[: filled[-1]]
    if math.comb(len(done), len(filled)) / math.comb(len(records), len(filled)) > MAX_CHANCE or _is_sorted(done):
        return records
    row = 2 + sum(max(len(record["targets"]), 1) for record in done)
    first_empty = records[len(done)]["text"][:40]
    raise InputError(
        f"{path}, row {row}: looks unfinished, since no sentence from {first_empty!r} on has a span; "
        "label or delete those rows, or, if they truly have none, sort the sheet by its text"
    )


def _is_sorted(records: list[Record]) -> bool:
    """Sorting by span or by label also puts the empty rows last."""
    for column in ("text", "label"):
        for first, is_reversed in ((min, False), (max, True)):
            cells = [first((str(span.get(column)).lower() for span in one["targets"]), default="") for one in records]
            if all(cells) and len(set(cells)) > 1 and cells == sorted(cells, reverse=is_reversed):
                return True
    return False
