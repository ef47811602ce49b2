"""What the page shows of a report's counts. The templates only lay it out."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT, SentenceEncoder
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.changes import mix_changes
from scd_hf.report.pairs import MAX_STRATA, large_strata
from scd_hf.report.periods import period_name, periods_between
from scd_hf.report.quotes import Quote, Quotes
from scd_hf.report.selection import Index, Selection
from scd_hf.report.statements import readable
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, sums_by
from scd_hf.report.tables import ALWAYS_LISTED_GROUPS, AT_RISK, TABLE_NAMES, Counts
from scd_hf.report.targets.topics import IGNORED, counts_of

LEADING = 10
COMPARED = 10
COSTLIEST = 5
MAX_PROBLEMS_SHOWN = 60
MAX_TOPICS_SHOWN = 12
MAX_TOPICS_LISTED = 200
MAX_FINDINGS = 8
MAX_PERIODS = 60
MAX_ALERTS = 100
# The page holds the counts of this many groups, to search and compare them.
MAX_GROUPS = 3000
CALLED = {PRODUCT: "The product as a whole", OTHER: "All the rest"}

Row = dict[str, Any]


@dataclass
class Item:
    """A problem or a topic on one side, with all that the page says of it."""

    level: str
    name: str
    topic: str
    label: str | None
    selection: Selection
    row: Row  # its row in the table of problems or topics
    where: list[Row] = field(default_factory=list)
    change: Row | None = None
    cost: Row | None = None


class View:
    def __init__(self, counts: Counts, encoder: SentenceEncoder, checks: Any = None) -> None:
        self.counts, self.reviews, self.tables, self.level = counts, counts.reviews, counts.tables, counts.level
        self.statements, self.has_polarity, self.by_meaning = (
            counts.statements,
            counts.has_polarity,
            encoder.name != "none",
        )
        self.is_closed = bool(counts.placed.codebook.own_topics)
        self.quotes = Quotes(self.statements.spans, self.reviews.table, encoder)
        self.ignored = int((counts.targets["topic"] == IGNORED).sum())
        self.side = "NEG" if self.has_polarity else None
        self.checks = checks
        self.names = list(counts.flags[self.level].columns)
        self.names = checks.ranked(self.names) if checks else self.names
        self._all = Index(counts.placed.rows, self.reviews.table, self.quotes).everything()
        signals = self.statements.signals.reset_index(names="span")
        self._signals = Index(signals, self.reviews.table, self.quotes).everything()
        self._items: dict[tuple[str, str, str | None], Item] = {}

    def called(self, name: str) -> str:
        return CALLED.get(name) or readable(name)

    def item(self, name: str, level: str | None = None, label: str | None = "") -> Item:
        """By default at the leading level, and on the side of the complaints."""
        key = level, name, label = level or self.level, name, self.side if label == "" else label
        if key not in self._items:
            row = self._rows[level][(name, label) if level == "problem" else name]
            title = f"“{self.called(name)}”" if level == "problem" else self.called(name)
            item = Item(level, name, row["topic"], label, self._all.where(level, name, title).polarity(label), row)
            if level == self.level and label == self.side:
                item.where = [cell for cell in self._more if cell[level] == name]
                item.change, item.cost = (self._by_name(part).get(name) for part in ("changes", "cost"))
            self._items[key] = item
        return self._items[key]

    def leading(self) -> list[Item]:
        return [self.item(name) for name in self.names[:LEADING]]

    def leading_praise(self) -> list[Item]:
        if not self.has_polarity:
            return []
        if not self.is_closed:
            rows = [row for row in self._rows["problem"].values() if row["label"] == "POS"]
            if rows:
                return [self.item(row["problem"], "problem", "POS") for row in rows[:3]]
        rows = sorted(self._rows["topic"].values(), key=lambda row: -row["POS"])
        return [self.item(row["topic"], "topic", "POS") for row in rows if row["POS"] and row["topic"] not in CALLED][
            :3
        ]

    def coverage(self) -> dict[str, Selection]:
        """The complaints, and their parts. A statement in several topics goes with the one that comes first here."""
        complaints = rest = self._all.polarity("NEG")
        names, problems = (complaints.index.columns[column] for column in (self.level, "problem"))
        parts = {"all": complaints}
        for key, called, is_chosen in (
            ("leading", "", names.isin(self.names[:LEADING])),
            ("lesser", "", ~names.isin(["", *CALLED])),
            ("other", "that fit nothing", problems != ""),
            ("verdicts", "that give no reason", problems == ""),
        ):
            parts[key] = rest.part(is_chosen[rest.rows], called)
            rest = rest.part(~np.isin(rest.index.span[rest.rows], rest.index.span[parts[key].rows]), "")
        return parts

    def by_topic(self, label: str | None) -> list[tuple[Item, list[Item]]]:
        """The topics that have problems, each with those. If the topics lead, the largest stand there without any."""
        rows = [row for row in self._rows["problem"].values() if row["label"] == label][:MAX_PROBLEMS_SHOWN]
        under: dict[str, list[Item]] = {}
        for row in rows:
            under.setdefault(row["topic"], []).append(self.item(row["problem"], "problem", label))
        if self.level == "topic":
            topics = sorted(self._rows["topic"].values(), key=lambda row: -row[label or "reviews"])
            for row in topics[: MAX_PROBLEMS_SHOWN if self.is_closed else MAX_TOPICS_SHOWN]:
                if row[label or "reviews"]:
                    under.setdefault(row["topic"], [])
        items = [(self.item(topic, "topic", label), problems) for topic, problems in under.items()]
        return sorted(items, key=lambda pair: (pair[0].name in CALLED, -pair[0].selection.reviews))

    def listed_topics(self) -> list[Item]:
        return [self.item(name, "topic", None) for name in list(self._rows["topic"])[:MAX_TOPICS_LISTED]]

    def listed_labels(self) -> list[str]:
        if self.has_polarity:
            return list(STATEMENT_LABELS)
        labels = list(counts_of(self.counts.placed.rows["label"]))[:8]
        return labels if len(labels) > 1 else []

    def at_risk(self, item: Item | None = None) -> Selection:
        """The sentences of leaving or escalating: all, or those in the reviews of one problem."""
        signals = self._signals.part(self._signals.index.columns["label"].isin(AT_RISK), "Leaving or escalating")
        if item is None:
            return signals
        return signals.in_reviews(item.selection.index.review[item.selection.rows], item.selection.title)

    def signal(self, label: str) -> Selection:
        return self._signals.where("label", label, label.capitalize())

    def alerts(self) -> dict[str, Any]:
        """The reviews that speak of harm or escalation, newest first."""
        signals = self.statements.signals
        signals = signals[signals["label"] != "LEAVING"]
        reviews = self.reviews.table[self.reviews.table.index.isin(signals["review"])]
        if "date" in reviews:
            reviews = reviews.sort_values("date", ascending=False, kind="stable")
        quotes: dict[int, dict[str, Quote]] = {review: {} for review in reviews.index[:MAX_ALERTS]}
        for span, review, label in signals[signals["review"].isin(quotes)].itertuples():
            quotes[review].setdefault(label, self.quotes[span])
        return {"reviews": len(reviews), "listed": [list(own.values()) for own in quotes.values()]}

    def where(self) -> dict[str, Any]:
        table, sizes = self.tables[TABLE_NAMES[self.level]["where"]], self.reviews.table["group"].value_counts()
        fewer = table[table["stands_out"] & (table["share"] < table["share_elsewhere"])].sort_values("p_corrected")
        # Of two groups, one has fewer just when the other has more, unless that is the untested blank one.
        fewer = fewer if len(sizes) > 2 or "" in sizes.index else fewer[:0]
        names = self._compared([cell[self.level] for cell in self._more])
        groups = _in_order(list(sizes.index[:ALWAYS_LISTED_GROUPS]))
        cells = table[table[self.level].isin(names) & table["group"].isin(groups)]
        return {
            "more": self._more[:MAX_FINDINGS],
            "brief": [cell for cell in self._more if cell is self.item(cell[self.level]).where[0]] or _rows(fewer),
            "fewer": _rows(fewer.head(MAX_FINDINGS)),
            "found": len(self._more) + len(fewer),
            "tests": int(table["p_corrected"].notna().sum()),
            "names": names,
            "groups": groups,
            "sizes": sizes,
            "searchable": MAX_GROUPS,
            "cells": {(cell[self.level], cell["group"]): cell for cell in _rows(cells)},
            # Lower bounds, so that one review in a group of one does not wash out the shading of all the rest.
            "darkest": max([0.01, *cells["low"]]),
        }

    def when(self) -> dict[str, Any]:
        table, reviews = self.tables[TABLE_NAMES[self.level]["when"]], self.reviews.table
        known = reviews["period"].cat.categories
        every = periods_between(known[0], known[-1], self.reviews.period) if len(known) else []
        periods, sizes = every[-MAX_PERIODS:], counts_of(reviews["period"])
        # One complaint in two reviews would flatten all other bars, so such periods get none.
        is_mostly_large = 2 * sum(sizes.get(period, 0) >= MIN_REVIEWS for period in periods) >= len(
            sizes.keys() & periods
        )
        fewest = MIN_REVIEWS if is_mostly_large else 1
        changes, charts = self._by_name("changes"), []
        for name in self._compared(list(changes)) if periods else []:
            cells = {cell["period"]: cell for cell in _rows(table[table[self.level] == name])}
            highest = max([0.01, *(cells[period]["share"] for period in periods if sizes.get(period, 0) >= fewest)])
            charts.append({"item": self.item(name), "cells": cells, "top": _round_top(highest)})
        return {
            "changes": sorted(changes.values(), key=lambda change: change["change"] == "fell"),
            "tests": self.counts.changes_tested[self.level],
            "mix": _rows(mix_changes(reviews)) if "group" in reviews else [],
            "charts": charts,
            "periods": periods,
            "sizes": sizes,
            "fewest": fewest,
            "earlier": len(every) - len(periods),
            "undated": int(reviews["date"].isna().sum()) - self.reviews.stray_dates,
            "too_coarse": int((reviews["date"].notna() & reviews["period"].isna()).sum()),
        }

    def cost(self) -> dict[str, Any]:
        table, ratings = self.tables[TABLE_NAMES[self.level]["cost"]], self.reviews.table["rating"]
        costliest = table[self.level][table["stands_out"]].head(COSTLIEST)
        shown = table[table[self.level].isin([*self.names[:LEADING], *costliest])]
        return {
            "rows": _rows(shown),
            "span": (min([0, *shown["low"]]), max([0.1, *shown["high"]])),
            "unrated": int(ratings.isna().sum()),
            "mean": ratings.mean(),
        }

    def comparison(self) -> list[Row]:
        return _rows(self.tables["comparison"])

    def for_comparing(self) -> dict[str, Any]:
        """The counts from which the page's script compares two groups or periods: [size, hits of each row, ...]."""
        reviews, flags = self.reviews.table, self.counts.compared_flags
        hits = np.c_[np.ones(len(reviews), bool), flags.to_numpy()]

        def counted(codes: np.ndarray, chosen: np.ndarray) -> list[Any]:
            """With the sums of the weights, too, where those differ."""
            is_in, count = codes >= 0, codes.max(initial=0) + 1
            plain, weighed = (
                sums_by(codes[is_in], hits[is_in], weights[is_in], count).T[chosen]
                for weights in (np.ones(len(codes)), reviews["weight"].to_numpy())
            )
            pairs = zip(plain.astype(int).tolist(), weighed.round(1).tolist(), strict=True)
            return [[own] if own == other else [own, other] for own, other in pairs]

        rows = [[self.called(topic), self.called(problem)] for topic, problem in flags.columns]
        data = {
            "rows": rows,
            "minReviews": MIN_REVIEWS,
            "falseAlarmRate": FALSE_ALARM_RATE,
            "groups": [],
            "periods": [],
        }
        if "group" in reviews:
            codes = reviews["group"].cat.codes.to_numpy(int)
            largest = np.argsort(-np.bincount(codes), kind="stable")[:MAX_GROUPS]
            names = [name[:80] or "(missing)" for name in reviews["group"].cat.categories[largest]]
            data["groups"] = [[name, *own] for name, own in zip(names, counted(codes, largest), strict=True)]
        if "period" in reviews:
            periods = reviews["period"].cat.categories[-MAX_PERIODS:]
            period = periods.get_indexer(reviews["period"].astype(object))
            codes = np.where(period >= 0, period * (MAX_STRATA + 1) + large_strata(reviews), -1)
            cells = np.unique(codes[codes >= 0])
            data["periods"] = [self.period_name(period).removeprefix("the ") for period in periods]
            data["cells"] = [
                [*divmod(cell, MAX_STRATA + 1), *own]
                for cell, own in zip(cells.tolist(), counted(codes, cells), strict=True)
            ]
        return data

    def column_of(self, name: str) -> int:
        """A leading name's place among the rows of `for_comparing`."""
        key = (self.item(name).topic, name) if self.level == "problem" else (name, "")
        return list(self.counts.compared_flags.columns).index(key)

    def sentences(self) -> dict[str, Any]:
        """Call it last, when every number has named its sentences. Complaints come first in the search."""
        index = self._all.index
        is_complaint = np.asarray(index.columns["label"] == "NEG")
        is_counted = (
            index.columns["label"].isin(STATEMENT_LABELS) if self.has_polarity else np.ones(len(index.span), bool)
        )
        spans = pd.unique(np.r_[index.span[is_complaint], index.span[is_counted]])
        data = self.quotes.for_page(map(int, spans))
        return data | {"searchable": int(np.isin(list(data["quotes"]), spans).sum()), "total": len(spans)}

    def period_name(self, period: str) -> str:
        return period_name(period, self.reviews.period)

    def period_before(self, period: str) -> str:
        periods = self.reviews.table["period"].cat.categories
        return periods[periods.get_loc(period) - 1]

    @cached_property
    def _rows(self) -> dict[str, dict[Any, Row]]:
        problems = _rows(self.tables["problems"]) if self.has_polarity else []
        return {
            "topic": {row["topic"]: row for row in _rows(self.tables["topics"])},
            "problem": {(row["problem"], row["label"]): row for row in problems},
        }

    @cached_property
    def _more(self) -> list[Row]:
        """The groups with more complaints than elsewhere, the surest first."""
        if (table := self.tables.get(TABLE_NAMES[self.level]["where"])) is None:
            return []
        found = _rows(table[table["stands_out"] & (table["share"] > table["share_elsewhere"])])
        return sorted(found, key=lambda cell: (cell["p_corrected"], cell["share_elsewhere"] - cell["low"]))

    def _by_name(self, part: str) -> dict[str, Row]:
        table = self.tables.get(TABLE_NAMES[self.level][part])
        return {} if table is None else {row[self.level]: row for row in _rows(table)}

    def _compared(self, pointed_out: list[str]) -> list[str]:
        """The leading names. Lesser ones that stand out take the last few places."""
        chosen = list(dict.fromkeys([*self.names[: COMPARED - 3], *pointed_out, *self.names]))[:COMPARED]
        return [name for name in self.names if name in chosen]


def _rows(table: pd.DataFrame) -> list[Row]:
    return table.to_dict("records")


def _round_top(share: float) -> float:
    """The top of a chart's scale, whose half is a round number too."""
    step = 0.02 if share <= 0.1 else 0.1
    return math.ceil(round(share / step, 6)) * step


def _in_order(largest: list[str]) -> list[str]:
    """The largest groups first, but numbers such as ratings in their own order; the missing value comes last."""
    named = [name for name in largest if name]
    if all(name.replace(".", "", 1).isdecimal() for name in named):
        named.sort(key=float)
    return [*named, ""] if "" in largest else named
