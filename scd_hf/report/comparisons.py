"""Where complaints are made, and at what cost.

Here and in `changes.py` and `pairs.py`, `flags` has a row for each review and a column for each problem or topic, and
`reviews` is the table of `Reviews`.
"""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, corrected, exact_test, regress, sums_by


def strata_of(reviews: pd.DataFrame) -> np.ndarray:
    """Each review's group as a number."""
    return reviews["group"].cat.codes.to_numpy(int) if "group" in reviews else np.zeros(len(reviews), int)


def group_tests(flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """Each group against all other reviews: a row for each test that is made, with its `p_corrected`."""
    groups, weights = reviews["group"].cat.categories, reviews["weight"].to_numpy()
    codes = strata_of(reviews)
    hits, sizes = sums_by(codes, flags.to_numpy(), weights, len(groups)), np.bincount(codes, weights, len(groups))
    is_tested = (np.minimum(sizes, sizes.sum() - sizes) >= MIN_REVIEWS) & (groups != "")
    rows, columns = np.nonzero((hits.sum(1) >= MIN_REVIEWS)[:, None] & is_tested)
    is_fair = np.array(
        [not _holds_name(flags.columns[row], groups[at]) for row, at in zip(rows, columns, strict=True)], bool
    )
    totals, size = hits.sum(1), sizes.sum()
    p_values = np.array(
        [
            exact_test(np.array([[own, totals[row] - own]]), np.array([[sizes[group], size - sizes[group]]]))
            for row, group, own in zip(rows, columns, hits[rows, columns], strict=True)
        ]
    )
    # Two groups make one comparison, and not two.
    is_pair = is_tested.sum() == np.count_nonzero(sizes) == 2
    p_values = corrected(p_values[::2]).repeat(2) if is_pair else corrected(p_values)
    names = {flags.columns.name: flags.columns[rows], "group": groups[columns]}
    return pd.DataFrame(names, dtype=object).assign(p_corrected=p_values)[is_fair | (flags.columns.name != "problem")]


def _holds_name(problem: str, group: str) -> bool:
    """That "Pets Best is awful" is said only of petsbest is no finding."""
    words, name = re.findall(r"[^\W_]+", problem.casefold()), re.sub(r"[\W_]", "", group.casefold())
    if len(name) < 3 or name.isdecimal() or name not in "".join(words):
        return False
    return any("".join(words[first:last]) == name for first, last in combinations(range(len(words) + 1), 2))


def stars_lost(flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """One regression for all, because complaints come together and each would get the blame for the rest.

    It compares within groups, or a complaint would take the blame for the group in which it is common.
    """
    is_rated = reviews["rating"].notna().to_numpy()
    rated, flags = reviews[is_rated], flags[is_rated]
    flags = flags.loc[:, flags.sum().between(MIN_REVIEWS, len(flags) - MIN_REVIEWS)]
    causes, ratings, strata = flags.to_numpy(), rated["rating"].to_numpy(), strata_of(rated)
    if not (rated["rating"].groupby(strata).nunique() > 1).any():  # The groups are the ratings.
        strata = np.zeros_like(strata)
    slopes = regress(causes, ratings, strata, rated["weight"].to_numpy())
    table = pd.DataFrame(
        {
            flags.columns.name: flags.columns,
            "rated_complaints": causes.sum(0),
            "rating_with": np.array([ratings[column].mean() for column in causes.T]),
            "rating_without": np.array([ratings[~column].mean() for column in causes.T]),
            "stars_lost": -slopes.values,
            "low": -slopes.values - slopes.margins,
            "high": -slopes.values + slopes.margins,
            "p_corrected": corrected(np.nan_to_num(slopes.p_values, nan=1)),
        }
    ).dropna()
    table["stands_out"] = table["p_corrected"] < FALSE_ALARM_RATE
    return table.sort_values("stars_lost", ascending=False, ignore_index=True)
