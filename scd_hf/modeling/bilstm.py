"""A bidirectional LSTM over packed words."""

from contextlib import nullcontext

import torch
from torch import nn

# What one more call of the LSTM costs for each time step, in padded words.
_CALL_COST = 12


class BiLstm(nn.Module):
    """Two one-way LSTMs on padded groups of similar length: on a CPU, far faster than a `PackedSequence`."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_size, size)
        self.leftward = nn.LSTM(input_size, size)

    def forward(self, words: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if len(words) == 0:
            return words.new_zeros(0, 2 * self.rightward.hidden_size)
        ends = lengths.cumsum(0)
        rightward, leftward, inside = [], [], []
        for group in _similar_lengths(lengths):
            step = torch.arange(int(lengths[group].max()), device=words.device)[:, None]
            inside.append(step < lengths[group])
            # Padding follows the words in both directions, so it never reaches their states.
            rightward.append((ends[group] - lengths[group] + step) * inside[-1])
            leftward.append((ends[group] - 1 - step) * inside[-1])
        # Under any autocast cuDNN's LSTM runs in float16, whose gradients underflow without a scaler, as in bf16.
        with torch.autocast("cuda", enabled=False) if self.training and words.is_cuda else nullcontext():
            words = words.float() if self.training and words.is_cuda else words
            states = [_read(self.rightward, words, rightward, inside), _read(self.leftward, words, leftward, inside)]
        return torch.cat(states, dim=1)


def _read(lstm: nn.LSTM, words: torch.Tensor, grids: list[torch.Tensor], inside: list[torch.Tensor]) -> torch.Tensor:
    """Run over (steps, sentences) grids of word numbers, and return the states in the words' own order."""
    states = torch.cat([lstm(nn.functional.embedding(grid, words))[0].flatten(0, 1) for grid in grids])
    cells = torch.cat([mask.flatten() for mask in inside]).nonzero()[:, 0]
    word_of_cell = torch.cat([grid.flatten() for grid in grids])[cells]
    return states.index_select(0, torch.empty_like(cells).scatter_(0, word_of_cell, cells))


def _similar_lengths(lengths: torch.Tensor) -> list[torch.Tensor]:
    """The sentences in one group, or in two if the padding saved pays for the second call."""
    ascending, order = lengths.sort(stable=True)
    count = torch.arange(1, len(lengths) + 1, device=lengths.device)
    saving = (count * (ascending[-1] - ascending) - _CALL_COST * ascending) * (ascending > 0)
    return list(order.tensor_split([int(saving.argmax()) + 1])) if saving.max() > 0 else [order]
