"""What the cards need of a report, from the files beside its page."""

import csv
import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS
from scd_hf.errors import InputError
from scd_hf.problems import OTHER, PRODUCT, Codebook, read_codebook
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.sentences import Sentences, input_id
from scd_hf.report.evidence import STAMPS
from scd_hf.storage.formulas import from_text

# Of more reviews, the cards come from so many, drawn at random.
MAX_REVIEWS = 10_000
POINT = ["review", "start", "end", "text", "label", "topic", "problem"]


class ReportTables:
    """The reviews that cards are drawn from, and what the report counted in them.

    Attributes:
        input_id: Names all the report's reviews, of which there are `reviews`.
        texts: Those that cards are drawn from, by their numbers.
        sentences: Of the `texts`.
        asks_for_problems: Under a user's own list of topics, those are all that a card asks about.
        points: A row for each, with the columns POINT and its `sentence`.
    """

    def __init__(self, page: Path) -> None:
        if not page.is_file():
            raise InputError(f"{page}: is no file; give --report the page that scd-hf report wrote")
        reviews, statements, categories = self.files(page)
        try:
            self.input_id, self.reviews = input_id(_texts(reviews)), sum(1 for _ in _texts(reviews))
            self.texts = dict(sorted(heapq.nsmallest(MAX_REVIEWS, _texts(reviews), key=_random_rank)))
            points = pd.DataFrame(self._points(statements), columns=POINT)
        except InputError:
            raise
        except (KeyError, ValueError, csv.Error):
            raise InputError(
                f"{page}: the tables beside it were changed or cut short; run scd-hf report again"
            ) from None
        if not self.texts:
            raise InputError(f"{page}: counts no review, so there is nothing to check")
        self.sentences = Sentences(self.texts.items())
        self.codebook = read_codebook(categories)
        self.asks_for_problems = not _is_own_list_of_topics(self.codebook)
        if not self.asks_for_problems:
            points["problem"] = ""
        points["sentence"] = self.sentences.at(points["review"], points["start"])
        self.points = points.drop_duplicates()

    @staticmethod
    def files(page: Path) -> list[Path]:
        return [page.with_suffix(f".{name}.csv") for name in ("reviews", "statements", "categories")]

    def _points(self, path: Path) -> Iterator[tuple[Any, ...]]:
        for row in _rows(path, "statements"):
            review, start, end = int(row["review"]), int(row["start"]), int(row["end"])
            if row["label"] not in STATEMENT_LABELS:
                raise InputError(f"{path}: has no complaints or praise to check; make the report with a ready model")
            if review in self.texts:
                text, topic, problem = (from_text(row[name]) for name in ("text", "topic", "problem"))
                if self.texts[review][start:end] != text:
                    raise ValueError("The statement is not in its review")
                yield review, start, end, text, row["label"], topic, problem


def _is_own_list_of_topics(codebook: Codebook) -> bool:
    has_own_problems = any(row.is_problem and not row.found_as for row in codebook.categories)
    has_found_topics = bool(set(codebook.topics) - codebook.own_topics - {OTHER, PRODUCT})
    return bool(codebook.own_topics) and not has_found_topics and not has_own_problems


def _texts(path: Path) -> Iterator[tuple[int, str]]:
    return ((int(row["review"]), from_text(row["text"])) for row in _rows(path, "reviews"))


def _random_rank(review: tuple[int, str]) -> int:
    return xxh3_64_intdigest(b"%d" % review[0])


def _rows(path: Path, name: str) -> Iterator[dict[str, str]]:
    if not path.is_file():
        raise InputError(f"{path}: is missing; run scd-hf report again, which writes it beside the page")
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        if STAMPS[name] not in (rows.fieldnames or ()):
            raise InputError(f"{path}: is not as this version of scd-hf writes it; run scd-hf report again")
        yield from rows
