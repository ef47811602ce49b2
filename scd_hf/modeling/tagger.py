"""The network above the encoder. Teacher and student each have one."""

from typing import NamedTuple

import torch
from torch import nn

from .bilstm import BiLstm
from .configuration_scd import ScdConfig
from .decision import DecisionRule
from .soft_prompts import PartsOfSpeech, SoftPrompts


class TaggerOutput(NamedTuple):
    logits: torch.Tensor  # (words, tags)
    states: torch.Tensor  # (words, state size)
    syntax_loss: torch.Tensor | None


class Tagger(nn.Module):
    def __init__(self, config: ScdConfig) -> None:
        super().__init__()
        self.config = config
        width = config.projection_size or config.feature_size
        self.projection = nn.Linear(config.feature_size, width) if config.projection_size else nn.Identity()
        width += config.pos_size + (config.prompt_size if config.prompts else 0)
        self.lstm = BiLstm(width, config.lstm_size) if config.lstm_size else None
        self.state_size = 2 * config.lstm_size or width
        self.classifier = nn.Linear(self.state_size, config.num_labels)
        self.prompts = SoftPrompts(config) if config.prompts else None
        self.parts_of_speech = PartsOfSpeech(config, self.state_size) if config.pos_size else None
        self.decision = DecisionRule()

    def forward(self, features: torch.Tensor, lengths: torch.Tensor, pos_ids: torch.Tensor | None) -> TaggerOutput:
        words = self.projection(self._drop_features(features))
        if self.training and self.config.word_dropout:
            # A blanked word must be tagged from its context, which carries over to a new domain better than words do.
            words = words * nn.functional.dropout(torch.ones_like(words[:, :1]), self.config.word_dropout)
        if self.prompts:
            words = torch.cat([words, self.prompts(features, lengths)], dim=1)
        if self.parts_of_speech:
            embedded, masked = self.parts_of_speech(features)
            words = torch.cat([words, embedded], dim=1)

        states = self.lstm(words, lengths) if self.lstm else words
        logits = self.classifier(nn.functional.dropout(states, self.config.state_dropout, self.training))
        syntax_loss = None
        if self.parts_of_speech and pos_ids is not None:
            syntax_loss = self.parts_of_speech.loss(features, states, pos_ids, masked)
        return TaggerOutput(logits.float(), states, syntax_loss)

    def _drop_features(self, features: torch.Tensor) -> torch.Tensor:
        """Dropout from one random byte a feature. With `nn.Dropout`, drawing the mask is a third of a step."""
        if not self.training or not self.config.feature_dropout:
            return features
        dropped = min(round(self.config.feature_dropout * 256), 255)
        random = torch.empty(features.numel() // 8 + 1, dtype=torch.int64, device=features.device)
        random_bytes = random.random_(-(2**63), None).view(torch.uint8)[: features.numel()].view(features.shape)
        return features * random_bytes.ge_(dropped).to(features.dtype).mul_(256 / (256 - dropped))
