"""What all the page's tests share: their level, and the correction for making many of them."""

import numpy as np
import pandas as pd
from scipy import stats

Z_95 = float(stats.norm.isf(0.025))
# The chance that a part of the page points out anything at all when nothing differs.
FALSE_ALARM_RATE = 0.01
# Each further test makes the correction harsher, so none is made on fewer reviews, which hardly show anything.
MIN_REVIEWS = 10
# A topic holds all that is said on its subject, so a true gap shows there first. It gets this many times a problem's
# part of the false alarms.
TOPIC_WEIGHT = 3.0


def share_interval(hits: np.ndarray, size: np.ndarray, z: float = Z_95) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval. SciPy's takes one pair of whole numbers, and these are arrays of weighted reviews."""
    centre = (hits + z**2 / 2) / (size + z**2)
    half = z * np.sqrt(np.maximum(hits * (size - hits), 0) / size + z**2 / 4) / (size + z**2)
    return (centre - half).clip(0, 1), (centre + half).clip(0, 1)


def fisher_test(hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fisher's test of each group against all the others: twice the smaller tail.

    The observed count is half in the tail (the mid-p value). Whole, it would make the test far stricter than its level.
    """
    all_hits, all_reviews = round(hits.sum()), round(sizes.sum())
    # Thousands of small groups have few distinct pairs of hits and size.
    cases, case_of_group = np.unique(np.rint([hits, sizes]), axis=1, return_inverse=True)
    hits, sizes = cases
    # Too few hits are too many misses, so one upper tail serves both directions.
    is_high = hits * all_reviews >= sizes * all_hits
    observed, marked = np.where(is_high, hits, sizes - hits), np.where(is_high, all_hits, all_reviews - all_hits)
    beyond = stats.hypergeom.sf(observed, all_reviews, marked, sizes)
    exactly = np.exp(stats.hypergeom.logpmf(observed, all_reviews, marked, sizes))
    tails = beyond + exactly / 2
    return np.fmin(1, 2 * tails)[case_of_group.ravel()]


def corrected(p_values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Holm's correction, which holds however the tests depend on each other. NaN stands for a test not made.

    Each test's part of the false alarms is in proportion to its weight.
    """
    weights = np.ones(len(p_values)) if weights is None else weights
    weighted = p_values / weights
    made = np.flatnonzero(~np.isnan(p_values))
    order = made[np.argsort(weighted[made])]
    weight_left = weights[order][::-1].cumsum()[::-1]
    result = np.full(len(p_values), np.nan)
    result[order] = np.maximum.accumulate(weighted[order] * weight_left)
    return result.clip(max=1)


def level_weights(names: pd.DataFrame) -> np.ndarray:
    """For rows of `topic` and `problem`, or of any other names, their weights in the correction."""
    return np.where(names["problem"] == "", TOPIC_WEIGHT, 1.0) if "problem" in names else np.ones(len(names))


def corrected_z(unclear: int) -> float:
    """The z-score at which Holm's method stopped, if so many tests found nothing.

    An interval of that many standard errors on each side leaves out 0 just where its test stands out.
    """
    return float(stats.norm.isf(FALSE_ALARM_RATE / 2 / max(1, unclear)))


def agreeing_interval(low: np.ndarray, high: np.ndarray, stands_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An exact test and an approximate interval part at the edge. There it ends at 0, so that both say the same."""
    is_positive = low + high > 0
    low = np.where(stands_out, np.where(is_positive, np.maximum(low, 0), low), np.minimum(low, 0))
    high = np.where(stands_out, np.where(is_positive, high, np.minimum(high, 0)), np.maximum(high, 0))
    return low, high
