"""Texts that come more than once. Nothing here depends on the order of the rows.

A *copy* is the same long text in the same group, with the same date and rating, as when a shop shows a review under
each size. It counts once. Any other *repeat* counts each time, but may not be a further person's opinion, so it weighs
less in the tests.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.report.cells import cell_text

# Two people may both write "Love it", but hardly the same six words. Scripts without spaces have a word in two signs.
MIN_WORDS = 6
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}")
# Columns that tell two reviews apart even if no flag names them.
WHO_OR_WHEN = re.compile(r"(author|customer|reviewer|user)([ _]?(id|name))?|date", re.IGNORECASE)
# With fewer long texts, how often they come says nothing of the short ones.
MIN_LONG_TEXTS = 20
# A sentence that comes far more often than the others is one that a form offers, and many people chose it.
MAX_REPEATS = 10


class Fingerprints(NamedTuple):
    of_copy: int  # what the row shares with its copies, or 0 if it can have none
    of_words: int  # what it shares with its repeats
    of_spelling: int  # of its exact text
    is_long: int


def fingerprints(row: dict[str, Any], cells: Sequence[str], drop_repeats: bool) -> Fingerprints:
    """`cells` are the row's group, date and rating, as far as those were asked for."""
    words = row["text"].casefold().split()
    text = " ".join(words)
    if len(words) < MIN_WORDS and len(UNSPACED.findall(text)) < MIN_WORDS:
        return Fingerprints(_hash(sorted(row.items())) if drop_repeats else 0, _hash(text), 0, False)
    who_and_when = [cell_text(row[name]) for name in _who_or_when(tuple(row))]
    return Fingerprints(_hash([text, *cells, *who_and_when]), _hash(text), _hash(row["text"]), True)


def without_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """The `rows` that count, given their `Fingerprints` and perhaps a `group`, with two more columns.

    `weight` is the part of a review that a row is. A short text cannot be known as a copy, so where the long ones come
    in four copies, it is a quarter. `repeats` is the number of reviews that may be one person's with this one.
    """
    # Copies may differ in case and spacing, which a model may read differently, so the spelling says which one stays.
    by_spelling = rows.sort_values("of_spelling", kind="stable")["of_copy"]
    is_copy = (by_spelling.duplicated() & (by_spelling > 0)).reindex(rows.index)
    weight = (1 / _typical_copies(rows)).mask(rows["is_long"] > 0, 1.0)
    kept = rows.assign(weight=weight)[~is_copy]
    return kept.assign(repeats=_repeats(kept))


def effective_weights(outcome: np.ndarray, cells: np.ndarray, reviews: pd.DataFrame) -> np.ndarray:
    """Each review's weight in a test of `outcome` between `cells`, such as groups or periods, which are numbered.

    This is Rao and Scott's correction for clusters: a cell shrinks by as much as repeats widen the spread of its mean.
    All its reviews shrink alike. Were only the repeats to shrink, that would move the mean, and so invent a gap.
    """
    weights, repeats = reviews["weight"].to_numpy(), reviews["repeats"].to_numpy()
    if (repeats == 1).all():
        return weights
    squares = weights * (outcome - np.average(outcome, weights=weights)) ** 2 + 1e-12
    design_effects = np.bincount(cells, squares * repeats)[cells] / np.bincount(cells, squares)[cells]
    return weights / design_effects


def _repeats(rows: pd.DataFrame) -> pd.Series:
    """For each row, how many reviews have its words, up to as many as one person may have written."""
    counts = rows.groupby("of_words")["weight"].transform("sum").clip(lower=1)
    is_long = rows["is_long"] > 0
    of_long_texts = rows["of_words"][is_long].value_counts()
    most = max(MAX_REPEATS, of_long_texts.quantile(0.9))
    # Many people write "Love it". One person does so no more often than anyone repeats a long text.
    usual = of_long_texts[of_long_texts <= most]
    most_if_short = usual.quantile(0.99) if len(usual) >= MIN_LONG_TEXTS else 1
    return counts.clip(upper=np.where(is_long, most, most_if_short))


def _typical_copies(rows: pd.DataFrame) -> pd.Series:
    """For each row, how many copies the long texts of its group have. One product may have more sizes than another."""
    long = rows[rows["is_long"] > 0]
    overall = _mean_copies(long["of_copy"]) or 1.0
    if "group" not in rows or long["of_copy"].is_unique:
        return pd.Series(overall, rows.index)
    large = long[long.groupby("group")["of_copy"].transform("size") >= MIN_LONG_TEXTS]
    by_group = {group: _mean_copies(own) for group, own in large.groupby("group")["of_copy"]}
    return rows["group"].map(by_group).astype(float).fillna(overall)


def _mean_copies(of_copy: pd.Series) -> float | None:
    """The number of copies that the mean row has, if there are enough texts to tell."""
    counts = of_copy.value_counts()
    if len(counts) < MIN_LONG_TEXTS:
        return None
    counts = counts.clip(upper=counts.quantile(0.9))  # One text that comes a thousand times says nothing of the others.
    return (counts**2).sum() / counts.sum()


@lru_cache(100)
def _who_or_when(columns: tuple[str, ...]) -> list[str]:
    return sorted(name for name in columns if WHO_OR_WHEN.fullmatch(str(name)))


def _hash(value: object) -> int:
    return xxh3_64_intdigest(repr(value).encode())
