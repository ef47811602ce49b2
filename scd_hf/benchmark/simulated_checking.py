"""A report, and a stand-in for the analyst who answers its cards."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.problems import Codebook, SentenceEncoder
from scd_hf.problems.reader import EncoderReader
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.checked_counts import CheckedCounts
from scd_hf.report.checks.correcting import apply_corrections
from scd_hf.report.checks.corrections_file import COLUMNS, Row
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.placing import Placement, place_statements
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import collect_statements
from scd_hf.report.targets.topics import find_topics

ANSWER = ["review", "start", "end", "label", "topic", "problem"]


class Simulation:
    """The report on `tagged` records. A table of `truth` has the columns ANSWER, and the answers on all sentences."""

    def __init__(self, tagged: Iterable[Any], encoder: SentenceEncoder, categories: Codebook | None = None) -> None:
        self.reviews, self.encoder = Reviews(tagged), encoder
        self.texts = dict(self.reviews.texts())
        self.sentences = Sentences(self.texts.items())
        self.statements = collect_statements(self.reviews, self.reviews.table.index)
        self.targets, _ = find_topics(self.statements.targets, encoder, {})
        reader = EncoderReader(encoder)
        self.statements, self.placement = place_statements(self.statements, self.targets, reader, categories)
        rows = self.placement.rows[self.placement.rows["label"].isin(STATEMENT_LABELS)]
        rows = rows.join(self.statements.spans[["start", "end"]], on="span").reset_index(drop=True)
        self.counted = self._with_sentences(rows[ANSWER].astype(dict.fromkeys(ANSWER[3:], object)))

    def draw_cards(self, truth: pd.DataFrame, cards: int, seed: int) -> list[Row]:
        """The rows that `scd-hf label` would write for its first cards."""
        order, chances = card_order(self.sentences.has_words, self.counted, seed)
        return self.answer(truth, order[:cards], chances)

    def answer(self, truth: pd.DataFrame, sentences: Iterable[int], chances: np.ndarray | None = None) -> list[Row]:
        truth = self._with_sentences(truth)
        answers, rows = truth[ANSWER].to_numpy(), []
        positions = truth.groupby("sentence").indices
        for sentence in sentences:
            nothing = [(*self.sentences.place(sentence), "", "", "")]
            drawn = {"input": self.sentences.input_id, "probability": "" if chances is None else str(chances[sentence])}
            for cells in answers[positions[sentence]] if sentence in positions else nothing:
                review, start, end = cells[:3]
                row = dict(zip(ANSWER, map(str, cells), strict=True)) | {"text": self.texts[review][start:end]}
                rows.append(dict.fromkeys(COLUMNS, "") | row | drawn)
        return rows

    def correct(self, rows: list[Row]) -> tuple[Placement, CheckedCounts]:
        _, placement, checks = apply_corrections(
            rows, self.reviews, self.statements, self.targets, self.placement, self.encoder
        )
        return placement, checks

    def _with_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[rows["review"].isin(self.texts)]
        return rows.assign(sentence=self.sentences.at(rows["review"], rows["start"]))
