"""What every head is made of: a linear layer, a BiLSTM and a classifier, over the encoder's word features."""

from typing import TYPE_CHECKING

import torch
from torch import nn

from .bilstm import BiLstm

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig


class Head(nn.Module):
    def __init__(self, config: "ScdConfig", outputs: int, extra_inputs: int = 0) -> None:
        super().__init__()
        self.config = config
        width = config.projection_size or config.feature_size
        self.projection = nn.Linear(config.feature_size, width) if config.projection_size else nn.Identity()
        self.lstm = BiLstm(width + extra_inputs, config.lstm_size) if config.lstm_size else None
        self.state_size = 2 * config.lstm_size or width + extra_inputs
        self.classifier = nn.Linear(self.state_size, outputs)

    def project(self, features: torch.Tensor) -> torch.Tensor:
        """Dropout comes from one random byte a feature. With `nn.Dropout`, drawing the mask is a third of a step."""
        if self.training and self.config.feature_dropout:
            dropped = min(round(self.config.feature_dropout * 256), 255)
            random = torch.empty(features.numel() // 8 + 1, dtype=torch.int64, device=features.device)
            random_bytes = random.random_(-(2**63), None).view(torch.uint8)[: features.numel()].view(features.shape)
            features = features * random_bytes.ge_(dropped).to(features.dtype).mul_(256 / (256 - dropped))
        return self.projection(features)

    def classify(self, words: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits, and the states that they were read from."""
        states = self.lstm(words, lengths) if self.lstm else words
        return self.classifier(nn.functional.dropout(states, self.config.state_dropout, self.training)).float(), states


class SentimentHead(Head):
    """It keeps the statistics that it learnt with. Centred on a file of complaints, a complaint would look neutral."""

    def __init__(self, config: "ScdConfig", outputs: int) -> None:
        super().__init__(config, outputs)
        self.register_buffer("feature_mean", torch.zeros(config.feature_size))
        self.register_buffer("feature_deviation", torch.ones(config.feature_size))

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.classify(self.project(self.standardise(features)), lengths)[0]

    def standardise(self, features: torch.Tensor) -> torch.Tensor:
        return (features.to(self.feature_mean.dtype) - self.feature_mean).div_(self.feature_deviation)
