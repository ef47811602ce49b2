"""Key points: the places where many statements say the same (Bar-Haim et al., 2020)."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from scd_hf.problems.encoder import unit

# A statement says what a key point says from this similarity on.
KEY_POINT_SIMILARITY = 0.7
# Statements near that edge count in part, so that no choice turns on one of them.
EDGE_WIDTH = 0.03
# Two key points that are more alike than this are one.
SAME_KEY_POINT = 0.75


def key_points(vectors: np.ndarray, known: np.ndarray, scale: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each key point's centre and members. The next is always the one that covers the most of what is left.

    Args:
        vectors: Of the statements.
        known: The centres of key points that are not to be found again.
        scale: The encoder's.
    """

    def coverage(centres: np.ndarray) -> np.ndarray:
        return expit((centres @ vectors.T / scale - KEY_POINT_SIMILARITY) / EDGE_WIDTH)

    # Each statement is a candidate, moved to the mean of its neighbours to take out its own phrasing.
    centres = unit(coverage(vectors) @ vectors)
    covers = coverage(centres)
    uncovered = 1 - coverage(known).max(0, initial=0)
    is_open = (centres @ known.T).max(1, initial=-1) < SAME_KEY_POINT
    while is_open.any():
        best = int(np.where(is_open, covers @ uncovered, -1).argmax())
        yield centres[best], np.flatnonzero((covers[best] >= 0.5) & (uncovered > 0.5))
        uncovered = np.minimum(uncovered, 1 - covers[best])
        is_open &= centres @ centres[best] < SAME_KEY_POINT
