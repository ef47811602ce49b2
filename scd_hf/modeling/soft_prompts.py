"""The two inputs that soft-prompt joint learning adds to a word's features. Neither ever sees a target's label."""

from typing import TYPE_CHECKING

import torch
from torch import nn

if TYPE_CHECKING:
    from .configuration_scd import ScdConfig


# The universal parts of speech. Checkpoints depend on this order.
POS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
MASK_PROBABILITY = 0.25


class SoftPrompts(nn.Module):
    """A trainable vector for each pivot word. A sentence takes those of the m pivots nearest to any of its words."""

    def __init__(self, config: "ScdConfig") -> None:
        super().__init__()
        self.count = min(config.prompts, config.prompt_candidates)
        self.vectors = nn.Embedding(config.prompt_candidates, config.prompt_size)
        self.register_buffer("pivots", torch.zeros(config.prompt_candidates, config.feature_size))

    def forward(self, features: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """Each word's mix of its sentence's prompts, the nearer ones weighing more: (words, prompt size)."""
        distance = torch.cdist(features.detach().float(), self.pivots.float())
        sentence = torch.repeat_interleave(lengths)
        closest = distance.new_full((len(lengths), len(self.pivots)), torch.inf)
        closest = closest.scatter_reduce(0, sentence[:, None].expand_as(distance), distance, "amin")
        chosen = closest.topk(self.count, largest=False).indices[sentence]
        weights = (-distance.gather(1, chosen)).softmax(1)
        return (weights[:, :, None] * self.vectors(chosen)).sum(1).to(features.dtype)


class PartsOfSpeech(nn.Module):
    """POS embeddings, the task of restoring masked tags, and a guesser that learns the tags from spaCy."""

    def __init__(self, config: "ScdConfig", state_size: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(len(POS_TAGS) + 1, config.pos_size)
        self.guesser = nn.Linear(config.feature_size, len(POS_TAGS))
        self.syntax_head = nn.Linear(state_size, len(POS_TAGS))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The embeddings, and which words got the mask's. Training too reads guessed tags, to meet their errors."""
        pos_ids = self.guesser(features).argmax(1)
        masked = torch.zeros_like(pos_ids, dtype=torch.bool)
        if self.training:
            masked = torch.rand(len(pos_ids), device=pos_ids.device) < MASK_PROBABILITY
        return self.embeddings(pos_ids.masked_fill(masked, len(POS_TAGS))), masked

    def loss(
        self, features: torch.Tensor, states: torch.Tensor, pos_ids: torch.Tensor, masked: torch.Tensor
    ) -> torch.Tensor:
        """Two values: the syntax task's loss, on masked words only, and the guesser's, which moves nothing else."""
        restored = nn.functional.cross_entropy(self.syntax_head(states[masked]), pos_ids[masked], reduction="sum")
        guessed = nn.functional.cross_entropy(self.guesser(features.detach()), pos_ids)
        return torch.stack([restored / masked.sum().clamp(min=1), guessed])
