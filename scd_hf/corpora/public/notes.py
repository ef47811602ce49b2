"""Labels for the public corpora's annotations, with an account of those that could not be taken as they stand."""

import logging
from collections import Counter
from collections.abc import Iterable

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.rows.labels import POLARITY_WORDS
from scd_hf.records import DEFAULT_LABEL

logger = logging.getLogger(__name__)


class ReadingNotes:
    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.left_out: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.polarity_chosen: Counter[str] = Counter()

    def label(self, polarities: Iterable[str]) -> str:
        """The label of a target, from the polarities of all the opinions on it."""
        if not self.file.polarity:
            return DEFAULT_LABEL
        stated = {POLARITY_WORDS.get(word.strip().lower(), "") for word in polarities} - {""}
        if len(stated) == 1 and "conflict" not in stated:
            return stated.pop()
        self.polarity_chosen["NEU for conflicting opinions" if stated else "NEU for want of a polarity"] += 1
        return "NEU"

    def report(self) -> None:
        accounts = {
            "annotations left out": self.left_out,
            "lines skipped": self.skipped,
            "polarities chosen": self.polarity_chosen,
        }
        parts = [
            f"{title}: {counts.total()} ({', '.join(f'{count} {why}' for why, count in (+counts).most_common())})"
            for title, counts in accounts.items()
            if counts.total()
        ]
        if parts:
            logger.warning("%s: %s", self.file.name, "; ".join(parts))
