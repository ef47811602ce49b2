"""What was said, counted: as a whole, by topic and by problem, and each of those by group, period and rating."""

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT
from scd_hf.report.changes import changes
from scd_hf.report.comparisons import group_tests, stars_lost
from scd_hf.report.counting import commonest, count_reviews, of_review, review_flags
from scd_hf.report.overall import overall_tables
from scd_hf.report.pairs import Pair, compare
from scd_hf.report.placing import NO_PROBLEM, Placement
from scd_hf.report.praise import MAX_PRAISE_TESTED, praise_tables
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import Statements
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, share_interval
from scd_hf.report.targets.tables import target_group_table, target_table
from scd_hf.report.targets.topics import Topics, counts_of

logger = logging.getLogger(__name__)

MAX_TESTED = 50  # on each level
ALWAYS_LISTED_GROUPS = 60
TERMS_LISTED = 10
ANY_COMPLAINT = "(any)"
# The columns that count the reviews with one of these signals.
RISKS = {"leaving_or_escalating": ["LEAVING", "ESCALATING"], "leaving": ["LEAVING"], "escalating": ["ESCALATING"]}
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
    """The report's counts and tests. Without polarity, mentions stand for complaints, and there are no problems.

    Attributes:
        tables: A DataFrame for each CSV file of counts.
        flags: Which reviews complain of each leading (topic, problem). A whole topic has the problem "".
        changes_tested: How many of those could be tested for a change.
    """

    def __init__(
        self,
        reviews: Reviews,
        statements: Statements,
        targets: pd.DataFrame,
        topics: Topics,
        placement: Placement,
        pair: Pair | None = None,
    ) -> None:
        self.reviews, self.statements, self.targets = reviews, statements, targets
        self.placement, self.pair = placement, pair
        self.has_polarity = statements.has_polarity
        self.levels = ("topic", "problem") if self.has_polarity else ("topic",)
        self._complaints = self._rows_of("NEG")
        self._complains = pd.Series(reviews.table.index.isin(self._complaints["review"]), reviews.table.index)

        self.tables = overall_tables(self._complains if self.has_polarity else None, reviews.table)
        self._count_targets(targets[targets["is_target"]], topics)
        self.tables["topics"] = self._topic_table()
        if self.has_polarity:
            self.tables["problems"] = self._problem_table()
        self.flags = self._leading_flags("NEG", MAX_TESTED)
        self.changes_tested = 0
        if "group" in reviews.table:
            self._count_groups()
        if "period" in reviews.table:
            self._count_periods()
        if "rating" in reviews.table:
            self._count_costs()
        if self.has_polarity and ("group" in reviews.table or "period" in reviews.table):
            self.tables |= praise_tables(self._leading_flags("POS", MAX_PRAISE_TESTED), reviews.table)
        if pair:
            self.tables["comparison"] = compare(self.compared_flags, reviews.table, pair)

    def flags_of(self, level: str) -> pd.DataFrame:
        """The `flags` of the topics or of the problems, with a column for each name."""
        is_topic = self.flags.columns.get_level_values("problem") == ""
        chosen = self.flags.loc[:, is_topic if level == "topic" else ~is_topic]
        return chosen.set_axis(chosen.columns.get_level_values(level), axis=1)

    @cached_property
    def compared_flags(self) -> pd.DataFrame:
        """The `flags`, and a column for any complaint at all."""
        flags = self.flags.copy()
        if self.has_polarity:
            flags.insert(0, (ANY_COMPLAINT, ""), self._complains)
        return flags.astype(bool)

    def _rows_of(self, label: str) -> pd.DataFrame:
        """Without polarity, all of them."""
        rows = self.placement.rows
        return rows[rows["label"] == label] if self.has_polarity else rows

    def _count_targets(self, targets: pd.DataFrame, topics: Topics) -> None:
        ranked = target_table(targets, topics, len(self.reviews), self.has_polarity)
        self.tables["targets"] = ranked.reset_index(drop=True)
        if "group" in self.reviews.table:
            self.tables["groups"] = target_group_table(targets, ranked, self.reviews.table["group"], self.has_polarity)

    def _topic_table(self) -> pd.DataFrame:
        table = count_reviews(self.placement.rows, ["topic"], self.has_polarity).set_index("topic")
        # That nobody speaks of a category is an answer, too.
        listed = [topic for topic in self.placement.codebook.topics if topic not in (PRODUCT, OTHER)]
        table = table.reindex(table.index.union(pd.Index(listed, dtype=object)), fill_value=0)
        table = table.reset_index(names="topic")
        table["share_of_reviews"] = table["reviews"] / len(self.reviews)
        terms = self._terms_of_topics()
        table["wordings"] = [" | ".join(terms.get(topic, [])[:TERMS_LISTED]) for topic in table["topic"]]
        table["new"] = table["topic"].isin(self.placement.new_names)
        table = table.assign(**self._risks(self._complaints, table[["topic"]]))
        return table.sort_values(["reviews", "topic"], ascending=[False, True], ignore_index=True)

    def _terms_of_topics(self) -> dict[str, list[str]]:
        """The targets in each topic's statements. If a statement has several topics, a target goes with its own."""
        targets = self.targets[["span", "term", "topic"]].rename(columns={"topic": "own_topic"})
        held = targets.merge(self.placement.rows[["span", "topic"]], on="span")
        is_own = held["topic"].astype(object) == held["own_topic"].astype(object)
        has_own = is_own.groupby([held["span"], held["term"]], observed=True).transform("any")
        return commonest(held[(is_own | ~has_own).astype(bool)], "topic", "term")

    def _problem_table(self) -> pd.DataFrame:
        rows = _in_problems(self.placement.rows)
        table = count_reviews(rows, ["problem", "label"])
        topics = commonest(rows, "problem", "topic")
        table.insert(1, "topic", pd.Series([topics[problem][0] for problem in table["problem"]], dtype=object))
        table["share_of_reviews"] = table["reviews"] / len(self.reviews)
        table["low"], table["high"] = share_interval(table["reviews"].to_numpy(), np.array(len(self.reviews)))
        statements = rows.groupby(["problem", "label"], observed=True)["span"].nunique().to_dict()
        keys = zip(table["problem"], table["label"], strict=True)
        table["statements"] = np.array([statements[key] for key in keys], int)
        for name, counts in self._risks(rows, table[["problem", "label"]]).items():
            table[name] = counts
            table[f"share_{name}"] = counts / table["reviews"]
        table["new"] = table["problem"].isin(self.placement.new_names)
        return table.sort_values(["label", "reviews", "problem"], ascending=[True, False, True], ignore_index=True)

    def _risks(self, rows: pd.DataFrame, keys: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each of the `RISKS`, the reviews of each row of `keys` that have it."""
        signals, columns = self.statements.signals, {}
        for name, labels in RISKS.items() if self.statements.has_signals else ():
            at_risk = rows[rows["review"].isin(signals["review"][signals["label"].isin(labels)])]
            counts = keys.astype(object).merge(count_reviews(at_risk, list(keys)), "left")
            columns[name] = counts["reviews"].fillna(0).to_numpy(int)
        return columns

    def _leading_flags(self, label: str, count: int) -> pd.DataFrame:
        """The flags of one side's largest topics and largest problems, which are all that is tested."""
        reviews, measure = self.reviews.table.index, label if self.has_polarity else "reviews"
        rows = self._rows_of(label)
        topics = self.tables["topics"]
        topics = topics[~topics["topic"].isin([PRODUCT, OTHER]) & (topics[measure] > 0)]
        names = topics.sort_values(measure, ascending=False, kind="stable")["topic"].tolist()[:count]
        columns = [(name, "") for name in names]
        flags = [review_flags(rows, "topic", names, reviews)]
        if self.has_polarity:
            problems = self.tables["problems"].query("label == @label").head(count)
            columns += zip(problems["topic"], problems["problem"], strict=True)
            flags.append(review_flags(rows, "problem", problems["problem"].tolist(), reviews))
        return pd.DataFrame(np.hstack(flags), reviews, pd.MultiIndex.from_tuples(columns, names=["topic", "problem"]))

    def _count_groups(self) -> None:
        reviews = self.reviews.table
        sizes = reviews["group"].value_counts()
        listed = sizes.index[: max(ALWAYS_LISTED_GROUPS, (sizes >= MIN_REVIEWS).sum())]
        tests = group_tests(self.flags, reviews)
        for level in self.levels:
            table = self._shares(level, reviews["group"], list(listed))
            hits = table["NEG" if "NEG" in table else "reviews"]
            others = len(reviews) - table["reviews_in_group"]
            table["share_elsewhere"] = (hits.groupby(table[level]).transform("sum") - hits) / others.where(others > 0)
            table = table.merge(_of_level(tests, level), "left", [level, "group"])
            self.tables[TABLE_NAMES[level]["where"]] = table.assign(stands_out=table["p_corrected"] < FALSE_ALARM_RATE)

    def _count_periods(self) -> None:
        periods = self.reviews.table["period"]
        tested = changes(self.flags, self.reviews.table)
        self.changes_tested = len(tested)
        for level in self.levels:
            names = TABLE_NAMES[level]
            self.tables[names["when"]] = self._shares(level, periods, list(periods.cat.categories))
            self.tables[names["changes"]] = _of_level(tested[tested["p_corrected"] < FALSE_ALARM_RATE], level)

    def _count_costs(self) -> None:
        if not self.has_polarity:
            logger.warning("The targets have no polarity, so the report cannot say what complaints cost")
            return
        reviews = self.reviews.table
        rest = self._complaints[~self._complaints["problem"].isin(self.flags_of("problem").columns)]
        remainders = review_flags(rest, "topic", list(self.flags_of("topic")), reviews.index)
        costs = stars_lost(self.flags, reviews, remainders)
        for level in self.levels:
            self.tables[TABLE_NAMES[level]["cost"]] = _of_level(costs, level)

    def _shares(self, level: str, column: pd.Series, parts: Sequence[str]) -> pd.DataFrame:
        """A row for each name and each group or period that speaks of it, and for the leading names in all `parts`."""
        rows = self.placement.rows if level == "topic" else _in_problems(self._complaints)
        by_polarity = level == "topic" and self.has_polarity
        part = str(column.name)
        keys = [level, part]
        table = count_reviews(rows.assign(**{part: of_review(rows, column)}), keys, by_polarity).set_index(keys)
        names = pd.Index(self.flags_of(level).columns, dtype=object)
        every = pd.MultiIndex.from_product([names, pd.Index(parts, dtype=object)], names=keys)
        table = table.reindex(table.index.union(every), fill_value=0).sort_index().reset_index()
        table = table.astype(dict.fromkeys(keys, object))
        largest_first = np.argsort(-table.groupby(level)["reviews"].transform("sum").to_numpy(), kind="stable")
        table = table.iloc[largest_first].reset_index(drop=True)
        hits = table["NEG" if by_polarity else "reviews"].to_numpy(int)
        sizes = table[part].map(counts_of(column)).to_numpy(int)
        table[f"reviews_in_{part}"], table["share"] = sizes, hits / sizes
        table["low"], table["high"] = share_interval(hits, sizes)
        return table


def _in_problems(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~rows["problem"].isin(NO_PROBLEM)]


def _of_level(table: pd.DataFrame, level: str) -> pd.DataFrame:
    """Of a table with both levels, the topics' rows or the problems', with one column of names."""
    is_topic = table["problem"] == ""
    if level == "topic":
        return table[is_topic].drop(columns="problem").reset_index(drop=True)
    return table[~is_topic].drop(columns="topic").reset_index(drop=True)
