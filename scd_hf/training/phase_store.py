"""Finished phases on disk, each named by a hash of all that it depended on.

To resume is to run the method again and find its first phases here. A phase with other data or settings is not found.
"""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from torch import nn

from scd_hf.storage.files import atomic_write
from scd_hf.storage.run_folder import open_progress


@dataclass
class PhaseStore:
    folder: Path
    resumed_from: Path | None = None

    def load(self, key: str, parts: nn.Module) -> dict[str, float] | None:
        """Put the phase's weights into `parts` and return its figures, if it is here and whole."""
        if self.resumed_from is None or not (path := self.resumed_from / f"{key}.safetensors").is_file():
            return None
        open_progress(self.resumed_from)
        try:
            with safetensors.safe_open(path, "pt") as file:
                figures = {name: float(value) for name, value in file.metadata().items()}
            parts.load_state_dict(safetensors.torch.load_file(path))
        except safetensors.SafetensorError:
            return None
        return figures

    def save(self, key: str, parts: nn.Module, figures: dict[str, float]) -> None:
        weights = {name: tensor.cpu().clone() for name, tensor in parts.state_dict().items()}
        with atomic_write(open_progress(self.folder) / f"{key}.safetensors", "wb") as file:
            file.write(safetensors.torch.save(weights, {name: repr(value) for name, value in figures.items()}))
