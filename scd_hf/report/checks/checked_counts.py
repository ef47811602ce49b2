"""What the random sample among the answers says: the true counts, and the report's precision and recall."""

import logging
from typing import NamedTuple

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
from scd_hf.report.checks.names import UNNAMED, NamedAnswers
from scd_hf.report.checks.sample import random_sample
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.placing import Placement
from scd_hf.report.statistics import share_interval

logger = logging.getLogger(__name__)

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


class CheckedCounts:
    """The estimates of the true counts. A *level* is "topic" or "problem".

    Attributes:
        answered: The number of sentences here that have an answer, of which `sample_size` were drawn at random.
        moved: The number of unanswered statements that the corrections were carried over to.
        fault: Why the answers correct no count, and otherwise empty.
        table: A row of COLUMNS for each KEY that an answer of the sample is about.
        finds: How well the report, without the answers, told the sentences that complain.
        places: The same, where the topic must be right as well.
        forecast: How much more answers would narrow the intervals.
    """

    def __init__(
        self,
        answers: NamedAnswers,
        sentences: Sentences,
        spans: pd.DataFrame,
        before: Placement,
        after: Placement,
        moved: int,
    ) -> None:
        self._before, self._after = (_by_sentence(one.rows, spans, sentences) for one in (before, after))
        answered = np.unique(answers.table["sentence"][answers.table["sentence"] >= 0])
        counted = self._before["sentence"].unique()
        sample = random_sample(answers.table, sentences, counted)
        self.answered, self.sample_size, self.moved = len(answered), sample.size, moved
        self.fault = _other_list(answers.foreign_names) or sample.fault
        logger.info("Obeyed the answers on %s sentences, and moved %s other statements", self.answered, moved)
        if self.fault:
            is_unexpected = answers.foreign_names or (answers.table["probability"] != "").any()
            logger.log(logging.WARNING if is_unexpected else logging.INFO, "They correct no count: %s", self.fault)

        self.table = pd.DataFrame(columns=[*KEY, *COLUMNS]).set_index(KEY)
        self.finds: Accuracy | None = None
        self.places: Accuracy | None = None
        self.forecast: Forecast | None = None
        if self.fault:
            return
        is_open = sentences.has_words.copy()
        is_open[counted], is_open[answered] = True, False
        reviews = np.unique(sentences.review, return_inverse=True)[1]
        self._population = Population(reviews, is_open, sample.weights(len(sentences)))
        self.finds = self._accuracy("label")
        self.places = self._accuracy("topic") if sample.levels else None
        tables = {
            (level, label): self._estimates(level, label) for level in sample.levels for label in STATEMENT_LABELS
        }
        if tables := {key: table for key, table in tables.items() if len(table)}:
            self.table = _nested(pd.concat(tables, names=KEY), self._after)

    @property
    def has_estimates(self) -> bool:
        return not self.table.empty

    def estimate(self, level: str, label: str, name: str) -> dict[str, int] | None:
        """The COLUMNS of one topic or problem, or `None` if no answer of the sample is about it."""
        key = level, label, name
        return self.table.loc[key].to_dict() if key in self.table.index else None

    def add_to(self, tables: dict[str, pd.DataFrame]) -> None:
        """Give the tables `topics` (its complaints) and `problems` their estimates, and add `checked` with all."""
        if not self.has_estimates:
            return
        tables["checked"] = self.table.reset_index()
        problems = tables["problems"]
        keys = {
            "problems": [("problem", *pair) for pair in zip(problems["label"], problems["problem"], strict=True)],
            "topics": [("topic", "NEG", topic) for topic in tables["topics"]["topic"]],
        }
        for name, rows in keys.items():
            if any(row in self.table.index for row in rows):
                columns = [*ESTIMATES, "answers"]
                tables[name][columns] = self.table[columns].reindex(rows).to_numpy(float)

    def _estimates(self, level: str, label: str) -> pd.DataFrame:
        before, after = (rows[rows["label"] == label] for rows in (self._before, self._after))
        named = after[~after[level].isin(UNNAMED)]
        names = named.groupby(level)["review"].nunique().nlargest(MAX_FINDINGS).index
        if names.empty:
            return pd.DataFrame()
        has_polarity = self._flags(before[before["problem"] != ""])
        findings, answers = [], []
        for name in names:
            own_before, own_after = (self._flags(rows[rows[level] == name]) for rows in (before, after))
            findings.append(observe(self._population, own_before, own_after, has_polarity))
            answers.append(np.count_nonzero(self._population.weights[own_before | own_after]))
        table = estimate_counts(findings).set_axis(names).assign(answers=answers)
        table = table[table["answers"] > 0].sort_values("estimate", ascending=False, kind="stable")
        if (level, label) == ("topic", "NEG") and len(table):
            self.forecast = self._forecast(findings, names, table[:LEADING])
        return table

    def _forecast(self, findings: list[Finding], names: pd.Index, leading: pd.DataFrame) -> Forecast:
        more = min(MORE_ANSWERS, int(self._population.is_open.sum()))
        later = estimate_counts(findings, 1 + more / self.sample_size).set_axis(names).loc[leading.index]
        return Forecast(_mean_margin(leading), more, _mean_margin(later))

    def _accuracy(self, column: str) -> Accuracy | None:
        """Of the sampled sentences that complain, each with its value in that column."""
        weights = self._population.weights
        sides = []
        for rows in (self._before, self._after):
            rows = rows[(rows["label"] == "NEG") & (weights[rows["sentence"]] > 0) & ~rows[column].isin(UNNAMED)]
            sides.append(sorted(set(zip(rows["sentence"], rows[column], strict=True))))
        if not all(sides):
            return None
        shares = []
        for own, other in (sides, sides[::-1]):
            is_shared = pd.Index(own).isin(other)
            hits, trials = effective_counts(weights[[sentence for sentence, _ in own]], is_shared)
            shares.append(Share(*map(float, (hits / trials, *share_interval(hits, trials)))))
        return Accuracy(*shares)

    def _flags(self, rows: pd.DataFrame) -> np.ndarray:
        flags = np.zeros(len(self._population.reviews), bool)
        flags[rows["sentence"]] = True
        return flags


