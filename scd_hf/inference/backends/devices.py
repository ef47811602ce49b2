"""Where a model runs."""

import copy
from typing import TypeVar

import torch

from scd_hf.errors import InputError

Module = TypeVar("Module", bound=torch.nn.Module)


def usable_device(name: str | torch.device | None) -> torch.device:
    """By default a CUDA GPU if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise InputError(f"Unknown device {name!r}; name one as PyTorch does, such as cpu, cuda or cuda:1") from None
    if device.type != "cpu":
        present = torch.accelerator.current_accelerator(check_available=True)
        if present is None or present.type != device.type or (device.index or 0) >= torch.accelerator.device_count():
            raise InputError(f"PyTorch {torch.__version__} finds no device {device} here; use --device cpu")
    return device


def on_device(module: Module, device: torch.device) -> Module:
    """The module if it is there already, and else a copy, so that the caller's stays put."""
    present = next(module.parameters()).device
    is_there = present.type == device.type and device.index in (None, present.index or 0)
    return module if is_there else copy.deepcopy(module).to(device)
