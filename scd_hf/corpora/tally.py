"""Labels for the public corpora's annotations, with an account of those that could not be taken as they stand."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

from scd_hf.corpora.records import DEFAULT_LABEL, Span
from scd_hf.corpora.source import Source

logger = logging.getLogger(__name__)

POLARITY_LABELS = {"positive": "POS", "negative": "NEG", "neutral": "NEU"}


class Tally:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.left_out: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.polarity_chosen: Counter[str] = Counter()

    def label(self, polarities: Iterable[str]) -> str:
        """The label of a target, from the polarities of all the opinions on it."""
        if not self.source.polarity:
            return DEFAULT_LABEL
        stated = set(polarities) & {*POLARITY_LABELS, "conflict"}
        if len(stated) == 1 and "conflict" not in stated:
            return POLARITY_LABELS[stated.pop()]
        self.polarity_chosen["NEU for conflicting opinions" if stated else "NEU for want of a polarity"] += 1
        return "NEU"

    def spans(self, opinions: Iterable[tuple[int, int, str]]) -> Iterator[Span]:
        """One labelled span for all the (start, end, polarity) opinions that share it."""
        polarities: dict[tuple[int, int], list[str]] = {}
        for start, end, polarity in opinions:
            self.left_out["repeating a span"] += (start, end) in polarities
            polarities.setdefault((start, end), []).append(polarity)
        return (Span(start, end, self.label(stated)) for (start, end), stated in polarities.items())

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
            logger.warning("%s: %s", self.source.name, "; ".join(parts))
