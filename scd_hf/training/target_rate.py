"""How many of the target domain's words lie in a target. Without labels, the teacher must estimate it."""

import math

import torch

from scd_hf.modeling.decision import target_log_odds
from scd_hf.training.settings import Settings

# In a new domain, a tagger of a few sources is too doubtful. So its count includes the words above these log-odds.
COUNTED_FROM = -1.0


def estimate_rate(logits: torch.Tensor, settings: Settings, has_target_labels: bool) -> float:
    """A tagger that has learnt from the user's labels can be believed. Their own rate cannot: they were chosen."""
    if has_target_labels:
        return counted_rate(logits)
    shift = shift_to_usual(logits, settings.usual_share)
    if settings.rate_estimate == "count":
        return counted_rate(logits, COUNTED_FROM - shift)
    return (split_rate if settings.rate_estimate == "split" else expected_rate)(logits, shift)


def counted_rate(logits: torch.Tensor, threshold: float = 0.0) -> float:
    return float((target_log_odds(logits) > threshold).float().mean())


def expected_rate(logits: torch.Tensor, shift: float = 0.0) -> float:
    """The mean of 1 − P(O), with `shift` added to each word's log-odds."""
    return float((target_log_odds(logits) + shift).sigmoid().mean())


def split_rate(logits: torch.Tensor, shift: float = 0.0) -> float:
    """The upper class of the split that sets the words furthest apart (Otsu, 1979), however doubtful the tagger is.

    It splits the roots of the probabilities, on which a doubtful word lies nearer to the sure ones.
    """
    roots = (target_log_odds(logits) + shift).sigmoid().sqrt().sort().values.double()
    if (count := len(roots)) < 2:
        return counted_rate(logits)
    sums, below = roots.cumsum(0), torch.arange(1, count)
    distance = sums[:-1] / below - (sums[-1] - sums[:-1]) / (count - below)
    return 1 - int(below[(below * (count - below) * distance**2).argmax()]) / count


def shift_to_usual(logits: torch.Tensor, usual_rate: float) -> float:
    """A source with many targets, or with few, leaves that prior in the tagger's odds. This swaps it for a usual one.

    Only unsure words move, so the rate ends about halfway to the usual one, and a sure tagger keeps its own.
    """
    return math.log(usual_rate / max(expected_rate(logits), 1e-6)) if usual_rate else 0.0
