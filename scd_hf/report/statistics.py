"""Intervals, exact tests, and the correction for making many of them."""

import numpy as np
from scipy.special import gammaln, ndtr

Z_95 = 1.959964
# The chance that a part of the page points out anything at all when nothing differs. A page has three such parts.
FALSE_ALARM_RATE = 0.01


def share_interval(hits: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval, which holds for few hits, too."""
    centre = (hits + Z_95**2 / 2) / (size + Z_95**2)
    half = Z_95 * np.sqrt(hits * (size - hits) / size + Z_95**2 / 4) / (size + Z_95**2)
    return (centre - half).clip(0, 1), (centre + half).clip(0, 1)


def differs_from_rest(hits: np.ndarray, size: np.ndarray, all_hits: np.ndarray, all_size: int) -> np.ndarray:
    """The p-value of Fisher's exact test of a part against the rest: twice the smaller tail."""
    log_factorial = gammaln(np.arange(all_size + 1) + 1)  # Importing scipy.stats would take a fifth of the whole run.

    def log_choose(n: int, k: int | np.ndarray) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    def p_value(hits: int, size: int, all_hits: int) -> float:
        possible = np.arange(max(0, size + all_hits - all_size), min(size, all_hits) + 1)
        ways = log_choose(all_hits, possible) + log_choose(all_size - all_hits, size - possible)
        chances = np.exp(ways - log_choose(all_size, size))
        return min(1, 2 * chances[possible <= hits].sum(), 2 * chances[possible >= hits].sum())

    return np.array(list(map(p_value, hits, size, all_hits)), float)


def corrected(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction. It holds however the tests depend on each other."""
    order = np.argsort(p_values)
    result = np.empty(len(order))
    result[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return result.clip(max=1)


def regress(causes: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Least squares with an intercept: each column's slope, the half-width of its 95% interval, and its p-value.

    All are NaN for a column that the others determine.
    """
    design = np.c_[np.ones(len(outcome)), causes]
    gram = design.T @ design
    inverse = np.linalg.pinv(gram, rtol=1e-10, hermitian=True)
    influence = design @ inverse
    slopes = outcome @ influence
    squares = (outcome - design @ slopes) ** 2
    leverage = np.einsum("ij,ij->i", influence, design).clip(max=0.99)
    # Robust errors (HC3) vanish when a topic's few ratings happen to agree, so the classical ones are a floor.
    robust = np.einsum("i,ij,ij->j", squares / (1 - leverage) ** 2, influence, influence)
    classical = np.diag(inverse) * squares.sum() / max(1, len(outcome) - design.shape[1])
    errors = np.sqrt(np.maximum(robust, classical)).clip(1e-9)
    slopes[~np.isclose(np.diag(inverse @ gram), 1)] = np.nan
    return slopes[1:], Z_95 * errors[1:], 2 * ndtr(-abs(slopes / errors))[1:]
