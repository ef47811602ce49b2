"""The weights that tagging uses. A pooler is not among them, and is random if its model came without one."""

import torch
from torch import nn


def used_weights(module: nn.Module) -> dict[str, torch.Tensor]:
    return {name: weights for name, weights in module.state_dict().items() if "pooler" not in name}


def linear_weights(encoder: nn.Module) -> int:
    """How many multiplications a token costs in the linear layers."""
    layers = (layer for name, layer in encoder.named_modules() if "pooler" not in name)
    return sum(layer.weight.numel() for layer in layers if isinstance(layer, nn.Linear))
