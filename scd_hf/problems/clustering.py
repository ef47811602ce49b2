"""Group unit vectors, and choose a few that stand for a group."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scd_hf.problems.encoder import unit

K_MEANS_RUNS = 40
K_MEANS_STEPS = 6
# Two groups are one if k-means puts their members together in this share of its runs.
MIN_AGREEMENT = 0.3
MIN_EXEMPLARS = 3


def consensus_clusters(vectors: np.ndarray, k: int) -> list[np.ndarray]:
    """The members of each group, the largest first.

    One clustering changes much when a few vectors do. What many k-means runs agree on does not (Fred and Jain, 2005).
    """
    if len(vectors) < 2:
        return [np.arange(len(vectors))] * len(vectors)
    random = np.random.default_rng(0)
    memberships = np.hstack([_k_means(vectors, min(k, len(vectors)), random) for _ in range(K_MEANS_RUNS)])
    agreement = squareform(memberships @ memberships.T, checks=False) / K_MEANS_RUNS
    numbers = fcluster(linkage(1 - agreement, "average"), 1 - MIN_AGREEMENT, "distance")
    return sorted((np.flatnonzero(numbers == number) for number in np.unique(numbers)), key=len, reverse=True)


def exemplars(vectors: np.ndarray, centre: np.ndarray, count: int) -> list[int]:
    """Up to `count` whose sum points most nearly to the `centre`, chosen one by one while that gets nearer."""
    total = np.zeros_like(centre)
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        fit = unit(total + vectors) @ centre
        fit[chosen] = -np.inf
        if len(chosen) >= MIN_EXEMPLARS and fit.max() < unit(total) @ centre:
            break
        chosen.append(int(fit.argmax()))
        total += vectors[chosen[-1]]
    return chosen


def _k_means(vectors: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    """A row for each vector, with a 1 in the column of its cluster."""
    centres = vectors[random.choice(len(vectors), k, replace=False)]
    for _ in range(K_MEANS_STEPS):
        memberships = np.eye(k, dtype=np.float32)[(vectors @ centres.T).argmax(1)]
        centres = unit(memberships.T @ vectors)
    return memberships
