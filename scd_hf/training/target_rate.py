"""How many of the target domain's words lie in a target. Without labels, the teacher must estimate it."""

import math

import torch

from scd_hf.modeling.decision import target_log_odds
from scd_hf.training.settings import Settings

# In a new domain, a tagger of one source is too doubtful. So its count includes the words above these log-odds.
COUNTED_FROM = -1.0


def estimate_rate(logits: torch.Tensor, settings: Settings, source_count: int, has_target_labels: bool) -> float:
    """A tagger that has learnt from the user's labels can be believed. Their own rate cannot: they were chosen."""
    if has_target_labels:
        return counted_rate(logits)
    shift = shift_to_usual(logits, settings.usual_share)
    if settings.rate_estimate == "mean":
        return expected_rate(logits, shift)
    # Each further source leaves less that is new to the tagger, and so less doubt to make up for.
    scale = max(source_count, 1) if settings.rate_estimate == "scaled-count" else 1
    return counted_rate(logits, COUNTED_FROM / scale - shift)


def counted_rate(logits: torch.Tensor, threshold: float = 0.0) -> float:
    return float((target_log_odds(logits) > threshold).float().mean())


def expected_rate(logits: torch.Tensor, shift: float = 0.0) -> float:
    """The mean of 1 − P(O), with `shift` added to each word's log-odds."""
    return float((target_log_odds(logits) + shift).sigmoid().mean())


def shift_to_usual(logits: torch.Tensor, usual_rate: float) -> float:
    """A source with many targets, or with few, leaves that prior in the tagger's odds. This swaps it for a usual one.

    Only unsure words move, so the rate ends about halfway to the usual one, and a sure tagger keeps its own.
    """
    return math.log(usual_rate / max(expected_rate(logits), 1e-6)) if usual_rate else 0.0
