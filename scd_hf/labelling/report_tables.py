"""What the cards need of a report, from the files beside its page."""

import csv
import heapq
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS
from scd_hf.errors import InputError
from scd_hf.problems import read_codebook
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.sentences import Sentences, input_id
from scd_hf.report.evidence import STAMPS
from scd_hf.storage.formulas import from_text

# Of more reviews, the cards come from so many, drawn at random.
MAX_REVIEWS = 10_000


class Statement(NamedTuple):
    start: int
    end: int
    label: str
    topic: str
    problem: str


class ReportTables:
    """`statements` has a list for each of the `sentences`."""

    def __init__(self, page: Path) -> None:
        if not page.is_file():
            raise InputError(f"{page}: is no file; give --report the page that scd-hf report wrote")
        reviews, statements, categories = self.files(page)

        def texts() -> Iterator[tuple[int, str]]:
            return ((int(row["review"]), from_text(row["text"])) for row in _rows(reviews, "reviews"))

        try:
            self.input_id, self.reviews = input_id(texts()), sum(1 for _ in texts())
            self.texts = dict(
                sorted(heapq.nsmallest(MAX_REVIEWS, texts(), lambda one: xxh3_64_intdigest(b"%d" % one[0])))
            )
            self.sentences = Sentences(self.texts.items())
            self.statements = self._statements(statements)
        except (KeyError, ValueError, csv.Error) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{page}: the tables beside it were changed or cut short; run scd-hf report again"
            ) from None
        if not self.texts:
            raise InputError(f"{page}: counts no review, so there is nothing to check")
        self.codebook = read_codebook(categories)

    @staticmethod
    def files(page: Path) -> list[Path]:
        return [page.with_suffix(f".{name}.csv") for name in ("reviews", "statements", "categories")]

    def _statements(self, path: Path) -> defaultdict[int, list[Statement]]:
        found = defaultdict(list)
        for row in _rows(path, "statements"):
            review, start, end = int(row["review"]), int(row["start"]), int(row["end"])
            if row["label"] not in STATEMENT_LABELS:
                raise InputError(f"{path}: has no complaints or praise to check; make the report with a ready model")
            if review in self.texts:
                if self.texts[review][start:end] != from_text(row["text"]):
                    raise ValueError
                statement = Statement(start, end, row["label"], from_text(row["topic"]), from_text(row["problem"]))
                found[int(self.sentences.at(review, start))].append(statement)
        return found


def _rows(path: Path, name: str) -> Iterator[dict[str, str]]:
    if not path.is_file():
        raise InputError(f"{path}: is missing; run scd-hf report again, which writes it beside the page")
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        if STAMPS[name] not in (rows.fieldnames or ()):
            raise InputError(f"{path}: is not as this version of scd-hf writes it; run scd-hf report again")
        yield from rows
