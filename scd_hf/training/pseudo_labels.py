"""Which of the unlabelled words are taken for targets."""

import torch

from scd_hf.modeling.decision import decide, target_log_odds, threshold_for
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.sampler import UNTAGGED
from scd_hf.training.settings import Settings

# Each word starts with this many mentions as a non-target, so that a rare word needs stronger evidence.
PRIOR_MENTIONS = 10.0


def word_prior(logits: torch.Tensor, text: EncodedText, settings: Settings) -> torch.Tensor:
    """What the whole text says about each mention's word, in log-odds."""
    # The product as a whole reads like a target, but it is what all reviews are about. It shows in "this laptop".
    prior = -settings.product_penalty * word_mean(text.follows_this.float(), text.word_ids)
    if settings.pool_mentions:
        prior += settings.mention_weight * word_log_odds(target_log_odds(logits).sigmoid(), text.word_ids)
    return prior


def pseudo_labels(
    logits: torch.Tensor,
    lengths: torch.Tensor,
    prior: torch.Tensor | float,
    rate: float,
    abstain: float = 0.0,
    word_classes: torch.Tensor | None = None,
) -> torch.Tensor:
    """The model's own decision, but for the `prior`. It marks the same `rate` however sure the student grows.

    A word gets no tag if its log-odds are within `abstain` of the threshold: that is where most mistakes are.
    """
    log_odds = target_log_odds(logits) + prior
    margin = log_odds - threshold_for(log_odds, rate)
    return decide(logits, lengths, margin, word_classes).argmax(1).masked_fill(margin.abs() < abstain, UNTAGGED)


def type_logits(logits: torch.Tensor) -> torch.Tensor:
    return torch.logaddexp(logits[:, 1::2], logits[:, 2::2])


def word_log_odds(probabilities: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    """For each mention, the evidence of all its word's mentions. It is steadier than that of one."""
    return torch.logit(word_mean(probabilities, word_ids), eps=1e-6)


def word_mean(values: torch.Tensor, word_ids: torch.Tensor) -> torch.Tensor:
    return (word_ids.bincount(weights=values) / (word_ids.bincount() + PRIOR_MENTIONS))[word_ids]


def changed_fraction(before: torch.Tensor, after: torch.Tensor) -> float:
    """The fraction of labels that differ, among the words in a target before or after: most others never change."""
    return float((before != after).sum() / ((before > 0) | (after > 0)).sum().clamp(min=1))
