"""Group unit vectors, and choose a few that stand for a group."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scd_hf.problems.encoder import unit

# With fewer runs, chance decides which groups merge, and the ranking changes with a few reviews.
K_MEANS_RUNS = 200
K_MEANS_STEPS = 4
# K-means reads only the main directions of the vectors. That is faster, and groups as well.
K_MEANS_DIMENSIONS = 48
# Two groups are one if k-means puts their members together in this share of its runs.
MIN_AGREEMENT = 0.25
MIN_EXEMPLARS = 3


def consensus_clusters(vectors: np.ndarray, k: int) -> list[np.ndarray]:
    """The members of each group, the largest first.

    One clustering changes much when a few vectors do. What many k-means runs agree on does not (Fred and Jain, 2005).
    """
    if len(vectors) < 2:
        return [np.arange(len(vectors))] * len(vectors)
    main_directions = np.linalg.svd(vectors, full_matrices=False).Vh[:K_MEANS_DIMENSIONS]
    reduced = vectors @ main_directions.T
    random = np.random.default_rng(0)
    runs_apart = np.zeros((len(vectors), len(vectors)), np.min_scalar_type(K_MEANS_RUNS))
    for _ in range(K_MEANS_RUNS):
        numbers = _k_means(reduced, min(k, len(vectors)), random).astype(np.min_scalar_type(k))
        runs_apart += numbers[:, None] != numbers
    disagreement = squareform(runs_apart, checks=False) / K_MEANS_RUNS
    numbers = fcluster(linkage(disagreement, "average"), 1 - MIN_AGREEMENT, "distance")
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
    """The number of each vector's cluster."""
    centres = vectors[random.choice(len(vectors), k, replace=False)]
    for _ in range(K_MEANS_STEPS):
        numbers = (vectors @ centres.T).argmax(1)
        memberships = np.eye(k, dtype=np.float32)[numbers]
        centres = unit(memberships.T @ vectors)
    return numbers
