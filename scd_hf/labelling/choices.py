"""The topics and problems that a card offers for a point."""

from typing import NamedTuple

import numpy as np

from scd_hf.labelling.report_tables import ReportTables
from scd_hf.problems import OTHER, PRODUCT, choose_encoder
from scd_hf.problems.codebook import RESERVED
from scd_hf.problems.encoder import unit
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.corrections_file import LEVELS, LISTED, NEW, Row

# The statements of each choice by whose spelling it is ranked.
EXAMPLES = 20


class Choice(NamedTuple):
    label: str
    topic: str
    problem: str


class Choices:
    def __init__(self, report: ReportTables) -> None:
        self._no_problem = OTHER if report.asks_for_problems else ""
        points = report.points
        # A bare verdict may name a topic, as in "I love the app". That topic is still offered only once.
        is_bare = (points["problem"] == "") & (points["topic"] != PRODUCT)
        points = points.assign(problem=points["problem"].mask(is_bare, self._no_problem))
        groups = points.groupby(list(Choice._fields))["text"]
        examples = {Choice(*names): texts[:EXAMPLES].tolist() for names, texts in groups}
        for label in STATEMENT_LABELS:
            choices = [Choice(label, topic, self._no_problem) for topic in report.codebook.topics if topic != PRODUCT]
            choices += [
                Choice(label, row.topic, row.name)
                for row in report.codebook.categories
                if report.asks_for_problems and row.is_problem and row.label in ("", label)
            ]
            for choice in (*choices, Choice(label, PRODUCT, "")):
                examples.setdefault(choice, [])
        self._listed = list(examples)
        self._names = {level: {*RESERVED, *(getattr(choice, level) for choice in examples)} for level in LEVELS}
        self._encoder = choose_encoder("none")
        sums = [self._encoder([f"{one.topic} {one.problem}", *texts]).sum(0) for one, texts in examples.items()]
        self._vectors = unit(np.array(sums))
        self._is_unused = np.array([not texts for texts in examples.values()])

    def is_listed(self, level: str, name: str) -> bool:
        return name in self._names[level]

    def for_sentence(self, text: str, answers: list[Row]) -> list[dict[str, str]]:
        """First the names that the person has added, the latest first.

        Then the report's, the most alike first, and last those in which it has counted nothing.
        """
        own: list[Choice] = []
        for row in reversed(answers):
            if row["label"] and row["topic"] and any(self._is_own(row, level) for level in LEVELS):
                problem = (row["problem"] or OTHER) if self._no_problem else ""
                own.append(Choice(row["label"], row["topic"], problem))
        new_topics = dict.fromkeys(choice.topic for choice in own if not self.is_listed("topic", choice.topic))
        bare_topics = [Choice(label, topic, self._no_problem) for topic in new_topics for label in STATEMENT_LABELS]
        similarities = self._vectors @ self._encoder([text])[0]
        order = np.lexsort((-similarities, self._is_unused))
        choices = dict.fromkeys([*own, *(self._listed[number] for number in order), *bare_topics])
        return [choice._asdict() for choice in choices]

    def _is_own(self, row: Row, level: str) -> bool:
        """Or else it is the report's, or was an earlier report's."""
        name, listed = row[level], row[LISTED[level]]
        return listed == NEW or (name not in ("", listed) and not self.is_listed(level, name))
