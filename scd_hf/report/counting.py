"""Count rows of statements or targets in reviews: one that says a thing three times counts once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

POLARITY_NAMES = {"POS": "positive", "NEU": "neutral", "NEG": "negative"}


def count_reviews(rows: pd.DataFrame, keys: list[str], by_polarity: bool = False) -> pd.DataFrame:
    """For each value of `keys`: its reviews, and its reviews of each polarity. One that says both counts in both."""
    flags = {label: rows["label"] == label for label in POLARITY_NAMES if by_polarity}
    once = rows[[*keys, "review"]].assign(reviews=True, **flags).groupby([*keys, "review"], observed=True).any()
    return once.groupby(keys, observed=True).sum().reset_index().astype(dict.fromkeys(keys, object))


def commonest(rows: pd.DataFrame, key: str, column: str) -> dict[str, list[str]]:
    """For each value of `key`, the values of `column`, commonest first."""
    lists: dict[str, list[str]] = {}
    sizes = rows.groupby([key, column], observed=True).size()
    for owner, value in sizes.sort_values(ascending=False, kind="stable").index:
        lists.setdefault(owner, []).append(value)
    return lists


def review_flags(rows: pd.DataFrame, key: str, names: Sequence[str], reviews: pd.Index) -> pd.DataFrame:
    """A row for each review and a column for each of `names`: whether one of its `rows` has that as `key`."""
    columns = pd.Index(names, dtype=object, name=key)
    values = rows[key].astype("category").cat
    places = np.r_[columns.get_indexer(values.categories.astype(object)), -1][values.codes]
    flags = np.zeros((len(reviews), len(columns)), bool)
    flags[reviews.get_indexer(rows["review"][places >= 0]), places[places >= 0]] = True
    return pd.DataFrame(flags, reviews, columns)


def of_review(rows: pd.DataFrame, column: pd.Series) -> pd.api.extensions.ExtensionArray:
    """For each row, its review's value in a `column` of the reviews' table."""
    return column.array[column.index.get_indexer(rows["review"])]