def _by_sentence(rows: pd.DataFrame, spans: pd.DataFrame, sentences: Sentences) -> pd.DataFrame:
    rows = rows[rows["label"].isin(STATEMENT_LABELS)]
    return rows.assign(sentence=sentences.at(rows["review"], spans["start"].to_numpy()[rows["span"]]))


def _other_list(foreign_names: list[str]) -> str:
    if not foreign_names:
        return ""
    names = ", ".join(f"“{name}”" for name in foreign_names)
    return (
        f"they were given on another list of names, with {names}; give that report's categories file as "
        "--categories, or check this report into a new file"
    )


def _nested(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """No problem shows more reviews than its topic, whether their numbers are estimates or counts."""
    estimates = dict(zip(table.index, table[ESTIMATES].to_numpy(copy=True), strict=True))
    of_topics = rows.groupby(["label", "topic"], observed=True)["review"].nunique()
    named = rows[~rows["problem"].isin(UNNAMED)]
    of_problems = named.groupby(["label", "topic", "problem"], observed=True)["review"].nunique()
    for (label, topic, problem), count in of_problems.items():
        if ("problem", label, problem) not in estimates and (whole := ("topic", label, topic)) in estimates:
            estimates[whole] = np.maximum(estimates[whole], [count, 0, count])  # Its interval may still begin lower.
    for label, topic, problem in of_problems.index:
        if (part := ("problem", label, problem)) in estimates:
            most = estimates.get(("topic", label, topic), of_topics[label, topic])
            estimates[part] = np.minimum(estimates[part], most)
    return table.assign(**dict(zip(ESTIMATES, np.array(list(estimates.values())).T, strict=True)))


def _mean_margin(estimates: pd.DataFrame) -> float:
    return float((estimates["estimate_high"] - estimates["estimate_low"]).mean() / 2)
