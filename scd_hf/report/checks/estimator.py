"""From a random sample of sentences to the number of reviews that make each point: a stratified estimate.

A *finding* is a topic or a problem, on the side of the complaints or of the praise. For each, the report's decisions
sort all sentences into strata. The sample says how often the report is wrong in each stratum, and a review counts if
any of its sentences truly makes the point. So a sample that shows no error leaves every count as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

# A sentence is counted for the finding, as the only one of its review or as one of several. Or it is not, and stands
# beside one that is, or makes another point of the same polarity, or neither.
ALONE, REPEATED, BESIDE, SAME_POLARITY, REST = range(5)
STRATA = 5
COUNTED, UNCOUNTED = slice(BESIDE), slice(BESIDE, None)
DRAWS = 1000
# A finding's log-odds of an error differ from those of all findings by an offset with a logistic prior. Its tails are
# long, so a finding that is unlike the others shows after few answers.
OFFSETS = np.linspace(-10, 10, 161)
OFFSET_SCALE = 1.2
# Sentences that make one point tend to share a review, and single cards cannot show how much. So a review's n sentences
# count as n ** (1 - x) independent ones. The estimate takes this x, and the draws any from 0 to twice as much.
DEPENDENCE = 0.3
# The share of a correction's variance that is taken for noise in shrinking it.
NOISE_SHARE = 0.6
# A 95% interval leaves out this much on each side. With 0.025, leading findings were covered too seldom.
TAIL = 0.0125
LEADING = 10
ESTIMATES = ["estimate", "estimate_low", "estimate_high"]
RANKS = ["best_rank", "worst_rank"]


@dataclass(frozen=True)
class Population:
    """All sentences. Each array has an entry for each."""

    reviews: np.ndarray  # numbered from 0
    is_open: np.ndarray  # It has no answer, and might make a point.
    weights: np.ndarray  # in proportion to 1 / the chance of being drawn, and 0 outside the sample


@dataclass(frozen=True)
class Finding:
    """What the estimate needs to know of one topic or problem."""

    confirmed: int  # reviews in which an answer says so
    sentences: int  # that the report counted before any answer
    answers: int  # of the sample, on sentences that were or should have been counted
    errors: np.ndarray  # in the sample, for each stratum
    trials: np.ndarray
    shapes: np.ndarray  # of the other reviews: each distinct row of open sentences by stratum
    reviews_of_shapes: np.ndarray

    @property
    def count(self) -> int:
        """Of reviews, if the report is right wherever there is no answer."""
        return self.confirmed + self.reviews_of_shapes[self.shapes[:, COUNTED].any(1)].sum()


def observe(population: Population, before: np.ndarray, after: np.ndarray, has_polarity: np.ndarray) -> Finding:
    """`before` and `after` flag the finding's sentences in the report without and with the answers.

    Of `after`, only the answered sentences are read. So what was learnt from the sample never grades itself.
    """
    reviews = population.reviews
    in_review = np.bincount(reviews, before)[reviews]
    strata = np.select(
        [before & (in_review == 1), before, in_review > 0, has_polarity], [ALONE, REPEATED, BESIDE, SAME_POLARITY], REST
    )
    sample = np.flatnonzero(population.weights)
    weights = (strata[sample] == np.arange(STRATA)[:, None]) * population.weights[sample]
    errors, trials = effective_counts(weights, before[sample] != after[sample])

    confirmed = np.unique(reviews[after & ~population.is_open])
    is_unknown = population.is_open & ~np.isin(reviews, confirmed)
    shapes, sizes = _shapes(reviews[is_unknown], strata[is_unknown])
    answers = int(np.count_nonzero(before[sample] | after[sample]))
    return Finding(len(confirmed), int(before.sum()), answers, errors, trials, shapes, sizes)


def estimate_counts(findings: Sequence[Finding], growth: float = 1) -> pd.DataFrame:
    """A row for each finding, with its ESTIMATES in reviews and the RANKS that it may have. Give the largest first.

    With a `growth`, it is as if a sample so many times as large had shown the same.
    """
    generator = np.random.default_rng(0)
    model = _ErrorModel(findings, growth)
    expected = [
        _reviews(finding, rates[:, None], np.array([DEPENDENCE]))[0][0]
        for finding, rates in zip(findings, model.expected_rates(), strict=True)
    ]
    dependence = 2 * DEPENDENCE * generator.beta(0.5, 0.5, DRAWS)
    draws = np.empty((len(findings), DRAWS))
    for row, finding, rates in zip(draws, findings, model.draw_rates(generator), strict=True):
        mean, variance = _reviews(finding, rates, dependence)
        most = finding.confirmed + finding.reviews_of_shapes.sum()
        row[:] = generator.normal(mean, np.sqrt(variance)).round().clip(finding.confirmed, most)

    counts = np.array([finding.count for finding in findings])
    estimates = np.rint(counts + _shrunk(np.array(expected) - counts, draws.var(1)))
    low, high = _interval(draws)
    best, _ = _interval((draws[:, None] < draws).sum(1) + 1)
    _, worst = _interval((draws[:, None] <= draws).sum(1))
    columns = np.c_[estimates, np.minimum(low, estimates), np.maximum(high, estimates), best, worst]
    return pd.DataFrame(columns.astype(int), columns=[*ESTIMATES, *RANKS])


def effective_counts(weights: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, the hits and trials of an unweighted sample that says as much (Kish's effective size)."""
    total = weights.sum(-1)
    scale = total / (weights**2).sum(-1).clip(1e-300)
    return (weights * flags).sum(-1) * scale, total * scale


