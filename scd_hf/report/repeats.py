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
    of_words: int  # what it shares with its repeats, or 0 if its text is short
    of_spelling: int  # of its exact text


def fingerprints(row: dict[str, Any], cells: Sequence[str], drop_repeats: bool) -> Fingerprints:
    """`cells` are the row's group, date and rating, as far as those were asked for."""
    words = row["text"].casefold().split()
    text = " ".join(words)
    if len(words) < MIN_WORDS and len(UNSPACED.findall(text)) < MIN_WORDS:
        return Fingerprints(_hash(sorted(row.items())) if drop_repeats else 0, 0, 0)
    who_and_when = [cell_text(row[name]) for name in _who_or_when(tuple(row))]
    return Fingerprints(_hash([text, *cells, *who_and_when]), _hash(text), _hash(row["text"]))


def without_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """The `rows` that count, given their `Fingerprints` and perhaps a `group`, with two more columns.

    Short texts cannot be known as copies or repeats, so they are taken to be so as often as the long ones are.
    `weight` is the part of a review that a row is: a quarter for a short text where the long ones come in four copies.
    `repeats` is the number of reviews that share its text.
    """
    # Copies may differ in case and spacing, which a model may read differently, so the spelling says which one stays.
    by_spelling = rows.sort_values("of_spelling", kind="stable")["of_copy"]
    is_copy = (by_spelling.duplicated() & (by_spelling > 0)).reindex(rows.index)
    kept = rows[~is_copy]
    is_long = kept["of_words"] > 0

    weight = 1 / _typical_count(rows, "of_copy")[~is_copy]
    counts = kept["of_words"][is_long].value_counts()
    most = max(MAX_REPEATS, counts.quantile(0.9))
    repeats = kept["of_words"].map(counts).clip(upper=most).fillna(_typical_count(kept, "of_words"))
    return kept.assign(weight=weight.mask(is_long, 1.0), repeats=repeats.astype(float))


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


def _typical_count(rows: pd.DataFrame, fingerprint: str) -> pd.Series:
    """For each row, how often the long texts of its group come. One product may have more sizes than another."""
    long = rows[rows["of_words"] > 0]
    counts = long.groupby(fingerprint)[fingerprint].transform("size")
    if counts.empty or counts.max() == 1:
        return pd.Series(1.0, rows.index)
    long = long.assign(count=counts)
    overall = _typical(long, fingerprint) or 1.0
    if "group" not in rows:
        return pd.Series(overall, rows.index)
    large = long[long.groupby("group")["count"].transform("size") >= MIN_LONG_TEXTS]
    by_group = {group: _typical(own, fingerprint) for group, own in large.groupby("group")}
    return rows["group"].map(by_group).astype(float).fillna(overall)


def _typical(long: pd.DataFrame, fingerprint: str) -> float | None:
    counts = long.drop_duplicates(fingerprint)["count"]
    if len(counts) < MIN_LONG_TEXTS:
        return None
    counts = counts.clip(upper=counts.quantile(0.9))  # One text that comes a thousand times says nothing of the others.
    return (counts**2).sum() / counts.sum()


@lru_cache(100)
def _who_or_when(columns: tuple[str, ...]) -> list[str]:
    return sorted(name for name in columns if WHO_OR_WHEN.fullmatch(str(name)))


def _hash(value: object) -> int:
    return xxh3_64_intdigest(repr(value).encode())
