"""The supervised loss, on which every method builds."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn

from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.modeling.tagger import TaggerOutput
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.encoded_text import words_of
from scd_hf.training.sampler import UNTAGGED, Batch


@dataclass(frozen=True)
class Loss:
    """A tagger's loss on the tags of its sets. A method adds to it with `extra`.

    A subclass's fields are all that its value depends on, since its `repr` is part of a stored phase's name.
    """

    needs_teacher: ClassVar[bool] = False

    def trained_parts(self, model: ScdForTokenClassification, role: Role | None) -> nn.ModuleDict:
        adversary = {"domain_head": model.domain_head} if role == "student" else {}
        return nn.ModuleDict({role: model.network_of(role), **adversary} if role else {})

    def stored_parts(self, model: ScdForTokenClassification, role: Role | None) -> nn.ModuleDict:
        """All that the phase may read or change, apart from a frozen encoder."""
        teacher = {"teacher": model.network_of("teacher")} if self.needs_teacher else {}
        return nn.ModuleDict({**self.trained_parts(model, role), **teacher})

    def value(
        self, model: ScdForTokenClassification, batch: Batch, role: Role | None, args: ScdTrainingArguments
    ) -> torch.Tensor:
        role = role or "student"
        tagged = model.tag(words_of(model, batch.inputs, role), role, batch.domain_ids, batch.pos_ids)
        extra = self.extra(model, tagged, batch)
        loss = args.tagging_weight * tagging_loss(tagged.logits, batch, args.loss_per, args.label_smoothing_factor)
        if tagged.syntax_loss is not None:
            loss = loss + args.syntax_weight * tagged.syntax_loss[0] + tagged.syntax_loss[1]
        return loss + extra

    def extra(self, model: ScdForTokenClassification, tagged: TaggerOutput, batch: Batch) -> torch.Tensor | float:
        return 0.0


def tagging_loss(word_logits: torch.Tensor, batch: Batch, per: str, smoothing: float = 0.0) -> torch.Tensor:
    """The sum over the sets of weight × mean loss, so that a small set weighs as much as a large one.

    The mean is `per` word, or `per` sentence of the words' summed loss, as in the paper.
    """
    losses = nn.functional.cross_entropy(
        word_logits, batch.tags, ignore_index=UNTAGGED, reduction="none", label_smoothing=smoothing
    )
    set_of_word = batch.set_ids.repeat_interleave(batch.lengths)
    sums = losses.new_zeros(len(batch.set_weights)).index_add(0, set_of_word, losses)
    sizes = (set_of_word if per == "word" else batch.set_ids).bincount(minlength=len(sums))
    return (batch.set_weights * sums / sizes.clamp(min=1)).sum()
