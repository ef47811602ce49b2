"""Hashes of weights, arrays and settings, to tell whether stored work still fits."""

import sys
from typing import Any

import numpy as np
import xxhash


def fingerprint(*parts: Any) -> str:
    """Modules, tensors and arrays count by their content, containers by their items, and the rest by `repr`."""
    digest = xxhash.xxh3_128()
    torch = sys.modules.get("torch")  # Without it, no part is one of its objects.
    for part in parts:
        if torch and isinstance(part, torch.nn.Module):
            part = part.state_dict()
        if isinstance(part, dict):
            part = sorted(part.items())
        if isinstance(part, list | tuple):
            digest.update(fingerprint(*part).encode())
        elif torch and isinstance(part, torch.Tensor):
            digest.update(part.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        elif isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(ascii(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()
