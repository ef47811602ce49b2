"""What was said, counted: by topic and by problem, and each of those by group, period and rating."""

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT
from scd_hf.report.changes import changes
from scd_hf.report.comparisons import group_tests, stars_lost
from scd_hf.report.counting import commonest, count_reviews, of_review, review_flags
from scd_hf.report.pairs import Pair, compare
from scd_hf.report.placing import NO_PROBLEM, Placement
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import Statements
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, share_interval
from scd_hf.report.targets.tables import target_group_table, target_table
from scd_hf.report.targets.topics import Topics, counts_of

logger = logging.getLogger(__name__)

MAX_TESTED = 50
ALWAYS_LISTED_GROUPS = 60
TERMS_LISTED = 10
TOPICS_COMPARED = 12
AT_RISK = ("LEAVING", "ESCALATING")
# The tables of each level, by the part of the page that they serve.
TABLE_NAMES = {
    "topic": {"where": "topic_groups", "when": "periods", "changes": "changes", "cost": "ratings"},
    "problem": {
        "where": "problem_groups",
        "when": "problem_periods",
        "changes": "problem_changes",
        "cost": "problem_ratings",
    },
}


class Counts:
    """`tables` has a DataFrame for each CSV file of counts. Without polarity, mentions stand for complaints.

    A *level* is "topic" or "problem". `flags` has, for each, which reviews complain of its leading names, and `level`
    is the one that the page leads with.
    """

    def __init__(
        self,
        reviews: Reviews,
        statements: Statements,
        targets: pd.DataFrame,
        topics: Topics,
        placed: Placement,
        pair: Pair | None = None,
    ) -> None:
        self.reviews, self.statements, self.targets, self.placed, self.pair = reviews, statements, targets, placed, pair
        self.has_polarity = statements.has_polarity
        self.measure = "NEG" if self.has_polarity else "reviews"
        self.tables: dict[str, pd.DataFrame] = {}
        self.flags: dict[str, pd.DataFrame] = {}
        self.changes_tested: dict[str, int] = {}
        rows, signals = placed.rows, statements.signals
        self._at_risk = signals["review"][signals["label"].isin(AT_RISK)].unique()

        self._count_targets(targets[targets["is_target"]], topics)
        table = self.tables["topics"] = self._topic_table(rows, topics)
        table = table[~table["topic"].isin([PRODUCT, OTHER]) & (table[self.measure] > 0)]
        leading = table.sort_values(self.measure, ascending=False, kind="stable")["topic"]
        self._count_parts("topic", rows, leading.tolist()[:MAX_TESTED], self.has_polarity)
        if self.has_polarity:
            rows = rows[~rows["problem"].isin(NO_PROBLEM)]
            table = self.tables["problems"] = self._problem_table(rows)
            leading = table["problem"][table["label"] == "NEG"]
            self._count_parts("problem", rows[rows["label"] == "NEG"], leading.tolist()[:MAX_TESTED], False)
        elif "rating" in reviews.table:
            logger.warning("The targets have no polarity, so the report cannot say what complaints cost")
        has_problems = self.has_polarity and len(self.flags["problem"].columns) > 0
        self.level = "problem" if has_problems and not placed.codebook.own_topics else "topic"
        if pair:
            self.tables["comparison"] = compare(self.compared_flags, reviews.table, pair)

    @cached_property
    def compared_flags(self) -> pd.DataFrame:
        """The leading problems and topics, by `topic` and `problem`. A topic that is its one problem is left out."""
        topics = self.flags["topic"]
        if self.level == "problem":
            topics = topics.iloc[:, :TOPICS_COMPARED]
        columns = {(topic, ""): topics[topic] for topic in topics}
        if self.has_polarity:
            topic_of = self.tables["problems"].query("label == 'NEG'").set_index("problem")["topic"]
            for problem, flags in self.flags["problem"].items():
                whole = topic_of[problem], ""
                if self.level == "problem" and whole in columns and columns[whole].equals(flags):
                    del columns[whole]
                columns[topic_of[problem], problem] = flags
        values = np.array(list(columns.values()), bool).reshape(len(columns), len(topics)).T
        return pd.DataFrame(values, topics.index, pd.MultiIndex.from_tuples(columns, names=["topic", "problem"]))

    def _count_targets(self, targets: pd.DataFrame, topics: Topics) -> None:
        ranked = target_table(targets, topics, len(self.reviews), self.has_polarity)
        self.tables["targets"] = ranked.reset_index(drop=True)
        if "group" in self.reviews.table:
            self.tables["groups"] = target_group_table(targets, ranked, self.reviews.table["group"], self.has_polarity)

    def _topic_table(self, rows: pd.DataFrame, topics: Topics) -> pd.DataFrame:
        table = count_reviews(rows, ["topic"], self.has_polarity).set_index("topic")
        if self.placed.codebook.own_topics:  # That nobody speaks of a category is an answer, too.
            table = table.reindex(table.index.union(self.placed.codebook.topics), fill_value=0)
        table = table.reset_index(names="topic")
        table["share_of_reviews"] = table["reviews"] / len(self.reviews)
        held = self.targets[["span", "term", "topic"]].merge(rows, on="span", suffixes=("_of_term", ""))
        terms = commonest(held, "topic", "term")
        table["wordings"] = [" | ".join(terms.get(topic, [])[:TERMS_LISTED]) for topic in table["topic"]]
        table["new"] = table["topic"].isin(topics.new_topics)
        if self.statements.has_signals:
            at_risk = self._count_at_risk(rows[rows["label"] == "NEG"], ["topic"])
            table["leaving_or_escalating"] = [at_risk.get((topic,), 0) for topic in table["topic"]]
        return table.sort_values(["reviews", "topic"], ascending=[False, True], ignore_index=True)

    def _problem_table(self, rows: pd.DataFrame) -> pd.DataFrame:
        table = count_reviews(rows, ["problem", "label"])
        topics = commonest(rows, "problem", "topic")
        table.insert(1, "topic", pd.Series([topics[problem][0] for problem in table["problem"]], dtype=object))
        table["share_of_reviews"] = table["reviews"] / len(self.reviews)
        table["low"], table["high"] = share_interval(table["reviews"].to_numpy(), np.array(len(self.reviews)))
        keys = list(zip(table["problem"], table["label"], strict=True))
        statements = rows.groupby(["problem", "label"], observed=True)["span"].nunique().to_dict()
        table["statements"] = np.array([statements[key] for key in keys], int)
        if self.statements.has_signals:
            at_risk = self._count_at_risk(rows, ["problem", "label"])
            table["leaving_or_escalating"] = np.array([at_risk.get(key, 0) for key in keys], int)
            table["share_leaving_or_escalating"] = table["leaving_or_escalating"] / table["reviews"]
        return table.sort_values(["label", "reviews", "problem"], ascending=[True, False, True], ignore_index=True)

    def _count_at_risk(self, rows: pd.DataFrame, keys: list[str]) -> dict[tuple[str, ...], int]:
        table = count_reviews(rows[rows["review"].isin(self._at_risk)], keys)
        return {row[:-1]: row[-1] for row in table.itertuples(index=False, name=None)}

    def _count_parts(self, level: str, rows: pd.DataFrame, leading: list[str], by_polarity: bool) -> None:
        reviews, names = self.reviews.table, TABLE_NAMES[level]
        complaints = rows[rows["label"] == "NEG"] if by_polarity else rows
        flags = self.flags[level] = review_flags(complaints, level, leading, reviews.index)
        if "group" in reviews:
            sizes = reviews["group"].value_counts()
            listed = sizes.index[: max(ALWAYS_LISTED_GROUPS, (sizes >= MIN_REVIEWS).sum())]
            table = _shares(rows, level, reviews["group"], leading, list(listed), by_polarity)
            hits = table["NEG" if by_polarity else "reviews"]
            others = len(reviews) - table["reviews_in_group"]
            table["share_elsewhere"] = (hits.groupby(table[level]).transform("sum") - hits) / others.where(others > 0)
            table = table.merge(group_tests(flags, reviews), "left", [level, "group"])
            self.tables[names["where"]] = table.assign(stands_out=table["p_corrected"] < FALSE_ALARM_RATE)
        if "period" in reviews:
            periods = reviews["period"]
            self.tables[names["when"]] = _shares(rows, level, periods, leading, periods.cat.categories, by_polarity)
            tested = changes(flags, reviews)
            self.changes_tested[level] = len(tested)
            self.tables[names["changes"]] = tested[tested["p_corrected"] < FALSE_ALARM_RATE]
        if "rating" in reviews and self.has_polarity:
            self.tables[names["cost"]] = stars_lost(flags, reviews)


def _shares(
    rows: pd.DataFrame, level: str, column: pd.Series, names: Sequence[str], parts: Sequence[str], by_polarity: bool
) -> pd.DataFrame:
    """A row for each name and each group or period that speaks of it, and for all `names` and `parts` in any case."""
    keys = [level, part := str(column.name)]
    table = count_reviews(rows.assign(**{part: of_review(rows, column)}), keys, by_polarity).set_index(keys)
    every = pd.MultiIndex.from_product([pd.Index(names, dtype=object), pd.Index(parts, dtype=object)], names=keys)
    table = table.reindex(table.index.union(every), fill_value=0).sort_index().reset_index()
    table = table.astype(dict.fromkeys(keys, object))
    largest_first = np.argsort(-table.groupby(level)["reviews"].transform("sum").to_numpy(), kind="stable")
    table = table.iloc[largest_first].reset_index(drop=True)
    hits = table["NEG" if by_polarity else "reviews"].to_numpy(int)
    sizes = table[f"reviews_in_{part}"] = table[part].map(counts_of(column)).to_numpy(int)
    table["share"] = hits / sizes
    table["low"], table["high"] = share_interval(hits, sizes)
    return table
