"""Set a random sample of answers against the report, name by name."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.estimator import (
    ESTIMATES,
    LEADING,
    RANKS,
    Finding,
    Population,
    effective_counts,
    estimate_counts,
    observe,
)
from scd_hf.report.checks.names import UNNAMED
from scd_hf.report.checks.sample import Sample
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.statistics import share_interval

# On each level and side, so many of the largest names are estimated.
MAX_FINDINGS = 60
MORE_ANSWERS = 150
KEY = ["level", "label", "name"]
COLUMNS = [*ESTIMATES, *RANKS, "answers"]


class Share(NamedTuple):
    value: float
    low: float
    high: float


class Accuracy(NamedTuple):
    precision: Share
    recall: Share


class Forecast(NamedTuple):
    """Half the mean width of the leading topics' intervals, in reviews: now, and after more answers."""

    margin: float
    more_answers: int
    later_margin: float


def estimate_table(rows: Iterable[dict[str, Any]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=[*KEY, *COLUMNS]).set_index(KEY)


class Survey:
    """`before` and `after` are the complaints and praise without and with the answers, each with its `sentence`."""

    def __init__(
        self, sample: Sample, sentences: Sentences, answered: np.ndarray, before: pd.DataFrame, after: pd.DataFrame
    ) -> None:
        self._sample, self._before, self._after = sample, before, after
        is_open = sentences.has_words.copy()
        is_open[before["sentence"]] = True
        is_open[answered] = False
        _, reviews = np.unique(sentences.review, return_inverse=True)
        self._population = Population(reviews, is_open, sample.weights(len(sentences)))
        self._findings = {
            (level, label): self._observe_names(level, label) for level in sample.levels for label in STATEMENT_LABELS
        }

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each name that an answer of the sample is about, the largest of each level and side first."""
        rows = []
        for (level, label), findings in self._findings.items():
            if findings:
                table = _estimate(findings).sort_values("estimate", ascending=False, kind="stable")
                table = table[table["answers"] > 0].reset_index(names="name")
                rows += table.assign(level=level, label=label).to_dict("records")
        return self._with_any_complaint(_nested(estimate_table(rows), self._after))

    def forecast(self) -> Forecast | None:
        findings = self._findings.get(("topic", "NEG"), {})
        leading = [key for key in self.estimates.index if key[:2] == ("topic", "NEG")][:LEADING]
        if not leading:
            return None
        more = min(MORE_ANSWERS, int(self._population.is_open.sum()))
        later = _estimate(findings, growth=1 + more / self._sample.size).loc[[name for *_, name in leading]]
        return Forecast(_mean_margin(self.estimates.loc[leading]), more, _mean_margin(later))

    def accuracy(self, column: str) -> Accuracy | None:
        """Of the sampled sentences that complain, each with its value in that column."""
        counted, true = self._sampled_complaints(self._before, column), self._sampled_complaints(self._after, column)
        if not counted or not true:
            return None
        return Accuracy(precision=self._share_among(counted, true), recall=self._share_among(true, counted))

    def _observe_names(self, level: str, label: str) -> dict[str, Finding]:
        before, after = (rows[rows["label"] == label] for rows in (self._before, self._after))
        named = after[~after[level].isin(UNNAMED)]
        names = named.groupby(level, observed=True)["review"].nunique().nlargest(MAX_FINDINGS).index
        has_polarity = self._flags(before[before["problem"] != ""])
        findings = {}
        for name in names:
            was_counted, is_counted = (self._flags(rows[rows[level] == name]) for rows in (before, after))
            findings[name] = observe(self._population, was_counted, is_counted, has_polarity)
        return findings

    def _with_any_complaint(self, table: pd.DataFrame) -> pd.DataFrame:
        """The reviews that complain at all stay as counted, unless one topic alone is estimated to have more.

        They get no estimate of their own: errors gather in the same reviews, and its interval did not hold.
        """
        counted = self._after["review"][self._after["label"] == "NEG"].nunique()
        is_topic = table.index.droplevel("name").isin([("topic", "NEG")])
        larger = table[is_topic & (table["estimate"] > counted)]
        if larger.empty:
            return table
        reviews = self._population.reviews.max() + 1
        largest = larger.loc[[larger["estimate"].idxmax()]].reset_index()
        whole = largest.assign(level="all", name="", estimate_high=reviews, best_rank=1, worst_rank=1)
        return pd.concat([table, whole.set_index(KEY)])

    def _sampled_complaints(self, rows: pd.DataFrame, column: str) -> set[tuple[int, str]]:
        is_sampled = self._population.weights[rows["sentence"]] > 0
        rows = rows[is_sampled & (rows["label"] == "NEG") & ~rows[column].isin(UNNAMED)]
        return set(zip(rows["sentence"], rows[column], strict=True))

    def _share_among(self, complaints: set[tuple[int, str]], others: set[tuple[int, str]]) -> Share:
        ordered = sorted(complaints)
        weights = self._population.weights[[sentence for sentence, _ in ordered]]
        hits, trials = effective_counts(weights, np.array([complaint in others for complaint in ordered]))
        low, high = share_interval(hits, trials)
        return Share(float(hits / trials), float(low), float(high))

    def _flags(self, rows: pd.DataFrame) -> np.ndarray:
        flags = np.zeros(len(self._population.reviews), bool)
        flags[rows["sentence"]] = True
        return flags


def _estimate(findings: dict[str, Finding], growth: float = 1) -> pd.DataFrame:
    table = estimate_counts(list(findings.values()), growth).set_axis(list(findings))
    return table.assign(answers=[finding.answers for finding in findings.values()])


def _nested(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """No problem shows more reviews than its topic, whether their numbers are estimates or counts."""
    table = table.copy()
    estimates = dict(zip(table.index, table[ESTIMATES].to_numpy(int), strict=True))
    of_topics = rows.groupby(["label", "topic"], observed=True)["review"].nunique()
    named = rows[~rows["problem"].isin(UNNAMED)]
    of_problems = named.groupby(["label", "topic", "problem"], observed=True)["review"].nunique()
    # A topic's estimate is at least the count of each problem that has none. Its interval may still begin lower.
    for (label, topic, problem), count in of_problems.items():
        whole, part = ("topic", label, topic), ("problem", label, problem)
        if whole in estimates and part not in estimates:
            estimates[whole] = np.maximum(estimates[whole], [count, 0, count])
    # And a problem's estimate is at most the number that its topic shows.
    for label, topic, problem in of_problems.index:
        whole, part = ("topic", label, topic), ("problem", label, problem)
        if part in estimates:
            estimates[part] = np.minimum(estimates[part], estimates.get(whole, of_topics[label, topic]))
    table[ESTIMATES] = np.array(list(estimates.values()), int).reshape(-1, len(ESTIMATES))
    return table


def _mean_margin(estimates: pd.DataFrame) -> float:
    return float((estimates["estimate_high"] - estimates["estimate_low"]).mean() / 2)
