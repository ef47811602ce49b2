"""Group unit vectors, and choose a few that stand for a group."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scd_hf.problems.encoder import unit

NEIGHBOURS = 8
REFINEMENTS = 8


def cluster(vectors: np.ndarray, most: int) -> list[np.ndarray]:
    """The members of each group, by Ward's linkage and then k-means."""
    if len(vectors) < 2:
        return members(np.zeros(len(vectors)))
    # Moving each vector towards its neighbours takes out some of its phrasing.
    similarities = vectors @ vectors.T
    neighbours = min(NEIGHBOURS, 1 + len(vectors) // 40)
    similarities *= similarities >= np.partition(similarities, -neighbours)[:, [-neighbours]]
    smooth = unit(similarities @ vectors)
    tree = linkage(np.sqrt(squareform(2 - 2 * smooth @ smooth.T, checks=False).clip(0)), "ward")
    groups = members(fcluster(tree, most, "maxclust"))
    for _ in range(REFINEMENTS):
        groups = members((vectors @ centres(vectors, groups).T).argmax(1))
    return groups


def join(distances: np.ndarray, most: int) -> list[np.ndarray]:
    """Sets of those within a distance of 1, or more to leave `most`. By average linkage, so that none snowballs."""
    if len(distances) < 2:
        return members(np.zeros(len(distances)))
    tree = linkage(squareform(distances.clip(0), checks=False), "average")
    return members(min(fcluster(tree, 1, "distance"), fcluster(tree, most, "maxclust"), key=max))


def members(numbers: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]


def centres(vectors: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    return unit(np.array([vectors[at].sum(0) for at in groups]).reshape(len(groups), vectors.shape[1]))


def cohesion(vectors: np.ndarray) -> float:
    """The mean similarity of two of them."""
    total = vectors.sum(0)
    return float(total @ total - len(vectors)) / (len(vectors) * (len(vectors) - 1)) if len(vectors) > 1 else 1.0


def density(vectors: np.ndarray) -> np.ndarray:
    """How near each one's neighbours are."""
    return np.partition(vectors @ vectors.T, -NEIGHBOURS)[:, -NEIGHBOURS:].mean(1)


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
