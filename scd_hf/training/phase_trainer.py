"""A `Trainer` that runs its loop many times, each time on other sets, with another loss, for teacher or student."""

import logging
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, set_seed

from scd_hf.errors import InputError
from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.storage.run_folder import PROGRESS_FOLDER
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.callbacks import PhaseProgress
from scd_hf.training.losses import Loss, tagging_loss
from scd_hf.training.phase_store import PhaseStore
from scd_hf.training.sampler import Batch, Batches, SentenceSet

logger = logging.getLogger(__name__)

# The arguments that reach a phase's weights other than through the `Phase` itself and the model's configuration.
_SHAPING_ARGUMENTS = """
    seed world_size per_device_train_batch_size gradient_accumulation_steps loss_per tagging_weight syntax_weight
    encoder_learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps optim optim_args weight_decay adam_beta1
    adam_beta2 adam_epsilon max_grad_norm bf16 fp16
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Phase:
    name: str
    sets: Sequence[SentenceSet]
    steps: int
    learning_rate: float
    loss: Loss = Loss()  # noqa: RUF009
    role: Role = "student"
    stops_when_level: bool = False  # if the run has held-out source text to tell by


class PhaseTrainer(Trainer):
    model: ScdForTokenClassification
    args: ScdTrainingArguments

    def __init__(self, model: ScdForTokenClassification, args: ScdTrainingArguments, **kwargs: Any) -> None:
        super().__init__(model=model, args=args, **kwargs)
        self.remove_callback(ProgressCallback)
        self.remove_callback(PrinterCallback)
        self.store = PhaseStore(Path(args.output_dir) / PROGRESS_FOLDER)
        self.shows_progress = not args.disable_tqdm and self.is_world_process_zero()
        self.phases_run: list[dict[str, Any]] = []

    def run_phase(self, phase: Phase, stopper: TrainerCallback | None = None, stopper_key: str = "") -> None:
        """Train with a fresh optimiser and seed, so that the result depends on the weights and `phase` alone."""
        parts = self._parts(phase)
        key = f"{phase.name.replace(' ', '-')}-{fingerprint(self._inputs_of(phase), parts, stopper_key)}"
        figures = self.store.load(key, parts)
        # Were one process to skip a phase that another runs, they would wait for each other for ever.
        if reused := bool(self.accelerator.gather(torch.tensor([bool(figures)], device=self.args.device)).all()):
            logger.info("%s: found finished in %s", phase.name.capitalize(), self.store.resumed_from)
        else:
            figures = self._optimise(phase, stopper)
            if self.args.should_save:
                self.store.save(key, parts, figures)
        self.phases_run.append({"phase": phase.name, **(figures or {}), "reused": reused})

    def _parts(self, phase: Phase) -> nn.ModuleDict:
        """All that the phase may read or change, apart from a frozen encoder."""
        parts = nn.ModuleDict({phase.role: self.model.network_of(phase.role)})
        if phase.role == "student":
            parts["domain_head"] = self.model.domain_head
        if phase.loss.needs_teacher:
            parts["teacher"] = self.model.network_of("teacher")
        return parts

    def _inputs_of(self, phase: Phase) -> list[Any]:
        config = self.model.config
        domains = [part.domain for part in phase.sets]
        return [
            (phase.steps, phase.learning_rate, phase.loss, [part.fingerprint() for part in phase.sets]),
            [getattr(self.args, name) for name in _SHAPING_ARGUMENTS],
            (config.feature_dropout, config.word_dropout, config.state_dropout, config.prompts),
            config.adversary if phase.role == "student" else None,
            (self.model.feature_mean[domains], self.model.feature_deviation[domains]),
        ]

    def _optimise(self, phase: Phase, stopper: TrainerCallback | None) -> dict[str, float]:
        self.phase = phase
        self.model.requires_grad_(False)
        self.model.network_of(phase.role).requires_grad_(True)
        self.model.domain_head.requires_grad_(phase.role == "student")
        self.args.max_steps = phase.steps
        self.optimizer, self.model_wrapped = None, self.model
        self._phase_seed = [self.args.seed, zlib.crc32(phase.name.encode()), self.args.process_index]
        set_seed(zlib.crc32(repr(self._phase_seed).encode()))

        callbacks = [PhaseProgress(phase.name, phase.steps, self.shows_progress), *filter(None, [stopper])]
        for callback in callbacks:
            self.add_callback(callback)
        start = time.perf_counter()
        try:
            result = Trainer.train(self)
        finally:
            for callback in callbacks:
                self.remove_callback(callback)
            self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        return {"steps": result.global_step, "loss": result.training_loss, "seconds": time.perf_counter() - start}

    def get_train_dataloader(self) -> torch.utils.data.DataLoader:
        """Each process draws batches of its own, so there is nothing for Accelerate to split."""
        count = self.phase.steps * self.args.gradient_accumulation_steps
        size, with_pos = self.args.per_device_train_batch_size, self.model.config.pos_size > 0
        return torch.utils.data.DataLoader(
            Batches(self.phase.sets, size, count, self._phase_seed, with_pos), batch_size=None
        )

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        encoder = set(self.model.encoder_of(self.phase.role).parameters())
        trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        groups = [
            {"params": [one for one in trained if one not in encoder], "lr": self.phase.learning_rate},
            {"params": [one for one in trained if one in encoder], "lr": self.args.encoder_learning_rate},
        ]
        optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, self.model)
        self.optimizer = optimizer_class(groups, weight_decay=self.args.weight_decay, **options)
        return self.optimizer

    def compute_loss(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        batch, extra = Batch(**inputs), self.phase.loss
        output = model(**batch.inputs, role=self.phase.role, reversal=extra.reversal(batch))
        loss = self.args.tagging_weight * tagging_loss(output.word_logits, batch, self.args.loss_per)
        if output.syntax_loss is not None:
            loss = loss + self.args.syntax_weight * output.syntax_loss[0] + output.syntax_loss[1]
        loss = loss + extra.extra(self.model, output, batch)
        if not loss.isfinite():
            raise InputError(
                f"The loss of the {self.phase.name} diverged at step {self.state.global_step + 1}; "
                "lower the learning rate or --reversal"
            )
        return loss
