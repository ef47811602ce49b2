"""The reviews that count, read once: their text waits on disk, and their group, date and rating stay in memory."""

import logging
import pickle
import re
import tempfile
import weakref
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.corpora import find_column
from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold
from scd_hf.records import Record
from scd_hf.report.cells import cell_text, one_spelling
from scd_hf.report.dates import YEARS, read_dates
from scd_hf.report.periods import is_within, periods_of, span_of
from scd_hf.report.ratings import read_ratings
from scd_hf.report.repeats import Fingerprints, fingerprints, without_copies
from scd_hf.storage.files import naming_a_full_disk
from scd_hf.text.language import language_name, tell_languages

logger = logging.getLogger(__name__)

FROM_THE_MODEL = ("targets", "implicit", "statements", "signals", "passed_over", "sections", "is_sentence")
NO_TEXT = re.compile(r"[\s\u200b\-–—_.,?/]*")

Where = str | Sequence[str] | Mapping[str, Any]


class Reviews:
    """All columns are checked here, so that a wrong name or an ambiguous date fails before any tagging.

    `table` has a row for each review that counts, indexed by its place in the input, from 1. It has the review's
    `weight` and `repeats` in tests (see repeats.py), and of the columns `group`, `date`, `period` and `rating` those
    asked for. `set_aside` counts the other rows by reason.
    """

    def __init__(
        self,
        records: Iterable[Record],
        *,
        group_by: str | None = None,
        date_column: str | None = None,
        date_format: str | None = None,
        period: str | None = None,
        exported_on: str | date | None = None,
        rating_column: str | None = None,
        rating_scale: float | None = None,
        where: Where = (),
        since: str | date | None = None,
        until: str | date | None = None,
        drop_repeats: bool = False,
    ) -> None:
        of_dates = {
            "date_format": date_format,
            "period": period,
            "exported_on": exported_on,
            "since": since,
            "until": until,
        }
        if date_column is None and (flag := next((flag for flag, value in of_dates.items() if value), None)):
            raise InputError(f"--{flag} needs the dates; name their column with --date_column")
        if rating_column is None and rating_scale is not None:
            raise InputError("--rating_scale needs the ratings; name their column with --rating_column")
        asked = {"group_by": group_by, "date_column": date_column, "rating_column": rating_column}
        self.columns = {flag: name for flag, name in asked.items() if name is not None}
        self.where = _conditions(where)
        self.since = span_of(since, "--since")[0] if since else None
        self.until = span_of(until, "--until")[1] if until else None
        self._span = self.since or pd.Timestamp(f"{YEARS[0]}-01-01"), self.until or pd.Timestamp(f"{YEARS[-1]}-12-31")
        export_day = span_of(exported_on, "--exported_on")[1].date() if exported_on else None
        self.set_aside: Counter[str] = Counter()
        self.input_columns: dict[str, None] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (It has no name, so even a kill leaves nothing.)
        weakref.finalize(self, self._file.close)

        with naming_a_full_disk(tempfile.gettempdir()):
            rows = self._store(records, drop_repeats)
            self._file.flush()
        if date_column is not None:
            dates = read_dates(rows["date_column"].tolist(), date_column, date_format, export_day, self._span)
            rows = self._within_dates(rows.join(dates.set_axis(rows.index)))
        if group_by is not None:
            rows["group"] = one_spelling(rows["group_by"].tolist())
        counted = without_copies(rows)
        self.set_aside += Counter({"that are copies of another review": len(rows) - len(counted)})
        rows = counted
        self.characters = int(rows["length"].sum())
        self._offsets = rows["offset"].to_numpy()
        self.table = rows[["weight", "repeats"]].copy()
        if group_by is not None:
            self.table["group"] = pd.Categorical(rows["group"].tolist())
        if date_column is not None:
            self.table["date"], self.table["precision"] = rows["date"], rows["precision"]
            self.stray_dates = int(rows["is_stray"].sum())
            self.period, self.table["period"] = periods_of(rows["date"], rows["precision"], period)
        if rating_column is not None:
            self.table["rating"], self.scale = read_ratings(
                rows["rating_column"], rating_column, rating_scale, self.table.get("date")
            )
        for reason, count in self.set_aside.items():
            logger.info("Set aside %s of %s rows %s", f"{count:,}", f"{self.rows:,}", reason)

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Record]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)

    def text_of(self, review: int) -> str:
        self._file.seek(self._offsets[self.table.index.get_loc(review)])
        return pickle.load(self._file)["text"]

    def texts(self) -> Iterator[tuple[int, str]]:
        return zip(self.table.index.tolist(), (record["text"] for record in self), strict=True)

    @property
    def rows(self) -> int:
        return len(self) + self.set_aside.total()

    @cached_property
    def languages(self) -> Counter[str]:
        """By their English names."""
        return Counter(map(language_name, tell_languages(self)))

    def _store(self, records: Iterable[Any], drop_repeats: bool) -> pd.DataFrame:
        """A row for each record that has text and meets `where`, with the cells that were asked for."""
        cells: dict[str, list[str]] = {flag: [] for flag in self.columns}
        shared: dict[str, str] = {}  # One string a value, not one a review.
        numbers = array("Q")
        wanted = {name: set(map(fold, values)) for name, values in self.where.items()}
        seen: dict[str, Counter[str]] = {name: Counter() for name in wanted}
        for place, record in enumerate(records, 1):
            own = {name: value for name, value in record.items() if name not in FROM_THE_MODEL}
            self.input_columns.update(dict.fromkeys(own))
            values = {name: _cell(own, name) for name in wanted}
            for name, value in values.items():
                seen[name][value] += 1
            if any(fold(value) not in wanted[name] for name, value in values.items()):
                self.set_aside["that do not match"] += 1
            elif NO_TEXT.fullmatch(record["text"]):
                self.set_aside["without text"] += 1
            else:
                for flag, name in self.columns.items():
                    cell = _cell(own, name)
                    cells[flag].append(shared.setdefault(cell, cell))
                asked = [fold(column[-1]) for column in cells.values()]
                numbers.extend((place, self._file.tell(), len(record["text"]), *fingerprints(own, asked, drop_repeats)))
                pickle.dump(record, self._file)
        self._check_columns(seen)
        names = ["review", "offset", "length", *Fingerprints._fields]
        table = pd.DataFrame(np.array(numbers).reshape(-1, len(names)), columns=names)
        table = table.astype({"review": int, "offset": int, "length": int})
        return table.assign(**{flag: pd.Series(cells[flag], dtype=object) for flag in cells}).set_index("review")

    def _check_columns(self, seen: dict[str, Counter[str]]) -> None:
        if not self.input_columns:
            return
        for flag, name in (*self.columns.items(), *(("where", name) for name in self.where)):
            if not find_column(self.input_columns, name):
                raise InputError(f"--{flag}: no column is named {name!r}; choose one of {listing(self.input_columns)}")
        for name, values in self.where.items():
            known = set(map(fold, seen[name]))
            if missing := [value for value in values if fold(value) not in known]:
                commonest = (value for value, _ in seen[name].most_common(20))
                raise InputError(f"--where: no row has {missing[0]!r} in {name!r}; choose one of {listing(commonest)}")

    def _within_dates(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.since is None and self.until is None:
            return rows
        kept = is_within(rows, *self._span)
        if rows["date"].notna().any() and not kept.any():
            first, last = rows["date"].min(), rows["date"].max()
            vague = "" if rows["precision"].isin(["month", "year"]).sum() == 0 else ", and some name no day"
            raise InputError(f"--since and --until leave no review; the dates run from {first:%F} to {last:%F}{vague}")
        self.set_aside += Counter({"outside those dates": int((~kept).sum())})
        return rows[kept]


def listing(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in list(names)[:50])


def _cell(row: dict[str, Any], name: str) -> str:
    return cell_text(row[name] if name in row else row.get(find_column(row, name) or name))


def _conditions(where: Where) -> dict[str, list[str]]:
    """The values that each column may have."""
    if isinstance(where, Mapping):
        lists = {name: value if isinstance(value, list | tuple | set) else [value] for name, value in where.items()}
        where = [f"{name}={cell_text(value)}" for name, values in lists.items() for value in values]
    conditions: dict[str, list[str]] = {}
    for condition in [where] if isinstance(where, str) else where:
        name, sign, value = condition.partition("=")
        if not sign or not name.strip():
            raise InputError(f"--where {condition}: write COLUMN=VALUE, as in --where product=Kettle")
        conditions.setdefault(find_column(conditions, name) or name.strip(), []).append(cell_text(value))
    return conditions
