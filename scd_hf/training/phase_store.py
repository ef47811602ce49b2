"""Finished phases on disk, each named by a hash of all that it depended on.

To resume is to run the method again and find its first phases here. A phase with other data or settings is not found.
"""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.storage.run_folder import open_progress
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.phases import Phase

# The arguments that reach a phase's weights other than through the `Phase` itself and the model's configuration.
_SHAPING_ARGUMENTS = """
    seed world_size per_device_train_batch_size gradient_accumulation_steps loss_per tagging_weight syntax_weight
    encoder_learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps optim optim_args weight_decay adam_beta1
    adam_beta2 adam_epsilon max_grad_norm bf16 fp16
""".split()  # noqa: SIM905
# Stored keys lack these, so each counts only when it has another value than this.
_LATER_ARGUMENTS = {"label_smoothing_factor": 0.0, "data_seed": None, "optim_target_modules": None, "neutral_weight": 2}


def phase_key(
    phase: Phase, parts: nn.Module, model: ScdForTokenClassification, args: ScdTrainingArguments, dev_text: str
) -> str:
    config, domains = model.config, [part.domain for part in phase.sets]
    inputs = [
        (phase.steps, phase.learning_rate, phase.loss, [part.fingerprint() for part in phase.sets]),
        [getattr(args, name) for name in _SHAPING_ARGUMENTS],
        (config.feature_dropout, config.word_dropout, config.state_dropout, config.prompts),
        config.adversary if phase.role == "student" else None,
        (model.feature_mean[domains], model.feature_deviation[domains]),
        *((name, getattr(args, name)) for name, usual in _LATER_ARGUMENTS.items() if getattr(args, name) != usual),
        *(name for name, weight in parts.named_parameters() if not weight.requires_grad),
    ]
    return f"{phase.name.replace(' ', '-')}-{fingerprint(inputs, parts, dev_text)}"


@dataclass
class PhaseStore:
    folder: Path
    resumed_from: Path | None = None

    def load(self, key: str) -> tuple[dict[str, torch.Tensor], dict[str, float]] | None:
        """The phase's weights and metrics, if it is here and whole."""
        if self.resumed_from is None or not (path := self.resumed_from / f"{key}.safetensors").is_file():
            return None
        try:
            with safetensors.safe_open(path, "pt") as file:
                stored, weights = file.metadata(), safetensors.torch.load_file(path)
            metrics = {name: float(stored[name]) for name in ("steps", "loss", "seconds")}
        except (safetensors.SafetensorError, KeyError, ValueError):
            return None
        return (weights, metrics) if stored.get("checksum") in (None, fingerprint(weights)) else None

    def save(self, key: str, parts: nn.Module, metrics: dict[str, float]) -> None:
        weights = {name: tensor.cpu().clone() for name, tensor in parts.state_dict().items()}
        metadata = {name: repr(value) for name, value in metrics.items()} | {"checksum": fingerprint(weights)}
        with atomic_write(open_progress(self.folder) / f"{key}.safetensors", "wb") as file:
            file.write(safetensors.torch.save(weights, metadata))
