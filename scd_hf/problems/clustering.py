"""Group unit vectors, and choose a few that stand for a group."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from scd_hf.problems.encoder import unit

REFINEMENTS = 10


def cluster(vectors: np.ndarray, most: int, same: float) -> list[np.ndarray]:
    """The members of at most `most` groups, none of whose centres have a similarity above `same`."""
    if len(vectors) < 2:
        return [np.arange(len(vectors))][: len(vectors)]
    distances = np.sqrt((2 - 2 * (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]).clip(0))
    groups = fcluster(linkage(distances, "ward"), most, "maxclust")
    while True:
        for _ in range(REFINEMENTS):
            groups = (vectors @ _centres(vectors, groups).T).argmax(1)
        groups = np.unique(groups, return_inverse=True)[1]
        centres = _centres(vectors, groups)
        alike = np.triu(centres @ centres.T, 1)
        if alike.max() <= same:
            return [np.flatnonzero(groups == group) for group in range(len(centres))]
        kept, joined = np.unravel_index(alike.argmax(), alike.shape)
        groups[groups == joined] = kept


def exemplars(vectors: np.ndarray, count: int) -> list[int]:
    """Those whose sum points most nearly where the sum of all does, chosen one by one."""
    centre, total = unit(vectors.sum(0)), np.zeros_like(vectors[0])
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        fit = unit(total + vectors) @ centre
        fit[chosen] = -np.inf
        chosen.append(int(fit.argmax()))
        total += vectors[chosen[-1]]
    return chosen


def _centres(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return unit((np.unique(groups)[:, None] == groups).astype(np.float32) @ vectors)
