"""The head that marks targets. Teacher and student each have one."""

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import nn

from .decision import DecisionRule
from .head import Head
from .soft_prompts import PartsOfSpeech, SoftPrompts

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig


class TaggerOutput(NamedTuple):
    logits: torch.Tensor  # (words, tags)
    states: torch.Tensor  # (words, state size)
    syntax_loss: torch.Tensor | None


class Tagger(Head):
    """Beside a polarity head, it has only the tags O, B and I."""

    def __init__(self, config: "ScdConfig") -> None:
        extra_inputs = config.pos_size + (config.prompt_size if config.prompts else 0)
        super().__init__(config, 3 if config.polarity_head else config.num_labels, extra_inputs)
        self.prompts = SoftPrompts(config) if config.prompts else None
        self.parts_of_speech = PartsOfSpeech(config, self.state_size) if config.pos_size else None
        self.decision = DecisionRule()

    def forward(self, features: torch.Tensor, lengths: torch.Tensor, pos_ids: torch.Tensor | None) -> TaggerOutput:
        words = self.project(features)
        if self.training and self.config.word_dropout:
            # A blanked word must be tagged from its context, which carries over to a new domain better than words do.
            words = words * nn.functional.dropout(torch.ones_like(words[:, :1]), self.config.word_dropout)
        if self.prompts:
            words = torch.cat([words, self.prompts(features, lengths)], dim=1)
        if self.parts_of_speech:
            embedded, masked = self.parts_of_speech(features)
            words = torch.cat([words, embedded], dim=1)

        logits, states = self.classify(words, lengths)
        syntax_loss = None
        if self.parts_of_speech and pos_ids is not None:
            syntax_loss = self.parts_of_speech.loss(features, states, pos_ids, masked)
        return TaggerOutput(logits, states, syntax_loss)
