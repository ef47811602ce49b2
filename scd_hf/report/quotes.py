"""The sentences behind the page's numbers: as many as fit the page, without markup, and with contacts masked."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scd_hf.problems import SentenceEncoder
from scd_hf.problems.codebook import fold
from scd_hf.report.statements import shorter_masks, without_markup
from scd_hf.text.contacts import mask_contacts

MAX_PER_NUMBER = 25
# When room is short, a leading number gets this many sentences for each that a detail gets.
LEADING_WEIGHT = 5
MAX_BYTES = 3_000_000
BYTES_OF_KEYS = 30
BYTES_OF_REFERENCE = 8
MAX_MARKED = 400
CANDIDATES = 40
READABLE_LENGTHS = range(45, 150)
MAX_WORD_OVERLAP = 0.5


class Quote(NamedTuple):
    before: str
    text: str
    after: str
    label: str
    source: str

    @property
    def sentence(self) -> str:
        return self.before + self.text + self.after


@dataclass
class Number:
    """A number on the page, and the first of the `spans` behind it."""

    key: int
    title: str
    reviews: int
    spans: list[int]
    weight: int = 1  # how many sentences it gets in each round of `Quotes.for_page`


class Quotes:
    """`quotes[span]` is that span in its sentence, as the page may show it."""

    def __init__(self, spans: pd.DataFrame, reviews: pd.DataFrame, encoder: SentenceEncoder) -> None:
        self._encoder = encoder
        self._strings = [spans[name].array.__arrow_array__() for name in ("before", "text", "after")]
        self._labels, self._reviews = spans["label"].array, spans["review"].to_numpy()
        self._table = reviews
        self._columns = {name: reviews[name].to_numpy() for name in ("group", "date", "rating") if name in reviews}
        self._numbers: dict[tuple[str, int], Number] = {}

    def __getitem__(self, span: int) -> Quote:
        before, text, after = (without_markup(strings[span].as_py()) for strings in self._strings)
        masked, start, end = mask_contacts(before + text + after), len(before), len(before + text)
        before, text, after = (
            shorter_masks(re.sub(r"\s+", " ", part)) for part in (masked[:start], masked[start:end], masked[end:])
        )
        if len(text) > MAX_MARKED:
            text, after = text[:MAX_MARKED], "…"
        return Quote(before, text, after, self._labels[span], self._source(self._reviews[span]))

    def telling(self, spans: np.ndarray, count: int, name: str = "") -> list[Quote]:
        """Of the first `spans`, typical ones that are easy to read, and unlike each other and the `name`."""
        quotes = [self[span] for span in spans[:CANDIDATES]]
        if not quotes:
            return []
        vectors = self._encoder([quote.text.strip() for quote in quotes])
        is_awkward = np.array([len(quote.sentence) not in READABLE_LENGTHS for quote in quotes])
        fit = vectors @ vectors.mean(0) - is_awkward
        chosen: list[Quote] = []
        for quote in (quotes[at] for at in np.argsort(-fit, kind="stable")):
            others = (name, *(other.sentence for other in chosen))
            if len(chosen) < count and not any(_is_near_repeat(quote.sentence, other) for other in others):
                chosen.append(quote)
        return chosen

    def behind(self, title: str, spans: np.ndarray, is_leading: bool) -> int:
        """Note the spans behind a number, and return the key by which the page finds their sentences."""
        name = title, int(spans.sum())  # A user's category may be called as one of the page's own lists is.
        if name not in self._numbers:
            self._numbers[name] = Number(len(self._numbers), title, len(spans), spans[:MAX_PER_NUMBER].tolist())
        if is_leading:
            self._numbers[name].weight = LEADING_WEIGHT
        return self._numbers[name].key

    def for_page(self, searchable: Iterable[int], taken: int) -> dict[str, Any]:
        """Every number gets one sentence, then another, until the room that is not `taken` is used up.

        What is left is for the search.
        """
        stored: dict[int, Quote] = {}
        numbers = list(self._numbers.values())
        size, rounds = taken, 0
        while rounds < MAX_PER_NUMBER:
            spans = [span for number in numbers for span in number.spans[rounds * number.weight :][: number.weight]]
            new = {span: self[span] for span in dict.fromkeys(spans) if span not in stored}
            more = BYTES_OF_REFERENCE * len(spans) + sum(map(_size_in_page, new.values()))
            if size + more > MAX_BYTES and rounds:
                break
            stored, size, rounds = stored | new, size + more, rounds + 1
        for span in searchable:
            if span not in stored:
                quote = self[span]
                size += _size_in_page(quote)
                if size > MAX_BYTES:
                    break
                stored[span] = quote
        lists = [[number.title, number.reviews, number.spans[: rounds * number.weight]] for number in numbers]
        return {"quotes": stored, "lists": lists, "caps": [min(MAX_PER_NUMBER, rounds * LEADING_WEIGHT), rounds]}

    def _source(self, review: int) -> str:
        row = self._table.index.get_loc(review)
        forms = {"group": "{:.60}", "date": "{!s:.10}", "rating": "rated {:.3g}"}
        values = {name: column[row] for name, column in self._columns.items()}
        parts = [forms[name].format(value) for name, value in values.items() if pd.notna(value) and str(value)]
        return " · ".join([f"review {review}", *parts])


def _is_near_repeat(one: str, other: str) -> bool:
    words, other_words = (set(re.findall(r"\w+", fold(text))) for text in (one, other))
    return len(words & other_words) > MAX_WORD_OVERLAP * len(words | other_words)


def _size_in_page(quote: Quote) -> int:
    text = json.dumps(quote, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode()) + 5 * sum(map(text.count, "<>&'")) + BYTES_OF_KEYS  # Jinja escapes those four.
