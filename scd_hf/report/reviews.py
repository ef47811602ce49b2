"""The reviews, read once: their text waits on disk, and only their group, date and rating stay in memory."""

import json
import logging
import re
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.corpora import find_column
from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.report.dates import periods_of, read_dates

logger = logging.getLogger(__name__)

FROM_THE_MODEL = ("targets", "implicit", "is_sentence")
RATING = re.compile(r"(-?\d{1,3}(?:[.,]\d+)?)(?:\s*(?:/|(?:out )?of)\s*\d+(?:[.,]0)?)?\s*\D*|([★⭐]+)☆*")


class Reviews:
    """All columns are checked here, so that a wrong name or an ambiguous date fails before any tagging.

    `table` has a row for each review, and of the columns `group`, `date`, `period` and `rating` those asked for.
    """

    def __init__(
        self,
        records: Iterable[Record],
        *,
        group_by: str | None = None,
        date_column: str | None = None,
        date_format: str | None = None,
        period: str | None = None,
        rating_column: str | None = None,
        drop_repeats: bool = False,
    ) -> None:
        if date_column is None and (date_format or period):
            raise InputError("--date_format and --period need the dates; name their column with --date_column")
        asked = {"group_by": group_by, "date_column": date_column, "rating_column": rating_column}
        self.columns = {flag: name for flag, name in asked.items() if name is not None}
        self.drop_repeats = drop_repeats
        self.repeats = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (It has no name, so even a kill leaves nothing.)
        weakref.finalize(self, self._file.close)
        self._offsets = array("Q")
        cells = self._store(records)

        self.table = pd.DataFrame(index=pd.RangeIndex(len(self)))
        if group_by is not None:
            self.table["group"] = pd.Series(cells["group_by"], dtype=object)
        if date_column is not None:
            dates = read_dates(set(cells["date_column"]) - {""}, date_column, date_format)
            self.table["date"] = pd.to_datetime(_parsed(cells["date_column"], dates, date_column, "date"))
            self.period, self.table["period"] = periods_of(self.table["date"], period)
        if rating_column is not None:
            ratings = {cell: rating for cell in set(cells["rating_column"]) if (rating := _rating(cell)) is not None}
            self.table["rating"] = np.array(_parsed(cells["rating_column"], ratings, rating_column, "rating"), float)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, review: int) -> Record:
        self._file.seek(self._offsets[review])
        return json.loads(self._file.readline())

    def __iter__(self) -> Iterator[Record]:
        return (self[review] for review in range(len(self)))

    def _store(self, records: Iterable[Any]) -> dict[str, list[str]]:
        cells: dict[str, list[str]] = {flag: [] for flag in self.columns}
        shared: dict[str, str] = {}  # One string a value, not one a review.
        names: dict[str, None] = {}
        seen: set[int] = set()
        for record in records:
            own = {name: value for name, value in record.items() if name not in FROM_THE_MODEL}
            fingerprint = xxh3_64_intdigest(json.dumps(own, sort_keys=True).encode())
            if fingerprint in seen:
                self.repeats += 1
                if self.drop_repeats:
                    continue
            seen.add(fingerprint)
            names.update(dict.fromkeys(own))
            for flag, name in self.columns.items():
                cell = _as_text(own[name] if name in own else own.get(find_column(own, name)))
                cells[flag].append(shared.setdefault(cell, cell))
            self._offsets.append(self._file.tell())
            self._file.write(json.dumps(record).encode() + b"\n")
        for flag, name in self.columns.items():
            if names and not find_column(names, name):
                listing = ", ".join(repr(other[:40]) for other in list(names)[:50])
                raise InputError(f"--{flag}: no column is named {name!r}; choose one of {listing}")
        return cells


def _as_text(value: Any) -> str:
    """With 5, 5.0 and "5.0" alike, and "" for every kind of missing value."""
    text = "" if value is None or value != value else " ".join(str(value).split())
    return text[:-2] if re.fullmatch(r"\d+\.0", text) else text


def _rating(cell: str) -> float | None:
    match = RATING.fullmatch(cell.replace("\ufe0f", ""))
    return match and (float(match[1].replace(",", ".")) if match[1] else len(match[2]))


def _parsed(cells: list[str], values: dict[str, Any], column: str, kind: str) -> list[Any]:
    """A few cells that cannot be read count as empty; if most cannot, it is the wrong column or format."""
    unread = [cell for cell in cells if cell and cell not in values]
    with_digits = [cell for cell in unread if re.search(r"\d", cell)]  # Not "n/a" and its kin.
    if cells and (not values or len(with_digits) > sum(cell in values for cell in cells)):
        problem = f"{(with_digits or unread)[0][:40]!r} is not a {kind}" if unread else f"it holds no {kind}"
        mend = "give its form, as in --date_format %d/%m/%Y" if kind == "date" else "write ratings as numbers"
        raise InputError(f"Column {column!r}: {problem}; name another column, or {mend}")
    if unread:
        message = "Column %r: %d cells, such as %r, are not a %s, and count as empty"
        logger.warning(message, column, len(unread), (with_digits or unread)[0][:40], kind)
    return [values.get(cell) for cell in cells]
