"""Softmax regression with a normal prior, on top of log-odds that are known already."""

import numpy as np
from scipy.optimize import minimize


def fit_softmax(
    vectors: np.ndarray,
    logits: np.ndarray,
    classes: np.ndarray,
    weight_spread: float,
    bias_spread: float,
    example_weights: np.ndarray | float = 1,
) -> np.ndarray:
    """For each class, the weights and then the bias to add to its `logits`. The spreads are the prior's."""
    spreads = np.r_[np.full(vectors.shape[1], weight_spread), bias_spread]
    features = np.c_[vectors, np.ones(len(vectors))] * spreads
    basis, coordinates = np.linalg.qr(features.T)  # The weights lie in the span of the examples, which may be few.
    wanted = np.eye(logits.shape[1])[classes]
    counts = np.reshape(example_weights, (-1, 1))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        odds = logits + coordinates.T @ flat.reshape(len(coordinates), -1)
        odds -= odds.max(1, keepdims=True)
        odds -= np.log(np.exp(odds).sum(1, keepdims=True))
        gradient = coordinates @ (counts * (np.exp(odds) - wanted))
        return flat @ flat / 2 - (counts * wanted * odds).sum(), flat + gradient.ravel()

    best = minimize(loss, np.zeros(len(coordinates) * logits.shape[1]), jac=True, method="L-BFGS-B", tol=1e-4).x
    return ((basis @ best.reshape(len(coordinates), -1)).T * spreads).astype(np.float32)
