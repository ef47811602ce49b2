"""The checked counts as the report's tables and page give them."""

import logging

import pandas as pd

from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.checked_counts import CheckedCounts
from scd_hf.report.checks.estimator import ESTIMATES
from scd_hf.report.tables import Counts

logger = logging.getLogger(__name__)

LEADING = 10
MORE_ANSWERS = 150


class Summary:
    """It adds the estimates to the tables of `counts`: `problems`, `topics` (of complaints) and `checked` (all)."""

    def __init__(self, checked: CheckedCounts, counts: Counts) -> None:
        self.fault, self.sample_size = checked.fault, checked.sample_size
        self.rows, self.sentences_here = len(checked.answers.table), len(checked.answered)
        logger.info("Learnt from %s answers, on %s sentences of this input", f"{self.rows:,}", self.sentences_here)
        if self.fault:
            logger.log(logging.WARNING if checked.has_sample else logging.INFO, "They correct no count: %s", self.fault)
        found = self._found = {
            (level, label): checked.estimates(level, label) for level in checked.levels for label in STATEMENT_LABELS
        }
        self.has_estimates = any(len(table) for table in found.values())
        self.leading = found.get(("topic", "NEG"), pd.DataFrame())
        if self.fault:
            return
        self.finds = checked.accuracy("label", "NEG")
        self.places = checked.accuracy("topic", "NEG") if len(self.leading) else None
        self.more_answers = min(MORE_ANSWERS, len(checked.answers.sentences) - self.sentences_here)
        if len(self.leading):
            later = checked.estimates("topic", "NEG", self.more_answers)
            names = self.leading.index[:LEADING]
            self.margin, self.later_margin = (mean_margin(table.loc[names]) for table in (self.leading, later))
        if found:
            _add_estimates(counts.tables, pd.concat(found, names=["level", "label", "name"]))

    def estimate(self, level: str, label: str, name: str) -> dict[str, int] | None:
        table = self._found.get((level, label))
        return table.loc[name].to_dict() if table is not None and name in table.index else None

    def ranked(self, names: list[str]) -> list[str]:
        """By their estimates. One that has none keeps its place."""
        estimated = iter([name for name in self.leading.index if name in names])
        return [next(estimated) if name in self.leading.index else name for name in names]


def mean_margin(estimates: pd.DataFrame) -> float:
    return (estimates["estimate_high"] - estimates["estimate_low"]).mean() / 2


def _add_estimates(tables: dict[str, pd.DataFrame], estimates: pd.DataFrame) -> None:
    tables["checked"] = estimates.reset_index()
    problems, topics = tables["problems"], tables["topics"]
    keys = {
        "problems": [("problem", *pair) for pair in zip(problems["label"], problems["problem"], strict=True)],
        "topics": [("topic", "NEG", topic) for topic in topics["topic"]],
    }
    for name, rows in keys.items():
        if any(row in estimates.index for row in rows):
            tables[name][ESTIMATES] = estimates[ESTIMATES].reindex(rows).to_numpy(float)
