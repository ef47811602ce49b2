"""`TrainingArguments` with the method's settings."""

import importlib
from dataclasses import dataclass, field
from types import ModuleType

import torch
from transformers import TrainingArguments

from scd_hf.errors import InputError
from scd_hf.training.presets import DEFAULTS, FINE_TUNING, PRESETS
from scd_hf.training.settings import Settings


@dataclass
class ScdTrainingArguments(Settings, TrainingArguments):
    """Name a `preset` and a `method`, and override any of their settings: see `scd-hf train --help`.

    Each phase has its own number of steps, so `num_train_epochs` and `max_steps` have no effect.
    """

    overwrite_output_dir: bool = field(default=False, metadata={"help": "train even if output_dir is not empty"})
    save_strategy: str = field(default="no", metadata={"help": "must be 'no': progress is saved after each phase"})
    weight_decay: float = field(default=0.0, metadata={"help": "weight decay of AdamW"})
    max_grad_norm: float = field(default=0.0, metadata={"help": "clip gradients to this norm; 0 for no clipping"})
    # Each phase trains only some of the model, and its buffers are the same on every process.
    ddp_find_unused_parameters: bool | None = True
    ddp_broadcast_buffers: bool | None = False

    def __post_init__(self) -> None:
        self.check()
        self._fill_from_preset()
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}; give a whole number from 0 to {2**32 - 1}")
        if self.save_strategy != "no" or self.load_best_model_at_end:
            raise InputError("Progress is saved after each phase, and no score picks the model; drop save_strategy")
        if not torch.accelerator.is_available():
            self.use_cpu = True  # Without it, the processes of torchrun would not join.
        elif torch.cuda.is_available() and not any(getattr(self, name) for name in ("use_cpu", "fp16", "bf16")):
            self.bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self.fp16 = not self.bf16
        TrainingArguments.__post_init__(self)

    @property
    def n_gpu(self) -> int:
        """`DataParallel` cannot split packed words. For several GPUs, launch a process on each."""
        return min(super().n_gpu, 1)

    def load_method(self) -> ModuleType:
        return importlib.import_module(f"scd_hf.methods.{self.method.replace('-', '_')}")

    def _fill_from_preset(self) -> None:
        self.preset, self.method = self.preset or "default", self.method or "scd"
        values = DEFAULTS | getattr(self.load_method(), "SETTINGS", {}) | PRESETS[self.preset]
        if self.encoder not in (None, values["encoder"]):
            values.pop("encoder_layers", None)  # They were chosen for another encoder.
        if self.fine_tune:
            values |= FINE_TUNING
        for name, value in values.items():
            if getattr(self, name) is None:
                setattr(self, name, value)
