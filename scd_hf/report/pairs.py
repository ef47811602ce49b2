"""Compare two groups, or two spans of time. templates/compare.js does the same for the pairs that a reader picks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scd_hf.errors import InputError
from scd_hf.problems.codebook import fold
from scd_hf.report.cells import cell_text
from scd_hf.report.periods import SPAN, is_within, span_of
from scd_hf.report.reviews import listing
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, corrected, exact_test, gap_interval, sums_by

# Spans of time are compared within this many of the largest groups, and within all the others as one.
MAX_STRATA = 60
TOO_FEW, NO_DIFFERENCE = "too few to test", "no clear difference"


@dataclass
class Pair:
    names: tuple[str, str]
    sides: np.ndarray  # for each review 0, 1, or -1 if it is in neither
    of_groups: bool


def find_pair(names: Sequence[object], reviews: pd.DataFrame) -> Pair:
    if isinstance(names, str) or len(names) != 2:
        raise InputError("--compare takes two groups or two periods")
    first, second = map(cell_text, names)
    groups = {fold(group): group for group in reviews["group"].value_counts().index} if "group" in reviews else {}
    if of_groups := fold(first) in groups and fold(second) in groups:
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
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes].clip(max=MAX_STRATA)


def compare(flags: pd.DataFrame, reviews: pd.DataFrame, pair: Pair) -> pd.DataFrame:
    """A row for each column of `flags`. The `gap` is the first side's share less the second's."""
    is_chosen = pair.sides >= 0
    cells = (pair.sides + (0 if pair.of_groups else 2 * large_strata(reviews)))[is_chosen]
    chosen, weights, count = flags.to_numpy()[is_chosen], reviews["weight"].to_numpy()[is_chosen], 2 * MAX_STRATA + 2
    sizes = np.bincount(cells, weights, count).reshape(-1, 2)
    has_both = sizes.all(1)
    hits, sizes = sums_by(cells, chosen, weights, count).reshape(-1, count // 2, 2)[:, has_both], sizes[has_both]

    table = flags.columns.to_frame(index=False)
    for side, letter in enumerate("ab"):
        own = chosen[cells % 2 == side]
        columns = {letter: pair.names[side], f"reviews_{letter}": own.sum(0), f"reviews_in_{letter}": len(own)}
        table = table.assign(**columns, **{f"share_{letter}": own.mean(0)})
    gaps = [gap_interval(own, sizes) if len(sizes) else (np.nan,) * 3 for own in hits]
    table[["gap", "low", "high"]] = np.reshape(gaps, (-1, 3))
    is_tested = np.minimum(hits.sum((1, 2)), sizes.sum(0).min()) >= MIN_REVIEWS
    table["p_corrected"] = np.nan
    table.loc[is_tested, "p_corrected"] = corrected(np.array([exact_test(own, sizes) for own in hits[is_tested]]))
    differs = table["p_corrected"] < FALSE_ALARM_RATE
    more = [f"more in {name}" for name in pair.names]
    table["verdict"] = np.select([~is_tested, ~differs, table["gap"] > 0], [TOO_FEW, NO_DIFFERENCE, more[0]], more[1])
    return table.iloc[np.lexsort((-table["gap"].abs(), ~differs, ~is_tested))].reset_index(drop=True)
