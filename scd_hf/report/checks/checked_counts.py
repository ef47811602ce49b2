"""What the answers say of a report: its true counts, and its precision and recall."""

import logging
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scd_hf.report.checks.estimator import ESTIMATES
from scd_hf.report.checks.names import NamedAnswers
from scd_hf.report.checks.sample import random_sample
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.checks.survey import Accuracy, Forecast, Survey, estimate_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckedCounts:
    """The result of checking a report.

    Attributes:
        answered: The number of sentences here that have an answer.
        sample_size: How many of those were drawn at random.
        moved: The number of unanswered statements that the corrections were carried over to.
        fault: Why the answers correct no count, and otherwise empty.
        table: The estimates, by their level ("topic", "problem" or "all"), label and name.
        finds: How well the report, without the answers, told the sentences that complain.
        places: The same, where the topic must be right as well.
        forecast: How much more answers would narrow the intervals.
    """

    answered: int
    sample_size: int
    moved: int
    fault: str = ""
    table: pd.DataFrame = field(default_factory=estimate_table)
    finds: Accuracy | None = None
    places: Accuracy | None = None
    forecast: Forecast | None = None

    @property
    def has_estimates(self) -> bool:
        return not self.table.empty

    def estimate(self, level: str, label: str, name: str) -> dict[str, int] | None:
        """One row of the table, or `None` if no answer of the sample is about that name."""
        key = level, label, name
        return self.table.loc[key].to_dict() if key in self.table.index else None

    def add_to(self, tables: dict[str, pd.DataFrame]) -> None:
        """Give the tables `topics` (its complaints) and `problems` their estimates, and add `checked` with all."""
        if not self.has_estimates:
            return
        tables["checked"] = self.table.reset_index()
        problems = tables["problems"]
        keys_of_table = {
            "problems": [("problem", *pair) for pair in zip(problems["label"], problems["problem"], strict=True)],
            "topics": [("topic", "NEG", topic) for topic in tables["topics"]["topic"]],
        }
        columns = [*ESTIMATES, "answers"]
        for name, keys in keys_of_table.items():
            if any(key in self.table.index for key in keys):
                tables[name][columns] = self.table[columns].reindex(keys).to_numpy(float)


def check_counts(
    answers: NamedAnswers, sentences: Sentences, before: pd.DataFrame, after: pd.DataFrame, moved: int
) -> CheckedCounts:
    """`before` and `after` are the complaints and praise without and with the answers, each with its `sentence`."""
    answered = np.unique(answers.table["sentence"][answers.table["sentence"] >= 0])
    logger.info("Sentences with an answer: %s. Other statements that the answers moved: %s.", len(answered), moved)
    sample = random_sample(answers.table, sentences, before["sentence"].unique())
    if fault := _fault_of_names(answers.foreign_names) or sample.fault:
        expects_estimates = answers.foreign_names or (answers.table["probability"] != "").any()
        logger.log(logging.WARNING if expects_estimates else logging.INFO, "The answers estimate no count: %s", fault)
        return CheckedCounts(len(answered), sample.size, moved, fault)

    survey = Survey(sample, sentences, answered, before, after)
    return CheckedCounts(
        answered=len(answered),
        sample_size=sample.size,
        moved=moved,
        table=survey.estimates,
        finds=survey.accuracy("label"),
        places=survey.accuracy("topic") if sample.levels else None,
        forecast=survey.forecast(),
    )


def _fault_of_names(foreign_names: list[str]) -> str:
    if not foreign_names:
        return ""
    names = ", ".join(f"“{name}”" for name in foreign_names)
    return (
        f"they were given on another list of names, with {names}; give that report's categories file as "
        "--categories, or check this report into a new file"
    )
