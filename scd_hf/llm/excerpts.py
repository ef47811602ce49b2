"""What the model sees of the reviews: numbered statements, with the words around them, and no contacts."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.text.contacts import MASK, contact_ranges_across_markup, mask_contacts, mask_ranges
from scd_hf.text.markup import mask_markup

# Characters on each side of a statement.
CONTEXT = 100
# Only our own marks have brackets, so that no review can pose as a statement of another.
WITHOUT_BRACKETS = str.maketrans("[]", "()")


class Excerpt(NamedTuple):
    """A statement or a signal. `row` is its index in their table, and `review_text` is masked."""

    row: int
    review: int
    label: str
    start: int
    end: int
    review_text: str

    @property
    def text(self) -> str:
        return _tidy(self.review_text[self.start : self.end])


def shuffled(spans: pd.DataFrame, text_of: Callable[[int], str]) -> pd.DataFrame:
    """Whole reviews in an order that is random, but the same however the input is sorted."""
    reviews = spans["review"].unique()
    hashes = pd.Series([text_hash(text_of(review)) for review in reviews.tolist()], reviews, "uint64")
    # Reviews that say the same must not be drawn all together.
    copies = hashes.groupby(hashes).cumcount()
    keys = pd.Series([text_hash(f"{own} {copy}") for own, copy in zip(hashes, copies, strict=True)], reviews, "uint64")
    return spans.iloc[np.lexsort((spans["start"], keys[spans["review"]]))]


def text_hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))


def excerpts_of(spans: pd.DataFrame, text_of: Callable[[int], str]) -> list[Excerpt]:
    """Review by review, in the order in which the reviews first come."""
    reviews = spans["review"].unique().tolist()
    texts = {review: masked(text_of(review)) for review in reviews}
    columns = (spans[name].tolist() for name in ("review", "label", "start", "end"))
    excerpts = [
        Excerpt(row, review, label, start, end, texts[review])
        for row, review, label, start, end in zip(spans.index.tolist(), *columns, strict=True)
    ]
    rank = {review: number for number, review in enumerate(reviews)}
    return sorted(excerpts, key=lambda excerpt: (rank[excerpt.review], excerpt.start, excerpt.label))


def masked(text: str) -> str:
    """At the same length. A review is masked whole, since a cut may fall inside a number, and so may a tag."""
    without_contacts = mask_ranges(text, contact_ranges_across_markup(text))
    return mask_contacts(mask_markup(without_contacts)).translate(WITHOUT_BRACKETS)


def review_lines(excerpts: Sequence[Excerpt]) -> str:
    """A line for each review, such as `We came at noon. [1 NEG: It was shut].` The numbers count the excerpts."""
    lines = []
    for _, numbered in groupby(enumerate(excerpts, 1), key=lambda pair: pair[1].review):
        line, done, text = "", 0, ""
        for number, excerpt in numbered:
            text = excerpt.review_text
            between = text[done : excerpt.start]
            line += _middle_cut(between) if line else _last_words(between)
            line += f"[{number} {excerpt.label}: {excerpt.text}]"
            done = max(done, excerpt.end)
        lines.append(_tidy(line + _first_words(text[done:])))
    return "\n".join(lines)


def _middle_cut(text: str) -> str:
    return text if len(text) <= 2 * CONTEXT else _first_words(text) + _last_words(text).removeprefix("…")


def _first_words(text: str) -> str:
    return text if len(text) <= CONTEXT else re.sub(r"\s\S{0,20}$", "", text[:CONTEXT]) + " … "


def _last_words(text: str) -> str:
    return text if len(text) <= CONTEXT else "… " + re.sub(r"^\S{0,20}\s", "", text[-CONTEXT:])


def _tidy(text: str) -> str:
    return re.sub(f"{MASK}{{5,}}", MASK * 4, " ".join(text.split()))
