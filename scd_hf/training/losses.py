"""The supervised loss, on which every method builds."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn

from scd_hf.modeling import ScdForTokenClassification, ScdOutput
from scd_hf.training.sampler import UNTAGGED, Batch


@dataclass(frozen=True)
class Loss:
    """What a phase adds to the tagging loss: here nothing. A subclass's fields are all that its value depends on."""

    needs_teacher: ClassVar[bool] = False

    def reversal(self, batch: Batch) -> float | None:
        """The paper's λ for this batch, or `None` to leave the domain head out."""
        return None

    def extra(self, model: ScdForTokenClassification, output: ScdOutput, batch: Batch) -> torch.Tensor | float:
        return 0.0


def tagging_loss(word_logits: torch.Tensor, batch: Batch, per: str) -> torch.Tensor:
    """The sum over the sets of weight × mean loss, so that a small set weighs as much as a large one.

    The mean is `per` word, or `per` sentence of the words' summed loss, as in the paper.
    """
    losses = nn.functional.cross_entropy(word_logits, batch.tags, ignore_index=UNTAGGED, reduction="none")
    set_of_word = batch.set_ids.repeat_interleave(batch.lengths)
    sums = losses.new_zeros(len(batch.set_weights)).index_add(0, set_of_word, losses)
    sizes = (set_of_word if per == "word" else batch.set_ids).bincount(minlength=len(sums))
    return (batch.set_weights * sums / sizes.clamp(min=1)).sum()
