"""Opinion words ("too dim"), and which targets they are about.

Each word gets BIO logits and two link vectors, one for being in a target and one for being in an opinion. The product
of a target's mean vector and an opinion's is the log-odds that they belong together.
"""

from typing import TYPE_CHECKING

import torch

from .head import SentimentHead

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig

TAGS = 3
# Checkpoints depend on these two.
LINK_SIZE = 16
SLOWEST_TURN = 60.0  # in words for each radian


class OpinionHead(SentimentHead):
    def __init__(self, config: "ScdConfig") -> None:
        super().__init__(config, TAGS + 2 * LINK_SIZE)

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        tags, as_target, as_opinion = split_links(super().forward(features, lengths))
        places = torch.arange(len(tags), device=tags.device) - (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
        return torch.cat([tags, _turned(as_target, places), _turned(as_opinion, places)], dim=1)


def split_links(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """What comes before the link vectors, and the two of them."""
    return rows[:, : -2 * LINK_SIZE], rows[:, -2 * LINK_SIZE : -LINK_SIZE], rows[:, -LINK_SIZE:]


def _turned(vectors: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """Rotary positions: the product of two vectors then depends on how far apart their words are."""
    first, second = vectors.chunk(2, dim=1)
    angles = places[:, None] * SLOWEST_TURN ** (-torch.arange(LINK_SIZE // 2, device=places.device) / (LINK_SIZE // 2))
    return torch.cat(
        [first * angles.cos() - second * angles.sin(), first * angles.sin() + second * angles.cos()], dim=1
    )
