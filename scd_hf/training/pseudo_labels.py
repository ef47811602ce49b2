"""How many of the pool's words are targets, and which."""

import math

import torch

from scd_hf.modeling.decision import decide, target_log_odds, threshold_for
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.sampler import UNTAGGED
from scd_hf.training.settings import Settings

# Each word starts with this many mentions as a non-target, so that a rare word needs stronger evidence.
DOUBT = 10.0
# In a new domain, a tagger of a few sources is too doubtful. So its count includes the words above these log-odds.
COUNTED_FROM = -1.0


def expected_share(logits: torch.Tensor, shift: float = 0.0) -> float:
    """The mean of 1 − P(O), with `shift` added to each word's log-odds."""
    return float((target_log_odds(logits) + shift).sigmoid().mean())


def shift_to_usual(logits: torch.Tensor, usual_share: float) -> float:
    """A source with many targets, or with few, leaves that prior in the tagger's odds. This swaps it for a usual one.

    Only unsure words move, so the share ends about halfway to the usual one, and a sure tagger keeps its own.
    """
    return math.log(usual_share / max(expected_share(logits), 1e-6)) if usual_share else 0.0


def counted_share(logits: torch.Tensor, threshold: float = 0.0) -> float:
    return float((target_log_odds(logits) > threshold).float().mean())


def estimate_share(logits: torch.Tensor, settings: Settings, has_own_labels: bool) -> float:
    """A tagger that has learnt from the user's labels can be believed. Their own share cannot: it is chosen."""
    if has_own_labels:
        return counted_share(logits)
    shift = shift_to_usual(logits, settings.usual_share)
    if settings.share_from == "count":
        return counted_share(logits, COUNTED_FROM - shift)
    return expected_share(logits, shift)


def word_prior(logits: torch.Tensor, pool: EncodedText, settings: Settings) -> torch.Tensor:
    """What the whole pool says about each mention's word, in log-odds."""
    # The product as a whole reads like a target, but it is what all reviews are about. It shows in "this laptop".
    prior = -settings.product_penalty * word_mean(pool.follows_this.float(), pool.word_ids)
    if settings.pool_mentions:
        prior += settings.mention_weight * word_log_odds(target_log_odds(logits).sigmoid(), pool.word_ids)
    return prior


def pseudo_labels(
    logits: torch.Tensor,
    lengths: torch.Tensor,
    prior: torch.Tensor | float,
    share: float,
    abstain: float = 0.0,
    word_classes: torch.Tensor | None = None,
) -> torch.Tensor:
    """The model's own decision, but for the `prior`. It marks the same `share` however sure the student grows.

    A word gets no tag if its log-odds are within `abstain` of the threshold: that is where most mistakes are.
    """
    log_odds = target_log_odds(logits) + prior
    margin = log_odds - threshold_for(log_odds, share)
    return decide(logits, lengths, margin, word_classes).argmax(1).masked_fill(margin.abs() < abstain, UNTAGGED)


def type_logits(logits: torch.Tensor) -> torch.Tensor:
    return torch.logaddexp(logits[:, 1::2], logits[:, 2::2])


def word_log_odds(probabilities: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    """For each mention, the evidence of all its word's mentions. It is steadier than that of one."""
    return torch.logit(word_mean(probabilities, word_ids), eps=1e-6)


def word_mean(values: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    return (word_ids.bincount(weights=values) / (word_ids.bincount() + DOUBT))[word_ids]


def changed_share(before: torch.Tensor, after: torch.Tensor) -> float:
    """The share of labels that differ, among the words in a target before or after: most others never change."""
    return float((before != after).sum() / ((before > 0) | (after > 0)).sum().clamp(min=1))
