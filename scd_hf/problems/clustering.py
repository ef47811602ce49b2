"""Group unit vectors, and choose a few that stand for a group."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scd_hf.problems.encoder import unit

NEIGHBOURS = 8
REFINEMENTS = 8


class Tree:
    """Ward's linkage, after each vector has moved towards its neighbours, which takes out some of its phrasing."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors
        self._linkage = None
        if len(vectors) > 1:
            similarities = vectors @ vectors.T
            neighbours = min(NEIGHBOURS, 1 + len(vectors) // 40)
            similarities *= similarities >= np.partition(similarities, -neighbours)[:, [-neighbours]]
            smooth = unit(similarities @ vectors)
            self._linkage = linkage(np.sqrt(squareform(2 - 2 * smooth @ smooth.T, checks=False).clip(0)), "ward")

    def cut(self, most: int, same: float) -> list[np.ndarray]:
        """The members of at most `most` groups, the largest first. Groups that are more alike than `same` join."""
        if self._linkage is None:
            return [np.arange(len(self._vectors))][: len(self._vectors)]
        groups = fcluster(self._linkage, most, "maxclust")
        while True:
            for _ in range(REFINEMENTS):  # As counting will do.
                groups = (self._vectors @ self._centres(groups).T).argmax(1)
            groups = np.unique(groups, return_inverse=True)[1]
            centres = self._centres(groups)
            alike = np.triu(centres @ centres.T, 1)
            if alike.max() <= same:
                return sorted((np.flatnonzero(groups == group) for group in range(len(centres))), key=len, reverse=True)
            kept, joined = np.unravel_index(alike.argmax(), alike.shape)
            groups[groups == joined] = kept

    def _centres(self, groups: np.ndarray) -> np.ndarray:
        return unit((np.unique(groups)[:, None] == groups).astype(np.float32) @ self._vectors)


def exemplars(vectors: np.ndarray, penalties: np.ndarray, count: int) -> list[int]:
    """Those whose sum points most nearly where the sum of all does, chosen one by one."""
    centre, total = unit(vectors.sum(0)), np.zeros_like(vectors[0])
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        fit = unit(total + vectors) @ centre - penalties
        fit[chosen] = -np.inf
        chosen.append(int(fit.argmax()))
        total += vectors[chosen[-1]]
    return chosen
