"""Intervals, tests, and the correction for making many of them. Importing scipy.stats would take a second."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, logit, ndtr

Z_95 = 1.959964
# The chance that a part of the page points out anything at all when nothing differs.
FALSE_ALARM_RATE = 0.01
# Each further test makes the correction harsher, so none is made on fewer reviews, which hardly show anything.
MIN_REVIEWS = 10
CHUNK = 50_000


def share_interval(hits: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval, which holds for few hits, too."""
    centre = (hits + Z_95**2 / 2) / (size + Z_95**2)
    half = Z_95 * np.sqrt(np.maximum(hits * (size - hits), 0) / size + Z_95**2 / 4) / (size + Z_95**2)
    return (centre - half).clip(0, 1), (centre + half).clip(0, 1)


def exact_test(hits: np.ndarray, sizes: np.ndarray) -> float:
    """Fisher's test of two sides, within strata: twice the smaller tail. The arrays are strata by sides.

    `exactTest` in templates/compare.js does the same for the pairs that a reader picks.
    """
    chances, lowest, observed = np.ones(1), 0, 0
    for (own, other), (size, other_size) in zip(np.rint(hits).tolist(), np.rint(sizes).tolist(), strict=True):
        total = own + other
        if not (size and other_size and total):
            continue
        mean = total * size / (size + other_size)
        width = 14 * min(mean, total - mean) ** 0.5 + 30  # What lies further out is below 1e-40.
        counts = np.arange(max(0, total - other_size, int(mean - width)), min(size, total, int(mean + width)) + 1)
        logs = -gammaln(np.array([counts, size - counts, total - counts, other_size - total + counts]) + 1).sum(0)
        ways = np.exp(logs - logs.max())
        chances, lowest, observed = np.convolve(chances, ways / ways.sum()), lowest + counts[0], observed + own
    counts = lowest + np.arange(len(chances))
    return min(1, 2 * chances[counts <= observed].sum(), 2 * chances[counts >= observed].sum())


def gap_interval(hits: np.ndarray, sizes: np.ndarray) -> tuple[float, float, float]:
    """The first side's share less the second's, by Mantel and Haenszel's weights, with Newcombe's interval."""
    weights = sizes.prod(1) / sizes.sum(1)
    weights /= weights.sum()
    shares, effective = weights @ (hits / sizes), 1 / (weights**2 @ (1 / sizes))
    low, high = share_interval(shares * effective, effective)
    gap = shares[0] - shares[1]
    return (
        gap,
        gap - np.hypot(shares[0] - low[0], high[1] - shares[1]),
        gap + np.hypot(high[0] - shares[0], shares[1] - low[1]),
    )


def saddlepoint_test(score: float, values: np.ndarray, sizes: np.ndarray, rates: np.ndarray) -> float:
    """The two-sided p-value of a sum of `values` over the hits, among `sizes` reviews that each hit at `rates`.

    The values are centred, so the sum's mean is 0. For a rare complaint the normal tail would be many times too small.
    This is Barndorff-Nielsen's approximation, with a correction for continuity.
    """
    values = values * np.sign(score) / (largest := np.abs(values).max())
    score, odds = (abs(score) - 0.5) / largest, logit(rates.clip(1e-12, 1 - 1e-12))
    low, high = 0.0, 60.0
    for _ in range(30):
        tilt = (low + high) / 2
        tilted = expit(odds + tilt * values)
        low, high = (tilt, high) if sizes @ (values * tilted) < score else (low, tilt)
    cumulant = sizes @ (np.logaddexp(0, odds + tilt * values) - np.logaddexp(0, odds))
    root = np.sqrt(2 * max(tilt * score - cumulant, 1e-12))
    spread = tilt * np.sqrt(sizes @ (values**2 * tilted * (1 - tilted)))
    # At the edge of what is possible the formula fails, and Chernoff's bound holds.
    return min(1, 2 * ndtr(-root - np.log(max(spread, 1e-12) / root) / root), 2 * np.exp(-(root**2) / 2))


def corrected(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction. It holds however the tests depend on each other."""
    order = np.argsort(p_values)
    result = np.empty(len(order))
    result[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return result.clip(max=1)


def sums_by(codes: np.ndarray, flags: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """For each column of `flags`, the weight of its rows under each of `count` codes."""
    sums = [np.bincount(codes[column], weights[column], count) for column in flags.T]
    return np.array(sums, float).reshape(flags.shape[1], count)


@dataclass
class Slopes:
    """All are NaN for a cause that the others, or the strata, determine."""

    values: np.ndarray
    margins: np.ndarray  # half the width of the 95% interval
    p_values: np.ndarray


def regress(causes: np.ndarray, outcome: np.ndarray, strata: np.ndarray, weights: np.ndarray) -> Slopes:
    """Least squares on boolean `causes`, with an intercept for each stratum. A weight is a number of reviews."""
    sizes = np.bincount(strata, weights).clip(1e-12)
    means = (sums_by(strata, causes, weights, len(sizes)) / sizes).T
    outcome = outcome - (np.bincount(strata, weights * outcome) / sizes)[strata]
    chunks = [slice(at, at + CHUNK) for at in range(0, len(outcome), CHUNK)]
    gram, moments = np.zeros((causes.shape[1],) * 2), np.zeros(causes.shape[1])
    for rows in chunks:
        design = causes[rows] - means[strata[rows]]
        gram += design.T @ (design * weights[rows, None])
        moments += design.T @ (outcome[rows] * weights[rows])
    inverse = np.linalg.pinv(gram.round(9), rtol=1e-10, hermitian=True)
    slopes, robust, residual = inverse @ moments, np.zeros(len(gram)), 0.0
    for rows in chunks:
        design = causes[rows] - means[strata[rows]]
        influence = design @ inverse
        squares = weights[rows] * (outcome[rows] - design @ slopes) ** 2
        leverage = (weights[rows] * (np.einsum("ij,ij->i", influence, design) + 1 / sizes[strata[rows]])).clip(max=0.99)
        robust += (squares / (1 - leverage) ** 2) @ influence**2
        residual += squares.sum()
    # Robust errors (HC3) vanish when a problem's few ratings happen to agree, so the classical ones are a floor.
    classical = np.diag(inverse) * residual / max(1, weights.sum() - len(gram) - len(np.unique(strata)))
    errors = np.sqrt(np.maximum(robust, classical)).clip(1e-9)
    slopes[~np.isclose(np.diag(inverse @ gram), 1)] = np.nan
    return Slopes(slopes, Z_95 * errors, 2 * ndtr(-abs(slopes / errors)))
