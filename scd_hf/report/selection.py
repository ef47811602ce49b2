"""The spans that one number on the page counts. A page has thousands, so this is NumPy and not pandas."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.report.counting import of_review
from scd_hf.report.quotes import Quote, Quotes

LABEL_NAMES = {"NEG": "complaints", "POS": "praise", "NEU": "neutral"}


class Index:
    """Rows of spans, with each of their columns as codes."""

    def __init__(self, rows: pd.DataFrame, reviews: pd.DataFrame, quotes: Quotes) -> None:
        # In an order drawn at random, so that the sentences behind a number show how often it is wrong.
        rows = rows.iloc[np.random.default_rng(0).permutation(len(rows))]
        self.quotes, self.span, self.review = quotes, rows["span"].to_numpy(), rows["review"].to_numpy()
        self.columns: dict[str, Any] = {
            name: rows[name].array for name in ("topic", "problem", "label") if name in rows
        }
        self.columns |= {name: of_review(rows, reviews[name]) for name in ("group", "period") if name in reviews}
        if "rating" in reviews:
            self.columns["is_rated"] = of_review(rows, reviews["rating"].notna().astype("category"))

    def everything(self, title: str = "") -> "Selection":
        return Selection(self, np.arange(len(self.span), dtype=np.int32), title)


@dataclass
class Selection:
    index: Index
    rows: np.ndarray
    title: str
    _sorted: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def one_a_review(self) -> np.ndarray:
        return self.rows[np.sort(np.unique(self.index.review[self.rows], return_index=True)[1])]

    @property
    def reviews(self) -> int:
        return len(self.one_a_review)

    @cached_property
    def statements(self) -> int:
        return len(np.unique(self.index.span[self.rows]))

    def key(self, is_leading: bool = False) -> int:
        return self.index.quotes.behind(self.title, self.index.span[self.one_a_review], is_leading)

    def where(self, name: str, value: Any, called: str) -> "Selection":
        """The part whose column `name` has the `value`. There may be thousands, so the rows are sorted only once."""
        column = self.index.columns[name]
        if value not in column.categories:
            return self.part(np.zeros(len(self.rows), bool), called)
        if name not in self._sorted:
            codes = column.codes[self.rows]
            order = np.argsort(codes, kind="stable").astype(np.int32)
            self._sorted[name] = order, np.searchsorted(codes[order], np.arange(len(column.categories) + 1))
        order, starts = self._sorted[name]
        code = column.categories.get_loc(value)
        return self.part(order[starts[code] : starts[code + 1]], called)

    def between(self, first: str, last: str, called: str) -> "Selection":
        periods = self.index.columns["period"]
        is_chosen = np.r_[(periods.categories >= first) & (periods.categories <= last), False]
        return self.part(is_chosen[periods.codes[self.rows]], called)

    def polarity(self, label: str | None) -> "Selection":
        return self if label is None else self.where("label", label, LABEL_NAMES.get(label, label))

    def in_reviews(self, reviews: np.ndarray, called: str) -> "Selection":
        return self.part(np.isin(self.index.review[self.rows], reviews), called)

    def part(self, chosen: np.ndarray, called: str) -> "Selection":
        """`chosen` is a mask of the rows, or their places."""
        return Selection(self.index, self.rows[chosen], " · ".join(filter(None, (self.title, called))))

    def telling(self, count: int, name: str = "") -> list[Quote]:
        return self.index.quotes.telling(self.index.span[self.one_a_review], count, name)
