"""How many of the pool's words are targets, and which."""

import math

import torch

from scd_hf.modeling.decision import DecisionRule, decide, target_log_odds, threshold_for
from scd_hf.settings import Settings
from scd_hf.training.corpus import Corpus

# Each word starts with this many mentions as a non-target, so that a rare word needs stronger evidence.
DOUBT = 10.0
GREATEST_SHIFT = 2.0


def expected_share(logits: torch.Tensor, shift: float = 0.0) -> float:
    """The mean of 1 − P(O), with `shift` added to each word's log-odds."""
    return float((target_log_odds(logits) + shift).sigmoid().mean())


def shift_to_usual(logits: torch.Tensor, usual_share: float) -> float:
    """A source with many targets, or with few, leaves that prior in the tagger's odds. This swaps it for a usual one.

    Only unsure words move, so the share ends about halfway to the usual one, and a sure tagger keeps its own.
    """
    return math.log(usual_share / max(expected_share(logits), 1e-6)) if usual_share else 0.0


def shift_to_labels(logits: torch.Tensor, in_target: torch.Tensor) -> float:
    """The shift under which the tagger expects as many target words in labelled sentences as they have.

    Their own share would mislead: sentences chosen for labelling are rich in targets.
    """
    shifts = torch.linspace(-GREATEST_SHIFT, GREATEST_SHIFT, 201).tolist()
    return min(shifts, key=lambda shift: abs(expected_share(logits, shift) - float(in_target.float().mean())))


def pseudo_labels(logits: torch.Tensor, pool: Corpus, rule: DecisionRule, settings: Settings) -> torch.Tensor:
    if not rule.is_fitted:
        return logits.argmax(1)
    scores = target_log_odds(logits)
    if settings.pool_mentions:
        scores = scores + word_log_odds(scores.sigmoid(), pool.word_ids)
    # The product as a whole reads like a target, but it is what all reviews are about. It shows in "this laptop".
    scores = scores - settings.product_penalty * word_mean(pool.follows_this.float(), pool.word_ids)
    # As many targets as ever, however sure the student grows: that keeps the rounds from drifting.
    margin = scores - threshold_for(scores, float(rule.share))
    return decide(logits, torch.from_numpy(pool.lengths), margin).argmax(1)


def word_log_odds(probabilities: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    """For each mention, the evidence of all its word's mentions. It is steadier than that of one."""
    return torch.logit(word_mean(probabilities, word_ids), eps=1e-6)


def word_mean(values: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    return (word_ids.bincount(weights=values) / (word_ids.bincount() + DOUBT))[word_ids]


def changed_share(before: torch.Tensor, after: torch.Tensor) -> float:
    """The share of labels that differ, among the words in a target before or after: most others never change."""
    return float((before != after).sum() / ((before > 0) | (after > 0)).sum().clamp(min=1))
