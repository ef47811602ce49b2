"""From a random sample of sentences to the number of reviews that make each point: a stratified estimate.

For one finding, the model's decisions sort all sentences into strata. The sample says how often a stratum's sentences
truly make the point, and a review counts if any of its sentences does. Every result is a set of draws from the
posterior, whose quantiles are the intervals.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

STRATA = range(7)
# A sentence is placed in the finding, as the only one of its review, one of two, or one of more; it stands beside one
# that is, or beside several; it has the finding's polarity; or none of these. A lone one is wrong far more often.
ALONE, ONE_OF_TWO, ONE_OF_MORE, BESIDE_ONE, BESIDE_SEVERAL, SAME_POLARITY, REST = STRATA
DRAWS = 1000
LOG_ODDS = np.linspace(-14, 8, 221)
# How fast the prior of a stratum's log-odds falls below and above what all findings show together. Both tails are long,
# so a finding that is unlike the others shows after few answers.
PRIOR_SLOPES = 0.5, 0.75
# Sentences that make one point tend to share a review, and single cards cannot show how much. So a review's n sentences
# count as n ** (1 - x) independent ones, where each draw takes an x between 0 and this. The draws favour
# both ends, so that the intervals also hold there.
MAX_DEPENDENCE = 0.5
# A 95% interval leaves out this much on each side. With 0.025, leading findings were covered too seldom.
TAIL = 0.0125
ESTIMATES = ["estimate", "estimate_low", "estimate_high"]
RANKS = ["best_rank", "worst_rank"]


@dataclass(frozen=True)
class Checked:
    """The sentences that a person has answered. `truth` and `strata` are findings by those sentences."""

    sentences: np.ndarray
    weights: np.ndarray  # in proportion to 1 / the chance of being drawn, and 0 for one that was not drawn at random
    truth: np.ndarray
    strata: np.ndarray  # by a model that has not learnt from the sentence's answer


def strata_of(reviews: np.ndarray, placed: np.ndarray, has_polarity: np.ndarray) -> np.ndarray:
    """Findings by sentences, as `placed` is. `reviews` numbers each sentence's review from 0."""
    strata = np.tile(np.where(has_polarity, SAME_POLARITY, REST).astype(np.int8), (len(placed), 1))
    for row, flags in zip(strata, placed, strict=True):
        in_review = np.bincount(reviews, flags)[reviews]
        row[in_review == 1], row[in_review > 1] = BESIDE_ONE, BESIDE_SEVERAL
        row[flags] = np.minimum(ALONE + in_review[flags] - 1, ONE_OF_MORE)
    return strata


def interval(draws: np.ndarray) -> np.ndarray:
    """The estimate and the two ends of its 95% interval, for each row."""
    return np.quantile(draws, [0.5, TAIL, 1 - TAIL], axis=-1, method="nearest")


def estimate_table(draws: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """By name: the ESTIMATES, and the RANKS that each may have. The largest comes first."""
    best, worst = interval((draws[:, None] < draws).sum(1) + 1)[1], interval((draws[:, None] <= draws).sum(1))[2]
    table = pd.DataFrame(np.c_[interval(draws).T, best, worst], names, [*ESTIMATES, *RANKS]).astype(int)
    return table.sort_values("estimate", ascending=False, kind="stable")


def draw_counts(reviews: np.ndarray, strata: np.ndarray, checked: Checked, more: float = 1) -> np.ndarray:
    """Findings by draws. With `more`, it is as if a sample so many times as large had shown the same."""
    generator = np.random.default_rng(0)
    # A sentence of a long review adds less to a count, so it has less say in the rates.
    weights = checked.weights * np.bincount(reviews)[reviews[checked.sentences]] ** -0.25
    rates = _draw_rates(checked, weights, (strata < BESIDE_ONE).sum(1), more, generator)
    dependence = MAX_DEPENDENCE * generator.beta(0.5, 0.5, DRAWS).astype(np.float32)
    is_open = np.ones(len(reviews), bool)
    is_open[checked.sentences] = False
    counts = np.empty((len(strata), DRAWS))
    for finding, log_misses in enumerate(np.log1p(-rates).astype(np.float32)):
        certain = np.unique(reviews[checked.sentences[checked.truth[finding]]])
        unknown = is_open & ~np.isin(reviews, certain)
        shapes, sizes = _shapes(reviews[unknown], strata[finding, unknown])
        log_none = np.zeros((len(shapes), DRAWS), np.float32)
        for part in (slice(BESIDE_ONE), slice(BESIDE_ONE, None)):
            lengths, index = np.unique(shapes[:, part].sum(1).clip(1), return_inverse=True)
            log_none += (shapes[:, part] @ log_misses[part]) * (lengths[:, None] ** -dependence)[index]
        none = np.exp(log_none)
        mean, variance = sizes @ (1 - none), sizes @ (none * (1 - none))
        unchecked = mean + np.sqrt(variance) * generator.standard_normal(DRAWS)
        counts[finding] = len(certain) + unchecked.round().clip(0, sizes.sum())
    return counts


def _shapes(reviews: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reviews with as many sentences in each stratum are alike. The distinct rows of counts, and their numbers."""
    cells = np.bincount(reviews * len(STRATA) + strata, minlength=(reviews.max(initial=0) + 1) * len(STRATA))
    rows = cells.reshape(-1, len(STRATA))
    rows = rows[rows.any(1)]
    codes, _ = pd.factorize(np.ravel_multi_index(tuple(rows.T), rows.max(0, initial=0) + 1))
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    return rows[firsts].astype(np.float32), sizes


def _draw_rates(
    checked: Checked, weights: np.ndarray, sizes: np.ndarray, more: float, generator: np.random.Generator
) -> np.ndarray:
    """Findings by strata by draws. `sizes` are the sentences that the model places in each finding."""
    in_stratum = checked.strata[:, None] == np.array(STRATA)[:, None]
    hits, trials = effective_counts(in_stratum * weights, checked.truth[:, None])
    # A few answers say little of one finding's misses, but more of all findings' together. Where the model sees nothing
    # of a finding, a large one is missed more often than a small one.
    relative = np.ones(hits.shape)
    relative[:, SAME_POLARITY:] = (1 + (sizes + 1) / (sizes + 1).mean())[:, None] / 2
    usual = (hits.sum(0) + 0.5) / ((relative * trials).sum(0) + 1)
    distance = LOG_ODDS - logit((relative * usual).clip(1e-4, 0.95))[..., None]
    log_prior = PRIOR_SLOPES[0] * distance - sum(PRIOR_SLOPES) * np.logaddexp(0, distance)
    log_posterior = log_prior + more * (hits[..., None] * LOG_ODDS - trials[..., None] * np.logaddexp(0, LOG_ODDS))
    density = np.exp(log_posterior - log_posterior.max(-1, keepdims=True)).reshape(-1, len(LOG_ODDS))
    below = (density.cumsum(1) - density / 2) / density.sum(1, keepdims=True)
    quantiles = (np.arange(DRAWS) + 0.5) / DRAWS
    draws = [np.interp(generator.permutation(quantiles), cumulative, LOG_ODDS) for cumulative in below]
    return expit(draws).reshape(*hits.shape, DRAWS)


def effective_counts(weights: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, the hits and trials of an unweighted sample that says as much (Kish's effective size)."""
    total = weights.sum(-1)
    scale = total / (weights**2).sum(-1).clip(1e-300)
    return (weights * flags).sum(-1) * scale, total * scale
