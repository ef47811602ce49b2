"""`TrainingArguments` with the method's settings."""

import argparse
import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch
from transformers import TrainingArguments

from scd_hf.errors import InputError
from scd_hf.inference.backends.devices import usable_device
from scd_hf.training.contract import given_arguments, refuse
from scd_hf.training.settings import NAMES, Settings, as_begun, resolve


@dataclass
class ScdTrainingArguments(Settings, TrainingArguments):
    """`TrainingArguments` with the method's settings. Name a `preset` and a `method`, and override any of theirs.

    Args:
        preset: The encoder and all settings that are not given; `scd-hf train --help-all` lists each of them.
        method: By default `scd` with a source, and `self-training` without.
        max_steps, num_train_epochs: The length of the whole run, which its phases share in the preset's proportions.
            An epoch has as many steps as one pass over the source.
        save_strategy, save_steps: No `checkpoint-N` is written unless one of them is given.
        use_device, rating_column, overwrite_output_dir: As the command's flags.

    Raises:
        InputError: A value is out of bounds, or a standard argument would change the result and cannot apply.
    """

    use_device: str | None = field(
        default=None, metadata={"help": "such as cpu, cuda:1 or mps; by default CUDA or cpu"}
    )
    rating_column: str | None = field(
        default=None, metadata={"help": "the target's column of stars, a second view of what complains and praises"}
    )
    overwrite_output_dir: bool = field(default=False, metadata={"help": "train even if output_dir is not empty"})
    save_strategy: str | None = field(
        default=None, metadata={"help": "'steps', 'epoch' (after each phase) or 'no'; 'steps' if save_steps is given"}
    )
    save_steps: float | None = field(default=None, metadata={"help": "steps between checkpoints, or a fraction of all"})
    weight_decay: float = field(default=0.0, metadata={"help": "weight decay of AdamW"})
    max_grad_norm: float = field(default=0.0, metadata={"help": "clip gradients to this norm; 0 for no clipping"})
    # Each phase trains only some of the model, and its buffers are the same on every process.
    ddp_find_unused_parameters: bool | None = True
    ddp_broadcast_buffers: bool | None = False
    # What was filled in, as JSON. `dataclasses.replace` passes those values on as if they had been given.
    filled_in: str = field(default="{}", repr=False, metadata={"help": argparse.SUPPRESS})
    # A key of `DEFAULT_METHODS`, which the trainer sets in its own copy of the arguments.
    learns_from: str = field(default="source", repr=False, metadata={"help": argparse.SUPPRESS})

    @classmethod
    def of(cls, args: TrainingArguments | None, **changes: Any) -> Self:
        """A copy. From plain `TrainingArguments`, whatever is left at its default comes from the preset."""
        if isinstance(args, cls):
            return replace(args, **changes)
        return cls(**(given_arguments(args) if args else {}), **changes)

    def __post_init__(self) -> None:
        self.check()
        self.fill_in(self.resolved(self.resume_from_checkpoint))
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}; give a whole number from 0 to {2**32 - 1}")
        refuse(given_arguments(self))
        self._choose_when_to_save()
        device = usable_device(self.use_device or ("cpu" if vars(self)["use_cpu"] else None))
        self.use_cpu = device.type == "cpu"  # Without it, Transformers would take MPS, and CPU processes not join.
        if device.type == "cuda" and not any(vars(self)[name] for name in ("fp16", "bf16")):
            self.bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self.fp16 = not self.bf16
        TrainingArguments.__post_init__(self)
        if device.index and not self.use_cpu and self.world_size == 1:  # Transformers knows only the first GPU.
            torch.accelerator.set_device_index(device)
            self.distributed_state.device = self._setup_devices = device

    def _choose_when_to_save(self) -> None:
        if self.save_strategy == "best":
            raise InputError("save_strategy cannot be 'best': no score picks the model; choose 'steps' or 'epoch'")
        if self.save_strategy is None:
            self.save_strategy = "no" if self.save_steps is None else "steps"
        if self.save_steps is None:
            self.save_steps = TrainingArguments.save_steps

    @property
    def n_gpu(self) -> int:
        """`DataParallel` cannot split packed words. For several GPUs, launch a process on each."""
        return min(super().n_gpu, 1)

    @property
    def shows_progress(self) -> bool:
        return not self.disable_tqdm and self.process_index == 0

    @property
    def given(self) -> dict[str, Any]:
        """The settings that the user chose."""
        filled = json.loads(self.filled_in)
        return {name: value for name in NAMES if (value := getattr(self, name)) not in (None, filled.get(name))}

    def resolved(self, resume: str | bool | None) -> dict[str, Any]:
        """All settings. A folder with an unfinished run can only be resumed or overwritten."""
        given, folder = self.given, resume if isinstance(resume, str) else self.output_dir
        if folder and (resume or not self.overwrite_output_dir):
            given = as_begun(folder, given, self.learns_from)
        return resolve(given, self.learns_from)

    def fill_in(self, settings: dict[str, Any]) -> None:
        given = self.given
        filled = {name: value for name, value in settings.items() if name not in given}
        # An equal value stays, since Transformers has turned some into enums.
        changed = {name: value for name, value in settings.items() if value != getattr(self, name)}
        self.__dict__.update(changed, filled_in=json.dumps(filled))
