"""What the page shows of a report's counts. The templates only lay it out."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT, SentenceEncoder
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report import sections
from scd_hf.report.alerts import alert_lists
from scd_hf.report.compare_data import MAX_GROUPS, compare_data
from scd_hf.report.items import Checks, Item, Items, Row, called
from scd_hf.report.overall import COMPLAINTS
from scd_hf.report.periods import period_name
from scd_hf.report.quotes import Quotes
from scd_hf.report.selection import Index, Selection
from scd_hf.report.statements import PASSED_OVER
from scd_hf.report.statistics import MIN_REVIEWS, corrected_z, share_interval
from scd_hf.report.tables import ANY_COMPLAINT, Counts
from scd_hf.report.targets.topics import IGNORED, counts_of

LEADING = 10
MAX_TOPICS_SHOWN = 30
MAX_TOPICS_LISTED = 200
MAX_LABELS_LISTED = 8


class View:
    """`side` is the label that the brief ranks by: NEG, or None if the model has no polarity."""

    min_reviews, max_groups = MIN_REVIEWS, MAX_GROUPS
    called = staticmethod(called)

    def __init__(self, counts: Counts, encoder: SentenceEncoder, checks: Checks | None = None) -> None:
        self.counts, self.reviews, self.tables, self.checks = counts, counts.reviews, counts.tables, checks
        self.statements, self.has_polarity = counts.statements, counts.has_polarity
        self.by_meaning = encoder.name != "none"
        self.is_checked = bool(checks and checks.has_estimates)
        self.ignored = int((counts.targets["topic"] == IGNORED).sum())
        table, signals = self.reviews.table, self.statements.signals
        self._quotes = Quotes(self.statements.spans, table, encoder)
        self._all = Index(counts.placement.rows, table, self._quotes).everything()
        self._signals = Index(signals.reset_index(names="span"), table, self._quotes).everything()
        self.items = Items(counts, self._all, checks)
        self.side = self.items.side
        self.alerts, self._size_of_alerts = alert_lists(signals, self.reviews, self._quotes)
        self.where = sections.Where(counts, self.items) if "group" in table else None
        self.when = sections.When(counts, self.items) if "period" in table else None
        has_cost = "rating" in table and self.has_polarity and self.items.complaints
        self.cost = sections.Cost(counts, self.items) if has_cost else None

    def leading(self, label: str | None, count: int | None = LEADING) -> list[Item]:
        """The largest topics of the complaints (NEG), of the praise (POS), or of all mentions."""
        return [topic for topic in self.items.topics(label) if topic.reviews and not topic.is_reserved][:count]

    def unplaced(self, label: str | None) -> list[Item]:
        """What fits no topic, if problems were found there."""
        return [topic for topic in self.items.topics(label) if topic.is_reserved and topic.problems]

    def unheard(self) -> list[Item]:
        """The user's own categories that nobody complains of. They asked, and that is the answer."""
        own = self.counts.placement.codebook.own_topics
        return [topic for topic in self.items.topics("NEG") if topic.name in own and not topic.reviews]

    def described(self, label: str | None) -> list[Item]:
        """The topics that the page gives with their problems and quotes."""
        return self.leading(label, MAX_TOPICS_SHOWN) + self.unplaced(label)

    def new(self) -> list[Item]:
        """The largest first. A new topic is told by its new problems, if it has any."""
        new = [item for item in self.items.complaints if item.is_new]
        told = [item for item in new if not any(problem.is_new for problem in item.problems)]
        return sorted(told, key=lambda item: -item.reviews)

    def passed_over(self) -> tuple[Selection, float]:
        """The passages that are not the customer's own, and their share of all the text."""
        spans = self.statements.spans
        spans = spans.loc[spans["kind"] == PASSED_OVER, ["review", "label", "start", "end"]].reset_index(names="span")
        passages = Index(spans, self.reviews.table, self._quotes).everything("Passed over")
        return passages, (spans["end"] - spans["start"]).sum() / max(1, self.reviews.characters)

    def coverage(self) -> dict[str, Selection]:
        """The complaints, and their parts. A statement in several topics goes with the part that comes first here."""
        rest = self._all.polarity("NEG")
        topics, problems = (rest.index.columns[column] for column in ("topic", "problem"))
        is_verdict = topics.isin([PRODUCT, OTHER]) & (problems == "")
        parts = {"all": rest}
        for key, title, is_chosen in (
            ("leading", "in the leading topics", topics.isin([topic.name for topic in self.leading("NEG")])),
            ("lesser", "in smaller topics", ~topics.isin([PRODUCT, OTHER])),
            ("other", "that fit no topic", ~is_verdict),
            ("verdicts", "that give no reason", is_verdict),
        ):
            parts[key] = rest.part(is_chosen[rest.rows], title)
            rest = rest.part(~np.isin(rest.index.span[rest.rows], rest.index.span[parts[key].rows]), "")
        return parts

    def listed_topics(self) -> list[tuple[Item, str, dict[str, Item]]]:
        """Each with its wordings, and with its complaints and praise or its mentions of each type."""
        wordings = self.tables["topics"].set_index("topic")["wordings"]
        sides = {label: {topic.name: topic for topic in self.items.topics(label)} for label in self.listed_labels}
        return [
            (topic, wordings[topic.name], {label: side[topic.name] for label, side in sides.items()})
            for topic in self.items.topics(None)[:MAX_TOPICS_LISTED]
        ]

    @cached_property
    def listed_labels(self) -> list[str]:
        if self.has_polarity:
            return list(STATEMENT_LABELS)
        labels = list(counts_of(self.counts.placement.rows["label"]))[:MAX_LABELS_LISTED]
        return labels if len(labels) > 1 else []

    def signal(self, label: str, item: Item | None = None) -> Selection:
        """The sentences with a signal: all of them, or those in the reviews of one topic or problem."""
        signals = self._signals.where("label", label, label.capitalize())
        if item is None or item.selection is None:
            return signals
        return signals.in_reviews(item.selection.index.review[item.selection.rows], item.selection.title)

    def risks(self) -> list[str]:
        """Of leaving and escalating, those that any review speaks of. A column of zeros would say nothing."""
        if not (self.has_polarity and self.items.complaints):
            return []
        return [label for label in ("LEAVING", "ESCALATING") if self.signal(label).reviews]

    def at_risk(self) -> list[Item]:
        """The rows of the table on leaving and escalating."""
        topics = self.leading("NEG", MAX_TOPICS_LISTED) + self.unplaced("NEG")
        return [item for topic in topics for item in (topic, *topic.problems)]

    def most_leaving(self) -> Item | None:
        """The topic whose share of leavers is surely the highest, if that is above `share_leaving` beyond chance.

        A problem may be "I am leaving" itself.
        """
        topics, lowest_share = self.leading("NEG", MAX_TOPICS_LISTED), {}
        z = corrected_z(len(topics))
        for topic in topics:
            size = topic.selection.reviews if topic.selection else 0
            hits = self.signal("LEAVING", topic).reviews
            if size >= MIN_REVIEWS and hits > 1:
                lowest_share[topic] = float(share_interval(np.array(hits), np.array(size), z)[0])
        highest = max(lowest_share, key=lowest_share.__getitem__, default=None)
        return highest if highest and lowest_share[highest] > self.share_leaving() else None

    def share_leaving(self) -> float:
        """Of all the reviews that complain."""
        complaints = self._all.polarity("NEG")
        return (
            self.signal("LEAVING").in_reviews(complaints.index.review[complaints.rows], "").reviews / complaints.reviews
        )

    def comparison(self) -> list[tuple[Row, list[Selection]]]:
        """The rows of `--compare`, each with the statements on its two sides."""
        pair, complaints = self.counts.pair, self._all.polarity(self.side)
        if pair is None:
            return []
        sides = [self.reviews.table.index[pair.sides == side].to_numpy() for side in (0, 1)]
        sides = [complaints.in_reviews(reviews, name) for reviews, name in zip(sides, pair.names, strict=True)]
        rows = []
        for row in self.tables["comparison"].to_dict("records"):
            level = "problem" if row["problem"] else "topic"
            is_any = row["topic"] == ANY_COMPLAINT
            rows.append(
                (row, [side if is_any else side.where(level, row[level], called(row[level])) for side in sides])
            )
        return rows

    def mean_rating(self, side: int) -> float | None:
        """On one side of `--compare`."""
        table, pair = self.reviews.table, self.counts.pair
        ratings = table["rating"][pair.sides == side].dropna() if pair and "rating" in table else pd.Series()
        return ratings.mean() if len(ratings) else None

    def column_of(self, item: Item) -> int:
        """An item's place among the rows of `compare_data`."""
        key = (item.topic, item.name if item.level == "problem" else "")
        return list(self.counts.compared_flags.columns).index((ANY_COMPLAINT, "") if item.level == COMPLAINTS else key)

    def sentences(self) -> dict[str, Any]:
        """The sentences that the page holds. Call it last, when every number has named its own.

        The room that is left goes to the search, and there to complaints first.
        """
        index = self._all.index
        labels = index.columns["label"]
        is_counted = labels.isin(STATEMENT_LABELS) if self.has_polarity else np.ones(len(labels), bool)
        spans = pd.unique(np.r_[index.span[np.asarray(labels == "NEG")], index.span[is_counted]])
        data = self._quotes.for_page(map(int, spans), self._size_of_alerts)
        return data | {"searchable": int(np.isin(list(data["quotes"]), spans).sum()), "total": len(spans)}

    def compare_data(self, sentences: dict[str, Any]) -> dict[str, Any]:
        return compare_data(self.counts, sentences["quotes"])

    def period_name(self, period: str) -> str:
        return period_name(period, self.reviews.period)

    def period_before(self, period: str) -> str:
        periods = self.reviews.table["period"].cat.categories
        return periods[periods.get_loc(period) - 1]
