"""Where a model runs."""

import copy
import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from scd_hf.errors import InputError

if TYPE_CHECKING:
    import torch

Module = TypeVar("Module", bound="torch.nn.Module")


def usable_device(name: "str | torch.device | None") -> "torch.device":
    """The device of that name, if this machine has it. The default is a CUDA GPU if there is one."""
    import torch

    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise InputError(f"Unknown device {name!r}; name one as PyTorch does, such as cpu, cuda or cuda:1") from None
    if device.type != "cpu":
        present = torch.accelerator.current_accelerator(check_available=True)
        if present is None or present.type != device.type or (device.index or 0) >= torch.accelerator.device_count():
            raise InputError(f"PyTorch {torch.__version__} finds no device {device} here; use --device cpu")
    return device


def device_name(name: "str | torch.device | None") -> str:
    """The name of the `usable_device`. Where that can only be the CPU, PyTorch is not imported to ask."""
    if name == "cpu" or (name is None and not _may_have_gpu()):
        return "cpu"
    device = usable_device(name)
    return "cpu" if device.type == "cpu" else str(device)


def in_float32_on(module: Module, device: str) -> Module:
    """The module itself if it is so already, and else a copy. The back end chooses the precision that it runs in."""
    import torch

    weights = list(module.parameters())
    is_there = device in (weights[0].device.type, str(weights[0].device))
    is_float32 = all(tensor.dtype == torch.float32 for tensor in weights)
    return module if is_there and is_float32 else copy.deepcopy(module).to(device).float()


def _may_have_gpu() -> bool:
    """The usual PyTorch for Linux is built for CUDA, on machines without a GPU too."""
    libraries = _torch_libraries()
    if not any("torch_cpu" in name for name in libraries):  # A system's package may keep them elsewhere.
        return True
    if any("torch_cuda" in name for name in libraries):
        return _has_cuda_driver()
    return any("torch_hip" in name for name in libraries)


def _torch_libraries() -> list[str]:
    spec = find_spec("torch")
    return [path.name for path in Path(spec.origin).with_name("lib").glob("*")] if spec and spec.origin else []


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
