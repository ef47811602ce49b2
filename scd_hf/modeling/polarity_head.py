"""Polarity: each word, read in its sentence, gets the odds of each polarity, and the words of a span vote."""

from typing import TYPE_CHECKING

import torch

from .head import SentimentHead

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig


class PolarityHead(SentimentHead):
    def __init__(self, config: "ScdConfig") -> None:
        super().__init__(config, config.num_labels // 2)


def with_types(logits: torch.Tensor, type_logits: torch.Tensor) -> torch.Tensor:
    """Logits for O, and for B and I of each type. `logits` say where the spans are, and `type_logits` of which type."""
    types = type_logits.log_softmax(1)
    typed = [logits[:, first::2].logsumexp(1, keepdim=True) + types for first in (1, 2)]
    return torch.cat([logits[:, :1], torch.stack(typed, dim=2).flatten(1)], dim=1)
