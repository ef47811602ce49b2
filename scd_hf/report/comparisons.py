"""Where complaints are made, and at what cost.

Here and in `changes.py` and `pairs.py`, `reviews` is the table of `Reviews`. `flags` has a row for each of them, and a
column for each (topic, problem) that says which reviews complain of it. A whole topic has the problem "". Topics and
problems are corrected together, so that both levels keep one promise.
"""

import re
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from scd_hf.report.repeats import effective_weights
from scd_hf.report.statistics import (
    FALSE_ALARM_RATE,
    MIN_REVIEWS,
    Z_95,
    corrected,
    corrected_z,
    fisher_test,
    level_weights,
)
from scd_hf.report.stratified import MAX_NORMAL_Z, regress, saddlepoint_test


def strata_of(reviews: pd.DataFrame) -> np.ndarray:
    """Each review's group as a number."""
    return reviews["group"].cat.codes.to_numpy(int) if "group" in reviews else np.zeros(len(reviews), int)


def ratings_vary_within_groups(reviews: pd.DataFrame) -> bool:
    """They do not if the report is grouped by the ratings themselves."""
    return bool((reviews["rating"].groupby(strata_of(reviews)).nunique() > 1).any())


def group_tests(flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """Each group against all other reviews: a row for each test that is made, with its `p_corrected`."""
    groups = reviews["group"].cat.categories
    p_values = np.array([group_p_values(hits, reviews) for hits in flags.to_numpy(bool).T])
    names = flags.columns.to_frame(index=False)
    p_values = corrected_over_groups(p_values.reshape(len(names), len(groups)), level_weights(names))
    columns, places = np.nonzero(~np.isnan(p_values))
    table = names.iloc[columns].reset_index(drop=True).assign(group=groups[places]).astype(object)
    table["p_corrected"] = p_values[columns, places]
    is_fair = [not _holds_name(*names) for names in zip(table["problem"], table["group"], strict=True)]
    return table[np.array(is_fair, bool)]


def group_p_values(outcome: np.ndarray, reviews: pd.DataFrame) -> np.ndarray:
    """For each group, whether its flags or ratings differ from the others'. It is NaN where there are too few."""
    groups, codes = reviews["group"].cat.categories, strata_of(reviews)
    weights = reviews["weight"].to_numpy()
    sizes = np.bincount(codes, weights, len(groups))
    is_tested = (np.minimum(sizes, sizes.sum() - sizes) >= MIN_REVIEWS) & (groups != "")
    is_flag = outcome.dtype == bool
    if not is_tested.any() or (is_flag and weights @ outcome < MIN_REVIEWS):
        return np.full(len(groups), np.nan)
    weights = effective_weights(outcome, codes, reviews)
    sums, sizes = np.bincount(codes, weights * outcome, len(groups)), np.bincount(codes, weights, len(groups))
    p_values = fisher_test(sums, sizes) if is_flag else _mean_test(sums, sizes, outcome, weights)
    return np.where(is_tested, p_values, np.nan)


def corrected_over_groups(p_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`p_values` has a row for each weight and a column for each group. Two groups make one comparison, and not two."""
    if p_values.shape[1] == 2:
        once = corrected(np.fmax(p_values[:, 0], p_values[:, 1]), weights)
        return np.where(np.isnan(p_values), np.nan, once[:, None])
    return corrected(p_values.ravel(), weights.repeat(p_values.shape[1])).reshape(p_values.shape)


def stars_lost(flags: pd.DataFrame, reviews: pd.DataFrame, remainders: pd.DataFrame | None = None) -> pd.DataFrame:
    """One regression for all topics and one for all problems, or each would get the blame for what comes with it.

    Both compare within groups, or a complaint would take the blame for the group in which it is common. `remainders`
    flags each topic's complaints that are in no problem, for which the problems must not be blamed either.
    """
    is_rated = reviews["rating"].notna().to_numpy()
    rated, flags = reviews[is_rated], _testable(flags[is_rated])
    ratings, causes = rated["rating"].to_numpy(), flags.to_numpy()
    strata = strata_of(rated) if ratings_vary_within_groups(rated) else np.zeros(len(rated), int)
    nothing = np.zeros((len(rated), 0), bool)
    others = nothing if remainders is None else _testable(remainders[is_rated]).to_numpy()

    is_topic = flags.columns.get_level_values("problem") == ""
    lost, errors = np.zeros((2, len(is_topic)))
    for is_chosen, controls in ((is_topic, nothing), (~is_topic, others)):
        if count := is_chosen.sum():
            design = np.hstack([causes[:, is_chosen], controls])
            slopes = regress(design, ratings, strata, rated["weight"].to_numpy(), rated["repeats"].to_numpy())
            lost[is_chosen], errors[is_chosen] = -slopes.values[:count], slopes.errors[:count]

    table = flags.columns.to_frame(index=False)
    table["rated_complaints"] = causes.sum(0)
    table["rating_with"] = np.array([ratings[cause].mean() for cause in causes.T])
    table["rating_without"] = np.array([ratings[~cause].mean() for cause in causes.T])
    table["stars_lost"], table["low"], table["high"] = lost, lost - Z_95 * errors, lost + Z_95 * errors
    table["p_corrected"] = corrected(2 * stats.norm.sf(abs(lost) / errors))
    table["stands_out"] = table["p_corrected"] < FALSE_ALARM_RATE
    margins = corrected_z((table["p_corrected"] >= FALSE_ALARM_RATE).sum()) * errors
    table["low_corrected"], table["high_corrected"] = lost - margins, lost + margins
    return table.dropna().sort_values("stars_lost", ascending=False, kind="stable", ignore_index=True)


def _mean_test(sums: np.ndarray, sizes: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A score test of each group's mean against that of all the others."""
    levels, level_of_review = np.unique(outcome, return_inverse=True)
    total = sizes.sum()
    chances = np.bincount(level_of_review, weights) / total
    mean = chances @ levels
    scores = sums - mean * sizes
    variances = chances @ (levels - mean) ** 2 * sizes * (total - sizes) / total
    z = abs(scores) / np.sqrt(variances.clip(1e-9))
    p_values = 2 * stats.norm.sf(z)
    for group in np.flatnonzero(z > MAX_NORMAL_Z):
        sides = np.array([sizes[group], total - sizes[group]])
        contrasts = np.array([1, 0]) - sides[0] / total
        p_values[group] = saddlepoint_test(scores[group], contrasts, sides, levels, np.array([chances, chances]))
    return p_values


def _testable(flags: pd.DataFrame) -> pd.DataFrame:
    return flags.loc[:, flags.sum().between(MIN_REVIEWS, len(flags) - MIN_REVIEWS).to_numpy()]


def _holds_name(problem: str, group: str) -> bool:
    """That "Pets Best is awful" is said only of petsbest is no finding."""
    words, name = re.findall(r"[^\W_]+", problem.casefold()), re.sub(r"[\W_]", "", group.casefold())
    if len(name) < 3 or name.isdecimal() or name not in "".join(words):
        return False
    return any("".join(words[first:last]) == name for first, last in combinations(range(len(words) + 1), 2))
