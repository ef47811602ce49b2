"""Whoever reads the statements: the small sentence encoder, or a large language model."""

from collections.abc import Iterable
from typing import Protocol

import pandas as pd

from scd_hf.problems.codebook import Codebook
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.finding import find_codebook


class Reader(Protocol):
    """Its methods are called in the order in which they stand here.

    `statements` has the columns `review`, `start`, `end`, `text`, `label`, `score` and `targets`, and `cut_before` and
    `cut_after` as in `Mentions`.
    """

    @property
    def note(self) -> str:
        """For the page: who read how much. It is empty for the default."""

    def write_codebook(
        self, statements: pd.DataFrame, given: Codebook | None, names: Iterable[str], max_problems: int
    ) -> Codebook:
        """As `find_codebook` does."""

    def place(self, codebook: Codebook, statements: pd.DataFrame) -> pd.DataFrame:
        """As `apply_codebook` does. It may change a `label`, and gives no row to what is no statement."""

    def confirm(self, signals: pd.DataFrame) -> pd.Series:
        """Whether each of the signals stands. They have the columns `review`, `start`, `end`, `text` and `label`."""


class EncoderReader:
    """The default. It compares vectors, and sends nothing anywhere."""

    note = ""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._encoder = encoder

    def write_codebook(
        self, statements: pd.DataFrame, given: Codebook | None, names: Iterable[str], max_problems: int
    ) -> Codebook:
        return find_codebook(statements, self._encoder, given, names, max_problems)

    def place(self, codebook: Codebook, statements: pd.DataFrame) -> pd.DataFrame:
        return apply_codebook(codebook, statements, self._encoder)

    def confirm(self, signals: pd.DataFrame) -> pd.Series:
        return pd.Series(True, signals.index)