class _ErrorModel:
    """A few answers say little about one finding's errors, and more about those of all findings together.

    So each stratum has a pooled rate, and each finding two offsets from those: for what it wrongly counts, and for what
    it misses. The arrays are findings by strata.
    """

    def __init__(self, findings: Sequence[Finding], growth: float) -> None:
        self.errors = growth * np.array([finding.errors for finding in findings])
        self.trials = growth * np.array([finding.trials for finding in findings])
        # Where a review shows nothing of a finding, a large one is missed more often than a small one.
        sizes = np.array([finding.sentences + 1 for finding in findings])
        self.exposure = np.ones(self.errors.shape)
        self.exposure[:, SAME_POLARITY:] = (1 + sizes / sizes.mean())[:, None] / 2
        self.all_errors, self.all_trials = self.errors.sum(0), (self.exposure * self.trials).sum(0)

    def expected_rates(self) -> np.ndarray:
        """They are 0 in a stratum where the sample shows no error."""
        pooled = self.all_errors / self.all_trials.clip(1e-9)
        rates = np.empty(self.errors.shape)
        for side in (COUNTED, UNCOUNTED):
            log_odds, posterior = self._posterior(pooled, side)
            rates[:, side] = (expit(log_odds) * posterior[:, None]).sum(-1)
        return rates * (self.all_errors > 0)

    def draw_rates(self, generator: np.random.Generator) -> np.ndarray:
        """Findings by strata by draws. Jeffreys' prior allows for errors that the sample happened not to show."""
        wrong, right = self.all_errors + 0.5, (self.all_trials - self.all_errors).clip(0) + 0.5
        pooled = generator.beta(wrong, right, (DRAWS, STRATA)).T
        log_odds = _log_odds(self.exposure[..., None] * pooled)
        for side in (COUNTED, UNCOUNTED):
            _, posterior = self._posterior(wrong / (wrong + right), side)
            log_odds[:, side] += np.array([generator.choice(OFFSETS, DRAWS, p=own) for own in posterior])[:, None]
        return expit(log_odds)

    def _posterior(self, pooled: np.ndarray, side: slice) -> tuple[np.ndarray, np.ndarray]:
        """For each of the OFFSETS, the log-odds of an error in the side's strata, and the offset's probability."""
        log_odds = _log_odds(self.exposure * pooled)[:, side, None] + OFFSETS
        errors, trials = self.errors[:, side, None], self.trials[:, side, None]
        log_likelihood = (errors * log_odds - trials * np.logaddexp(0, log_odds)).sum(1)
        log_prior = OFFSETS / OFFSET_SCALE - 2 * np.logaddexp(0, OFFSETS / OFFSET_SCALE)
        return log_odds, softmax(log_prior + log_likelihood, axis=1)


def _log_odds(rates: np.ndarray) -> np.ndarray:
    return logit(rates.clip(1e-9, 0.95))


def _reviews(finding: Finding, rates: np.ndarray, dependence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the number of reviews, for each column of error `rates` and its `dependence`."""
    shapes, rates = finding.shapes, rates.clip(1e-12, 1 - 1e-12)
    counted = shapes[:, COUNTED].sum(1, keepdims=True).clip(1)
    other_points = shapes[:, BESIDE:REST].sum(1, keepdims=True).clip(1)
    log_all_wrong = shapes[:, COUNTED] @ np.log(rates[COUNTED]) * counted**-dependence
    log_none_missed = shapes[:, UNCOUNTED] @ np.log1p(-rates[UNCOUNTED]) * other_points**-dependence
    makes_point = 1 - np.exp(log_all_wrong + log_none_missed)
    sizes = finding.reviews_of_shapes
    return finding.confirmed + sizes @ makes_point, sizes @ (makes_point * (1 - makes_point))


def _shrunk(corrections: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """James and Stein's rule: as far as the leading corrections are noise, all are drawn back towards 0.

    Without it, a small sample spoils counts that were good. As Efron and Morris advise, none is drawn back by more than
    its standard deviation.
    """
    noise = NOISE_SHARE * variances[:LEADING].sum()
    share = min(1, noise / max((corrections[:LEADING] ** 2).sum(), 1e-9))
    return corrections - np.sign(corrections) * np.minimum(share * abs(corrections), np.sqrt(variances))


def _interval(draws: np.ndarray) -> np.ndarray:
    return np.quantile(draws, [TAIL, 1 - TAIL], axis=-1, method="nearest")


def _shapes(reviews: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reviews with as many sentences in each stratum are alike. The distinct rows of counts, and their numbers."""
    cells = np.bincount(reviews * STRATA + strata, minlength=(reviews.max(initial=0) + 1) * STRATA)
    rows = cells.reshape(-1, STRATA)
    rows = rows[rows.any(1)]
    codes, _ = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(rows), index=False))
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    return rows[firsts], sizes
