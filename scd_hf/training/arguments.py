"""`TrainingArguments` with the method's settings."""

import argparse
import json
from dataclasses import dataclass, field
from typing import Self

import torch
from transformers import TrainingArguments

from scd_hf.errors import InputError
from scd_hf.storage.run_folder import progress_format, resume_folder
from scd_hf.training.contract import given_arguments, refuse
from scd_hf.training.presets import DEFAULTS, FINE_TUNING, FORMAT_1_PRESETS, METHOD_SETTINGS, PRESETS, WITHOUT_SOURCES
from scd_hf.training.settings import Settings, method_of


@dataclass
class ScdTrainingArguments(Settings, TrainingArguments):
    """Name a `preset` and a `method`, and override any of their settings: see `scd-hf train --help-all`.

    A standard argument that cannot apply, such as `max_steps`, is named in a warning or refused.
    """

    overwrite_output_dir: bool = field(default=False, metadata={"help": "train even if output_dir is not empty"})
    save_strategy: str = field(default="no", metadata={"help": "must be 'no': progress is saved after each phase"})
    weight_decay: float = field(default=0.0, metadata={"help": "weight decay of AdamW"})
    max_grad_norm: float = field(default=0.0, metadata={"help": "clip gradients to this norm; 0 for no clipping"})
    # Each phase trains only some of the model, and its buffers are the same on every process.
    ddp_find_unused_parameters: bool | None = True
    ddp_broadcast_buffers: bool | None = False
    # What the preset filled in, as JSON. `dataclasses.replace` passes those values on as if they had been given.
    from_preset: str = field(default="{}", repr=False, metadata={"help": argparse.SUPPRESS})
    has_sources: bool = field(default=True, repr=False, metadata={"help": argparse.SUPPRESS})  # The trainer sets it.

    @classmethod
    def of(cls, args: TrainingArguments | None) -> Self:
        """From plain `TrainingArguments`, whatever is left at its default comes from the preset."""
        return args if isinstance(args, cls) else cls(**given_arguments(args) if args else {})

    def __post_init__(self) -> None:
        self.check()
        self._fill_from_preset()
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}; give a whole number from 0 to {2**32 - 1}")
        refuse(given_arguments(self))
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

    @property
    def shows_progress(self) -> bool:
        return not self.disable_tqdm and self.process_index == 0

    def prefer_scd(self) -> None:
        """For a caller of SCD's single phases who has named no method."""
        filled = json.loads(self.from_preset)
        if "method" in filled and self.method != "scd":
            changed = {"method": "scd", "student_steps": DEFAULTS["student_steps"]}
            self.__dict__.update(changed, from_preset=json.dumps(filled | changed))

    def _fill_from_preset(self) -> None:
        for name, value in json.loads(self.from_preset).items():
            if getattr(self, name) == value:
                setattr(self, name, None)
        self.preset = self.preset or "default"
        if self._resumes_format_1():
            self.preset = FORMAT_1_PRESETS.get(self.preset, self.preset)
        method = method_of(vars(self))
        values = DEFAULTS | METHOD_SETTINGS.get(method, {}) | PRESETS[self.preset] | {"method": method}
        if self.encoder not in (None, values["encoder"]):
            values.pop("encoder_layers", None)  # They were chosen for another encoder.
        if not self.has_sources:
            values |= WITHOUT_SOURCES
        if self.fine_tune:
            values |= FINE_TUNING
        values = {name: value for name, value in values.items() if getattr(self, name) is None}
        self.__dict__.update(values, from_preset=json.dumps(values))

    def _resumes_format_1(self) -> bool:
        """A folder with an unfinished run can only be resumed or overwritten."""
        named = self.resume_from_checkpoint
        if not named and self.overwrite_output_dir:
            return False
        folder = named if isinstance(named, str) else self.output_dir
        return bool(folder) and progress_format(resume_folder(folder)) == 1
