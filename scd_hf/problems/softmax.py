"""Learn from a few answers without forgetting the codebook: a softmax regression on top of its log-odds."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from scd_hf.problems.encoder import SentenceEncoder

# The prior's standard deviation, in log-odds, of a weight and of a class's bias.
WEIGHT_SPREAD = 2.5
BIAS_SPREAD = 1.0


class Adjustment:
    """What to add to the `logits` that the codebook gives, so that the `texts` get their `classes`."""

    def __init__(self, encoder: SentenceEncoder, texts: Iterable[str], logits: np.ndarray, classes: np.ndarray) -> None:
        self.encoder = encoder
        features = np.c_[WEIGHT_SPREAD * encoder(texts), np.full(len(classes), BIAS_SPREAD)]
        wanted = np.eye(logits.shape[1])[classes]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = log_softmax(logits + features @ flat.reshape(features.shape[1], -1), axis=1)
            gradient = features.T @ (np.exp(log_odds) - wanted)
            return flat @ flat / 2 - (wanted * log_odds).sum(), flat + gradient.ravel()

        start = np.zeros(features.shape[1] * logits.shape[1])
        weights = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5).x.reshape(features.shape[1], -1)
        self._weights, self._bias = (WEIGHT_SPREAD * weights[:-1].T).astype(np.float32), BIAS_SPREAD * weights[-1]

    def __call__(self, texts: Iterable[str]) -> np.ndarray:
        return self.encoder.dot(texts, self._weights) + self._bias
