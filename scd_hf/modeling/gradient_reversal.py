"""The gradient reversal layer of Ganin and Lempitsky (2015)."""

from typing import Any

import torch


class _GradientReversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, strength: float) -> torch.Tensor:
        ctx.strength = strength
        return features.view_as(features)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return -ctx.strength * gradient, None


def reverse_gradient(features: torch.Tensor, strength: float) -> torch.Tensor:
    """Identity on the way forward; on the way back, the gradient times −`strength` (the paper's λ)."""
    return _GradientReversal.apply(features, strength)
