"""The tests within strata, such as groups, which SciPy lacks."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from scd_hf.report.statistics import Z_95, share_interval

# Past this z-score something may stand out, and the normal tail is too rough.
MAX_NORMAL_Z = 2.5
MAX_TILT = 60.0
CHUNK = 50_000


def exact_test(hits: np.ndarray, sizes: np.ndarray) -> float:
    """Fisher's test of two sides within strata, as a mid-p value. The arrays are strata by sides.

    `exactTest` in templates/compare.js does the same for the pairs that a reader picks.
    """
    # The chances of the first side's hits, summed over the strata so far, from the count `lowest` up.
    chances, lowest, observed = np.ones(1), 0, 0
    for (own, other), (size, other_size) in zip(np.rint(hits).tolist(), np.rint(sizes).tolist(), strict=True):
        total = own + other
        if not (size and other_size and total):
            continue
        mean = total * size / (size + other_size)
        width = 14 * min(mean, total - mean) ** 0.5 + 30  # What lies further out is below 1e-40.
        counts = np.arange(max(0, total - other_size, int(mean - width)), min(size, total, int(mean + width)) + 1)
        chances = np.convolve(chances, special.softmax(stats.hypergeom.logpmf(counts, size + other_size, total, size)))
        lowest += counts[0]
        observed += own
    counts = lowest + np.arange(len(chances))
    smaller_tail = min(chances[counts < observed].sum(), chances[counts > observed].sum())
    return min(1, 2 * smaller_tail + chances[counts == observed].sum())


def gap_interval(hits: np.ndarray, sizes: np.ndarray, z: float = Z_95) -> tuple[float, float, float]:
    """The first side's share less the second's, by Mantel and Haenszel's weights, with Newcombe's interval."""
    weights = sizes.prod(1) / sizes.sum(1)
    weights /= weights.sum()
    shares = weights @ (hits / sizes)
    effective_sizes = 1 / (weights**2 @ (1 / sizes))
    low, high = share_interval(shares * effective_sizes, effective_sizes, z)
    gap = shares[0] - shares[1]
    return (
        gap,
        gap - np.hypot(shares[0] - low[0], high[1] - shares[1]),
        gap + np.hypot(high[0] - shares[0], shares[1] - low[1]),
    )


def saddlepoint_test(
    score: float, contrasts: np.ndarray, sizes: np.ndarray, levels: np.ndarray, chances: np.ndarray
) -> float:
    """The two-sided p-value of a `score`: the sum of the reviews' outcomes, each times the contrast of its cell.

    For a rare complaint, or a rare low rating, the normal tail would be many times too small. This is
    Barndorff-Nielsen's approximation. Without a correction for continuity, it gives the mid-p value.

    Args:
        contrasts: One for each cell, centred so that the score's mean is 0.
        sizes: The reviews in each cell.
        levels: The outcomes that occur, in rising order, such as 0 and 1, or 1 to 5 stars.
        chances: For each cell, the chance of each level if nothing differs.
    """
    scale = np.abs(contrasts).max() * np.ptp(levels)
    terms = np.outer(contrasts * np.sign(score), levels - levels[0]) / scale
    score = abs(score) / scale
    log_chances = np.log(chances.clip(1e-300))

    def tilted_chances(tilt: float) -> np.ndarray:
        return special.softmax(log_chances + tilt * terms, axis=1)

    def excess(tilt: float) -> float:
        return sizes @ (tilted_chances(tilt) * terms).sum(1) - score

    if excess(0) >= 0:
        return 1.0
    tilt = optimize.brentq(excess, 0, MAX_TILT) if excess(MAX_TILT) > 0 else MAX_TILT
    cumulant = sizes @ special.logsumexp(log_chances + tilt * terms, axis=1)
    tilted = tilted_chances(tilt)
    variance = sizes @ ((tilted * terms**2).sum(1) - (tilted * terms).sum(1) ** 2)
    root = np.sqrt(2 * max(tilt * score - cumulant, 1e-12))
    spread = tilt * np.sqrt(max(variance, 1e-24))
    # At the edge of what is possible the formula fails, and Chernoff's bound holds.
    return min(1, 2 * stats.norm.sf(root + np.log(spread / root) / root), 2 * np.exp(-(root**2) / 2))


class Slopes(NamedTuple):
    values: np.ndarray  # NaN for a cause that the others, or the strata, determine
    errors: np.ndarray


def regress(
    causes: np.ndarray, outcome: np.ndarray, strata: np.ndarray, weights: np.ndarray, repeats: np.ndarray
) -> Slopes:
    """Least squares on boolean `causes`, with an intercept for each stratum.

    A weight is a number of reviews. The error of a row with `repeats` counts that many times.
    """
    count = causes.shape[1]
    sizes = np.bincount(strata, weights).clip(1e-12)
    sums = np.array([np.bincount(strata, weights * cause) for cause in causes.T]).reshape(count, len(sizes))
    means = (sums / sizes).T
    outcome = outcome - (np.bincount(strata, weights * outcome) / sizes)[strata]
    chunks = [slice(at, at + CHUNK) for at in range(0, len(outcome), CHUNK)]

    # Taking out each stratum's means stands for its intercept. The normal equations are summed in chunks.
    gram, moments = np.zeros((count, count)), np.zeros(count)
    for rows in chunks:
        design = causes[rows] - means[strata[rows]]
        gram += design.T @ (design * weights[rows, None])
        moments += design.T @ (outcome[rows] * weights[rows])
    inverse = np.linalg.pinv(gram.round(9), rtol=1e-10, hermitian=True)
    slopes = inverse @ moments

    # HC3 divides each squared residual by (1 - leverage)². The classical error takes all residuals to be alike.
    robust, classical, residual = np.zeros(count), np.zeros(count), 0.0
    for rows in chunks:
        design = causes[rows] - means[strata[rows]]
        influence = design @ inverse
        squares = weights[rows] * (outcome[rows] - design @ slopes) ** 2
        leverage = weights[rows] * (np.einsum("ij,ij->i", influence, design) + 1 / sizes[strata[rows]])
        robust += (repeats[rows] * squares / (1 - leverage.clip(max=0.99)) ** 2) @ influence**2
        classical += (repeats[rows] * weights[rows]) @ influence**2
        residual += squares.sum()
    classical *= residual / max(1, weights.sum() - count - len(np.unique(strata)))
    slopes[~np.isclose(np.diag(inverse @ gram), 1)] = np.nan
    # Robust errors (HC3) vanish when a problem's few ratings happen to agree, so the classical ones are a floor.
    return Slopes(slopes, np.sqrt(np.maximum(robust, classical)).clip(1e-9))
