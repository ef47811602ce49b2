"""The chain from end to end: reviews → mentions → topics → tables → page."""

import logging
import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from scd_hf.corpora import as_records
from scd_hf.records import Record
from scd_hf.report import comparisons
from scd_hf.report.destination import Destination
from scd_hf.report.embedding import Embedder, fitting_model
from scd_hf.report.mentions import collect_mentions
from scd_hf.report.page import render_page
from scd_hf.report.reviews import Reviews
from scd_hf.report.tables import target_group_table, target_table, topic_table
from scd_hf.report.topic_file import TopicFile, read_topic_file, topic_file_text
from scd_hf.report.topics import find_topics
from scd_hf.report.view import View
from scd_hf.storage.spreadsheet import to_csv

logger = logging.getLogger(__name__)

TITLE = "What customers say"
LANGUAGE_SAMPLE = 1000


class Report:
    """`tables` holds a DataFrame for each CSV file, and `save` writes those with the page."""

    def __init__(
        self, reviews: Reviews, tagged: Iterable[Record], embedder: Embedder | None, topic_file: TopicFile | None
    ) -> None:
        """`tagged` are the `reviews`, in order, with their targets."""
        self.reviews = reviews
        self._topic_file = topic_file
        self.mentions, self.topics = find_topics(
            collect_mentions(tagged), embedder, topic_file.topic_of if topic_file else {}
        )
        self.tables = self._tables()

    def save(self, page: str | os.PathLike[str], title: str = TITLE) -> None:
        """Write the page and, beside it, the tables and the topics file."""
        place = Destination(page, self.reviews.columns, self._topic_file)
        place.write(
            render_page("report/templates/report.html.jinja", title=title, view=View(self), files=place),
            {name: to_csv(table) for name, table in self.tables.items()},
            topic_file_text(self.mentions, self.topics, is_reused=self._topic_file is not None),
        )

    def _tables(self) -> dict[str, pd.DataFrame]:
        mentions, columns = self.mentions, self.reviews.table
        targets = target_table(mentions, self.topics, len(columns))
        tables = {"targets": targets.reset_index(drop=True), "topics": topic_table(mentions, self.topics, len(columns))}
        leading = comparisons.leading_topics(tables["topics"])
        if "group" in columns:
            tables["groups"] = target_group_table(mentions, targets, columns["group"])
            tables["topic_groups"] = comparisons.by_group(mentions, leading, columns["group"])
        if "period" in columns:
            tables["periods"] = comparisons.by_period(mentions, leading, columns["period"])
            tables["changes"] = comparisons.changes(tables["periods"], leading)
        if "rating" in columns and mentions.has_polarity:
            tables["ratings"] = comparisons.stars_lost(mentions, leading, columns["rating"])
        elif "rating" in columns:
            logger.warning("The targets have no polarity, so the report cannot say what complaints cost")
        return tables


def build_report(
    records: Iterable[Any], *, topics: str | os.PathLike[str] | None = None, topic_model: str = "auto", **columns: Any
) -> Report:
    """The report on tagged records, such as those of `TargetExtractor.annotate`.

        report = build_report(extractor.annotate(rows), group_by="shop")
        report.tables["topics"]  # a pandas DataFrame
        report.save("report.html")

    The keywords are the flags of `scd-hf report`. The `columns` are `group_by`, `date_column`, `date_format`, `period`,
    `rating_column` and `drop_repeats`.
    """
    topic_file = read_topic_file(topics) if topics else None
    reviews = Reviews(as_records(records), **columns)
    return Report(reviews, reviews, choose_embedder(topic_model, reviews), topic_file)


def choose_embedder(name: str, reviews: Reviews) -> Embedder | None:
    if name == "auto":
        sample = range(0, len(reviews), 1 + len(reviews) // LANGUAGE_SAMPLE)
        name = fitting_model(reviews[review]["text"] for review in sample)
    return None if name == "none" else Embedder(name)
