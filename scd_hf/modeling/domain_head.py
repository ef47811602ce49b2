"""The adversary: it learns to tell the domains apart, while the reversed gradient teaches the tagger to hide them."""

from typing import TYPE_CHECKING

import torch
from torch import nn

from .gradient_reversal import reverse_gradient
from .tagger import TaggerOutput
from .words import segment_mean

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig

HIDDEN_SIZE = 64


class DomainHead(nn.Module):
    def __init__(self, config: "ScdConfig", state_size: int) -> None:
        super().__init__()
        self.config = config
        self.layers = nn.Sequential(
            nn.Linear(state_size, HIDDEN_SIZE), nn.ReLU(), nn.Linear(HIDDEN_SIZE, config.num_domains)
        )

    def forward(
        self, tagged: TaggerOutput, lengths: torch.Tensor, domain_ids: torch.Tensor, reversal: float
    ) -> torch.Tensor:
        """The domain loss: a mean within each domain, so that the sources together weigh as much as the target."""
        states = reverse_gradient(tagged.states, reversal)
        if self.config.adversary == "sentence":
            states = segment_mean(states, lengths)
        else:
            domain_ids = domain_ids.repeat_interleave(lengths)
        losses = nn.functional.cross_entropy(self.layers(states), domain_ids, reduction="none")

        weights = torch.ones_like(losses)
        if self.config.adversary == "selective":
            weights = 1 - tagged.logits.detach().softmax(1)[:, 0]
        zeros = losses.new_zeros(self.config.num_domains)
        means = zeros.index_add(0, domain_ids, weights * losses) / (zeros.index_add(0, domain_ids, weights) + 1e-6)
        return means[0] + means[1:].mean()
