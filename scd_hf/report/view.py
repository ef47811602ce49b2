"""What the page shows of a report's tables. The templates only lay it out."""

from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from scd_hf.report.comparisons import ALWAYS_LISTED_GROUPS, leading_topics, measure_of
from scd_hf.report.mentions import counts_of
from scd_hf.report.selection import Evidence, Selection
from scd_hf.report.topics import IGNORED, PRODUCT

if TYPE_CHECKING:
    from scd_hf.report.report import Report

TOPICS_LISTED = 200
TOPICS_LEADING = 8
TOPICS_COMPARED = 12
FINDINGS_LISTED = 8
PERIODS_CHARTED = 60


class View:
    def __init__(self, report: "Report") -> None:
        self.tables, self.reviews = report.tables, report.reviews
        self.has_polarity = report.mentions.has_polarity
        self.by_meaning = report.topics.by_meaning
        self._evidence = Evidence(report.reviews, report.mentions)
        self.quotes = self._evidence.quotes
        self.measure = measure_of(self.tables["topics"])
        self.leading = list(leading_topics(self.tables["topics"]).index)
        table = report.mentions.table
        self.ignored = int((table["topic"] == IGNORED).sum())
        self.other_labels = [] if self.has_polarity else list(counts_of(table["label"]))[:8]
        self._selections: dict[str, Selection] = {}

    def topic(self, topic: str) -> Selection:
        if topic not in self._selections:
            title = "The product itself" if topic == PRODUCT else topic
            self._selections[topic] = self._evidence.topic(topic, title)
        return self._selections[topic]

    def complaints(self, topic: str) -> Selection:
        """Without polarity, all mentions."""
        return self.topic(topic).polarity("NEG" if self.has_polarity else None)

    @cached_property
    def topics(self) -> pd.DataFrame:
        return self.tables["topics"][self.tables["topics"]["topic"] != PRODUCT]

    @property
    def product(self) -> dict[str, Any] | None:
        return next(iter(_rows(self.tables["topics"][self.tables["topics"]["topic"] == PRODUCT])), None)

    def top(self, column: str, count: int = TOPICS_LEADING) -> list[dict[str, Any]]:
        return _rows(self.topics[self.topics[column] > 0].nlargest(count, column))

    def listed_topics(self) -> list[dict[str, Any]]:
        return _rows(self.topics.head(TOPICS_LISTED))

    def where(self) -> dict[str, Any]:
        table, sizes = self.tables["topic_groups"], self.reviews.table["group"].value_counts()
        found = table[table["stands_out"]].sort_values("p_corrected")
        is_more = found["share"] > found["share_elsewhere"]
        # Of two groups, one has fewer just when the other has more.
        more, fewer = found[is_more], found[~is_more & (len(sizes) > 2)]
        topics = self._compared(more["topic"])
        groups = _in_order(list(sizes.index[:ALWAYS_LISTED_GROUPS]))
        cells = table[table["topic"].isin(topics) & table["group"].isin(groups)]
        return {
            "more": _rows(more.head(FINDINGS_LISTED)),
            "fewer": _rows(fewer.head(FINDINGS_LISTED)),
            "found": len(more) + len(fewer),
            "tests": int(table["p_corrected"].notna().sum()),
            "topics": topics,
            "groups": groups,
            "sizes": sizes,
            "cells": {(cell["topic"], cell["group"]): cell for cell in _rows(cells)},
            # Lower bounds, so that one review in a group of one does not wash out the shading of all the rest.
            "darkest": max([0.01, *cells["low"]]),
        }

    def when(self) -> dict[str, Any]:
        table, dates = self.tables["periods"], self.reviews.table["date"]
        changes = {change["topic"]: change for change in _rows(self.tables["changes"])}
        unit = {"week": "W-SUN", "month": "M", "year": "Y"}[self.reviews.period]
        every = pd.period_range(dates.min(), dates.max(), freq=unit) if dates.notna().any() else []
        periods = [str(period)[:10] for period in every[-PERIODS_CHARTED:]]
        charts = []
        for topic in self._compared(self.tables["changes"]["topic"]):
            cells = {cell["period"]: cell for cell in _rows(table[table["topic"] == topic])}
            bars = [cells.get(period) for period in periods]
            # A period with a handful of reviews must not set the scale.
            top = max([0.01, *(min(bar["share"], 2 * bar["low"] + 0.02) for bar in bars if bar)])
            charts.append({"topic": topic, "bars": bars, "top": top, "change": changes.get(topic)})
        return {
            "changes": sorted(changes.values(), key=lambda change: change["change"] == "fell"),
            "charts": charts,
            "periods": periods,
            "earlier": len(every) - len(periods),
            "undated": int(dates.isna().sum()),
        }

    def cost(self) -> dict[str, Any]:
        table, ratings = self.tables["ratings"], self.reviews.table["rating"]
        shown = table[table["topic"].isin(self._compared(table["topic"][table["stands_out"]]))]
        return {
            "rows": _rows(shown),
            "costly": _rows(table[table["stands_out"] & (table["stars_lost"] > 0)].sort_values("low", ascending=False)),
            "span": (min([0, *shown["low"]]), max([0.1, *shown["high"]])),
            "unrated": int(ratings.isna().sum()),
            "mean": ratings.mean(),
        }

    def period_name(self, period: str) -> str:
        day = date.fromisoformat(f"{period}-01-01"[:10])
        return {"week": f"the week of {day.day} {day:%b %Y}", "month": f"{day:%b %Y}", "year": period}[
            self.reviews.period
        ]

    def _compared(self, pointed_out: pd.Series) -> list[str]:
        """The leading topics. Lesser ones that stand out take the last few places."""
        chosen = list(dict.fromkeys([*self.leading[:TOPICS_LEADING], *pointed_out, *self.leading]))[:TOPICS_COMPARED]
        return [topic for topic in self.leading if topic in chosen]


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.to_dict("records")


def _in_order(largest: list[str]) -> list[str]:
    """The largest groups first, but numbers such as ratings in their own order; the missing value comes last."""
    named = [name for name in largest if name]
    if all(name.replace(".", "", 1).isdecimal() for name in named):
        named.sort(key=float)
    return [*named, ""] if "" in largest else named
