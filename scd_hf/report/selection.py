"""The mentions that one number on the page counts. A page has thousands, so this is NumPy and not pandas."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.report.forms import fold
from scd_hf.report.mentions import Mentions
from scd_hf.report.quotes import Quote, Quotes
from scd_hf.report.reviews import Reviews

LABEL_NAMES = {"NEG": "complaints", "POS": "praise", "NEU": "neutral or mixed"}


class Evidence:
    """All mentions, with each of their columns as codes."""

    def __init__(self, reviews: Reviews, mentions: Mentions) -> None:
        table, opinions = mentions.table, mentions.opinions
        self.quotes = Quotes(reviews, mentions)
        self.review = table["review"].to_numpy()
        self.columns = {name: table[name].array for name in ("topic", "label", "wording")}
        of_review = {name: reviews.table[name] for name in ("group", "period") if name in reviews.table}
        if "rating" in reviews.table:
            of_review["is_rated"] = reviews.table["rating"].notna()
        self.columns |= {name: pd.Categorical(values)[self.review] for name, values in of_review.items()}
        self.opinion_owner = opinions["mention"].to_numpy()
        self.opinion_words = pd.Categorical(opinions["spelling"].map(fold))
        # The very top scores go to sentences that are all alike, so scores are rounded and chance breaks the ties.
        chance = np.random.default_rng(0).random(len(table))
        self._best_first = np.lexsort((chance, -table["score"].round(1), ~table.index.isin(self.opinion_owner)))

    def topic(self, topic: str, title: str) -> "Selection":
        is_chosen = self.columns["topic"] == topic
        rows = self._best_first[is_chosen[self._best_first]]
        return Selection(self, rows, np.flatnonzero(is_chosen[self.opinion_owner]), title)


@dataclass
class Selection:
    evidence: Evidence
    rows: np.ndarray  # Best first.
    topic_opinions: np.ndarray
    title: str

    @cached_property
    def one_a_review(self) -> np.ndarray:
        return self.rows[np.sort(np.unique(self.evidence.review[self.rows], return_index=True)[1])]

    @property
    def reviews(self) -> int:
        return len(self.one_a_review)

    def key(self, is_leading: bool = False) -> int:
        return self.evidence.quotes.behind(self.title, self.one_a_review, is_leading)

    def where(self, name: str, value: Any, called: str) -> "Selection":
        column = self.evidence.columns[name]
        code = column.categories.get_loc(value) if value in column.categories else -2
        return self._part(column.codes[self.rows] == code, called)

    def since(self, period: str, called: str, before: bool = False) -> "Selection":
        periods = self.evidence.columns["period"]
        codes, first = periods.codes[self.rows], periods.categories.get_loc(period)
        return self._part((codes >= 0) & (codes < first) if before else codes >= first, called)

    def polarity(self, label: str | None) -> "Selection":
        return self if label is None else self.where("label", label, LABEL_NAMES.get(label, label))

    def commonest_wordings(self, count: int) -> list[str]:
        wordings = self.evidence.columns["wording"]
        return list(wordings.categories[self._commonest(wordings.codes[self.rows], self.rows)[:count]])

    def wordings(self, count: int) -> list[tuple[str, "Selection"]]:
        return [(name, self.where("wording", name, f"as “{name}”")) for name in self.commonest_wordings(count)]

    def opinion_words(self, count: int) -> list[tuple[str, "Selection"]]:
        """Words that only one review has are no pattern, and are left out."""
        words, owner = self.evidence.opinion_words, self.evidence.opinion_owner
        opinions = self.topic_opinions[np.isin(owner[self.topic_opinions], self.rows)]
        codes, owners = words.codes[opinions], owner[opinions]
        parts = [
            (
                words.categories[code],
                self._part(np.isin(self.rows, owners[codes == code]), f"“{words.categories[code]}”"),
            )
            for code in self._commonest(codes, owners)[:count]
        ]
        return [(name, part) for name, part in parts if part.reviews > 1]

    def telling(self, count: int) -> list[Quote]:
        """One for each of the commonest opinion words, so that the quotes are typical; then any."""
        sources = [*(part for _, part in self.opinion_words(count)), *[self] * count][:count]
        return self.evidence.quotes.telling(part.one_a_review for part in sources)

    def _commonest(self, codes: np.ndarray, mentions: np.ndarray) -> np.ndarray:
        """The distinct `codes`, by the number of reviews that have them."""
        pairs = np.unique(codes.astype(np.int64) << 32 | self.evidence.review[mentions])
        distinct, reviews = np.unique(pairs >> 32, return_counts=True)
        return distinct[np.argsort(-reviews, kind="stable")]

    def _part(self, is_chosen: np.ndarray, called: str) -> "Selection":
        return Selection(self.evidence, self.rows[is_chosen], self.topic_opinions, f"{self.title} · {called}")
