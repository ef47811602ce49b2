"""How many of the target domain's words lie in a target. Without labels, the teacher must estimate it."""

import math

import torch

from scd_hf.modeling.decision import target_log_odds
from scd_hf.training.settings import Settings

# In a new domain a tagger is too doubtful. The words above these log-odds are likely targets, or possible ones.
LIKELY_FROM, POSSIBLE_FROM = -1.0, -3.0


def estimate_rate(logits: torch.Tensor, settings: Settings, source_count: int, marks_opinion_targets: bool) -> float:
    """The target rate, from the teacher's `logits` on the unlabelled text."""
    # Each further source leaves less that is new to the tagger, and so less doubt to make up for.
    doubt = 1 / max(source_count, 1)
    if settings.rate_estimate == "usual":
        if not (marks_opinion_targets and settings.usual_share):  # Of other spans, no rate is usual.
            return counted_rate(logits, doubt * LIKELY_FROM)
        # A teacher finds too little in a distant domain and plenty in a near one, so its count gives only bounds.
        sure, possible = counted_rate(logits), counted_rate(logits, doubt * POSSIBLE_FROM)
        return min(max(settings.usual_share, sure), possible)
    shift = shift_to_usual(logits, settings.usual_share)
    if settings.rate_estimate == "mean":
        return expected_rate(logits, shift)
    if settings.rate_estimate == "scaled-count":
        return counted_rate(logits, doubt * LIKELY_FROM - shift)
    return counted_rate(logits, LIKELY_FROM - shift)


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
