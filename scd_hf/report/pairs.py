"""Compare two groups, or two spans of time. templates/compare.js does the same for the pairs that a reader picks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold
from scd_hf.report.cells import cell_text
from scd_hf.report.periods import SPAN, is_within, span_of
from scd_hf.report.repeats import effective_weights
from scd_hf.report.reviews import listing
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, agreeing_interval, corrected, corrected_z
from scd_hf.report.stratified import exact_test, gap_interval

# Spans of time are compared within this many of the largest groups, and within all the others as one.
MAX_STRATA = 60
TOO_FEW, NO_DIFFERENCE = "too few to test", "no clear difference"


@dataclass
class Pair:
    """The two groups or spans of time that are compared."""

    names: tuple[str, str]
    sides: np.ndarray  # for each review 0, 1, or -1 if it is in neither
    of_groups: bool


def find_pair(names: Sequence[object], reviews: pd.DataFrame) -> Pair:
    """The two `names` are groups if the reviews have both, and else spans of time."""
    if isinstance(names, str) or len(names) != 2:
        raise InputError("--compare takes two groups or two periods")
    first, second = map(cell_text, names)
    groups = {fold(group): group for group in reviews["group"].value_counts().index} if "group" in reviews else {}
    of_groups = fold(first) in groups and fold(second) in groups
    if of_groups:
        first, second = groups[fold(first)], groups[fold(second)]
        chosen = [reviews["group"] == name for name in (first, second)]
    elif "date" in reviews and all(SPAN.match(name) for name in (first, second)):
        chosen = [is_within(reviews, *span_of(name, "--compare")) for name in (first, second)]
    else:
        wrong = second if fold(first) in groups else first
        fix = f"choose two of {listing(groups.values())}" if groups else "add --group_by for groups"
        periods = "name periods such as 2024-03" if "date" in reviews else "add --date_column for periods"
        raise InputError(f"--compare: {wrong!r} is no group or period; {fix}, or {periods}")
    if (chosen[0] & chosen[1]).any():
        raise InputError(f"--compare: {first!r} and {second!r} share reviews; name two that do not overlap")
    for name, is_chosen in zip((first, second), chosen, strict=True):
        if not is_chosen.any():
            raise InputError(f"--compare: no review is from {name}; name a period that has some")
    return Pair((first, second), np.select(chosen, [0, 1], -1), of_groups)


def large_strata(reviews: pd.DataFrame) -> np.ndarray:
    """Each review's group by its rank in size, up to `MAX_STRATA`."""
    if "group" not in reviews:
        return np.zeros(len(reviews), int)
    codes = reviews["group"].cat.codes.to_numpy(int)
    largest_first = np.argsort(-np.bincount(codes), kind="stable")
    rank_of_group = np.argsort(largest_first)
    return rank_of_group[codes].clip(max=MAX_STRATA)


def cell_counts(hits: np.ndarray, cells: np.ndarray, reviews: pd.DataFrame, count: int) -> np.ndarray:
    """The hits and the reviews in each of `count` cells, as the tests weigh them. The cell -1 is left out."""
    weights = effective_weights(hits, cells + 1, reviews)
    return np.array([np.bincount(cells + 1, part, count + 1)[1:] for part in (weights * hits, weights)])


def compare(flags: pd.DataFrame, reviews: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    """A row for each column of `flags`. The `gap` is the first side's share less the second's."""
    table = _shares_of_sides(flags, pair)
    counts, is_tested = _counts_in_shared_strata(flags.to_numpy(bool), reviews, pair)

    p_values = corrected(np.array([exact_test(*own) if is_tested[row] else np.nan for row, own in enumerate(counts)]))
    differs = p_values < FALSE_ALARM_RATE
    z = corrected_z((is_tested & ~differs).sum())
    gaps, wide_gaps = np.full((2, len(table), 3), np.nan)
    for row, (hits, sizes) in enumerate(counts):
        if len(sizes):
            gaps[row] = gap_interval(hits, sizes)
        if is_tested[row]:
            wide_gaps[row] = gap_interval(hits, sizes, z)

    table[["gap", "low", "high"]] = gaps
    table["p_corrected"] = p_values
    more = [f"more in {name}" for name in pair.names]
    table["verdict"] = np.select([~is_tested, ~differs, table["gap"] > 0], [TOO_FEW, NO_DIFFERENCE, more[0]], more[1])
    table["low_corrected"], table["high_corrected"] = agreeing_interval(wide_gaps[:, 1], wide_gaps[:, 2], differs)
    # Clear gaps come first and untested rows last, each with the largest gap first.
    order = np.lexsort((-table["gap"].abs().round(9), ~differs, ~is_tested))
    return table.iloc[order].reset_index(drop=True)


def _shares_of_sides(flags: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    table = flags.columns.to_frame(index=False)
    for side, letter in enumerate("ab"):
        own = flags.to_numpy()[pair.sides == side]
        table[letter] = pair.names[side]
        table[f"reviews_{letter}"] = own.sum(0)
        table[f"reviews_in_{letter}"] = len(own)
        table[f"share_{letter}"] = own.mean(0)
    return table


def _counts_in_shared_strata(
    flags: np.ndarray, reviews: pd.DataFrame, pair: Pair
) -> tuple[list[np.ndarray], np.ndarray]:
    """For each column of `flags`, its hits and sizes as strata by sides, and whether they are enough for a test.

    Two spans of time are compared within the groups that both have. Two groups are one stratum.
    """
    strata = np.zeros(len(reviews), int) if pair.of_groups else large_strata(reviews)
    shared = np.intersect1d(strata[pair.sides == 0], strata[pair.sides == 1])
    cells = np.where(pair.sides >= 0, 2 * strata + pair.sides, -1)
    counts = [cell_counts(hits, cells, reviews, 2 * (MAX_STRATA + 1)).reshape(2, -1, 2)[:, shared] for hits in flags.T]

    is_compared = (pair.sides >= 0) & np.isin(strata, shared)
    smaller_side = np.bincount(pair.sides[is_compared], minlength=2).min()
    return counts, np.minimum(flags[is_compared].sum(0), smaller_side) >= MIN_REVIEWS
