"""The steps of the phases, made of a `Trainer`'s own parts.

`Trainer.train` knows one dataset and one optimiser. Here each phase has its own, while callbacks and logs see one
training, in which a phase is an epoch.
"""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import torch
from torch import nn
from tqdm.auto import tqdm
from transformers import Trainer, set_seed

from scd_hf.errors import InputError
from scd_hf.training.phases import EarlyStopping, Phase
from scd_hf.training.sampler import Batch, Batches


class Diverged(InputError):
    """The loss is no longer finite."""


class _Stopped(Exception):
    """A callback has ended the training."""


class PhaseLoss(nn.Module):
    """Accelerate adds mixed precision and the sharing of gradients to a module's `forward`, so the loss is one."""

    def __init__(self, trainer: Trainer, phase: Phase) -> None:
        super().__init__()
        self.model, self.args, self.phase = trainer.model, trainer.args, phase

    def forward(self, **batch: Any) -> torch.Tensor:
        return self.phase.loss.value(self.model, Batch(**batch), self.phase.role, self.args)


class Loop:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.phase: Phase | None = None  # while its steps run
        self._unlogged_losses: list[float] = []

    @contextmanager
    def training(self, planned_steps: int) -> Iterator[None]:
        """The block is left early if a callback says so."""
        trainer, state = self.trainer, self.trainer.state
        state.max_steps, state.epoch = planned_steps, state.epoch or 0
        state.train_batch_size = trainer.args.train_batch_size
        state.compute_steps(trainer.args, planned_steps)
        self.notify("train_begin")
        if trainer.args.eval_on_start:
            trainer.evaluate()
        with suppress(_Stopped):
            yield
        self.notify("train_end")

    @contextmanager
    def epoch(self) -> Iterator[None]:
        epoch = self.trainer.state.epoch
        self.notify("epoch_begin")
        yield
        self.trainer.state.epoch = epoch + 1
        self.notify("epoch_end")
        self._log_evaluate_save()
        if self.trainer.control.should_training_stop:
            raise _Stopped

    def optimise(self, phase: Phase, early_stopping: EarlyStopping | None) -> dict[str, float]:
        """With a fresh optimiser and seed, the result depends on the weights and `phase` alone."""
        trainer, args, state = self.trainer, self.trainer.args, self.trainer.state
        epoch, start, losses, is_stopped = state.epoch, time.perf_counter(), [], False
        last_step = state.global_step + phase.steps
        state.max_steps = max(state.max_steps, last_step)
        bar = tqdm(desc=phase.name.capitalize(), total=phase.steps, unit=" steps", disable=not args.shows_progress)
        with bar, self._prepared(phase) as (model, batches):
            for step in range(1, phase.steps + 1):
                self.notify("step_begin")
                losses.append(self._step(model, batches, f"The loss of the {phase.name} diverged at step {step}"))
                state.global_step, state.epoch = state.global_step + 1, epoch + step / phase.steps
                bar.update()
                self.notify("step_end")
                if state.global_step == state.max_steps:  # Only the method knows whether another phase follows.
                    trainer.control.should_training_stop = False
                self._log_evaluate_save()
                is_stopped = trainer.control.should_training_stop or trainer.control.should_epoch_stop
                if is_stopped or (early_stopping and early_stopping(step)):
                    break
        steps = len(losses)  # A very small `max_steps` leaves some phases none.
        metrics = {"steps": steps, "loss": sum(losses) / max(steps, 1), "seconds": time.perf_counter() - start}
        return metrics | {"stopped": True} if is_stopped and steps < phase.steps else metrics

    def notify(self, event: str, **details: Any) -> None:
        trainer = self.trainer
        call = getattr(trainer.callback_handler, f"on_{event}")
        trainer.control = call(trainer.args, trainer.state, trainer.control, **details)

    def _step(self, model: nn.Module, batches: Iterator[dict[str, Any]], divergence: str) -> float:
        trainer, accelerator, loss = self.trainer, self.trainer.accelerator, 0.0
        for left in reversed(range(trainer.args.gradient_accumulation_steps)):
            with accelerator.no_sync(model) if left else nullcontext():
                loss += trainer.training_step(model, next(batches)).item()
            if left:
                self.notify("substep_end")
        if not abs(loss) < torch.inf:
            raise Diverged(f"{divergence}; lower the learning rate or --reversal")
        if trainer.args.max_grad_norm > 0:
            accelerator.clip_grad_norm_(model.parameters(), trainer.args.max_grad_norm)
        self.notify("pre_optimizer_step")
        trainer.optimizer.step()
        self.notify("optimizer_step")
        self._learning_rate = trainer.lr_scheduler.get_last_lr()[0]
        if not accelerator.optimizer_step_was_skipped:
            trainer.lr_scheduler.step()
        trainer.optimizer.zero_grad()
        self._unlogged_losses.append(loss)
        return loss

    def _log_evaluate_save(self) -> None:
        trainer, control = self.trainer, self.trainer.control
        if control.should_log and self._unlogged_losses:
            loss = trainer.accelerator.gather(torch.tensor(self._unlogged_losses, device=trainer.args.device)).mean()
            self._unlogged_losses.clear()
            trainer.log({"loss": loss.item(), "learning_rate": self._learning_rate})
        if control.should_evaluate:
            trainer.evaluate()
        if control.should_save and trainer.save_checkpoint():
            self.notify("save")

    @contextmanager
    def _prepared(self, phase: Phase) -> Iterator[tuple[nn.Module, Iterator[dict[str, Any]]]]:
        """The model, frozen but for what the phase trains, and the batches. Each process draws its own."""
        trainer, args, model = self.trainer, self.trainer.args, self.trainer.model
        seed = [args.seed, zlib.crc32(phase.name.encode()), args.process_index]
        set_seed(zlib.crc32(repr(seed).encode()))
        seed[0] = args.seed if args.data_seed is None else args.data_seed
        count = phase.steps * args.gradient_accumulation_steps
        batches = Batches(phase.sets, args.per_device_train_batch_size, count, seed, model.config.pos_size > 0)
        loader = torch.utils.data.DataLoader(batches, batch_size=None)

        trained = set(phase.loss.trained_parts(model, phase.role).parameters())
        frozen = [weight for weight in model.parameters() if weight.requires_grad and weight not in trained]
        try:
            for weight in frozen:
                weight.requires_grad_(False)
            self.phase = phase
            self._set_up_optimiser(phase)
            trainer.callback_handler.train_dataloader = loader
            yield trainer.model_wrapped, iter(loader)
        finally:
            self.phase, trainer.model_wrapped = None, model
            for weight in frozen:
                weight.requires_grad_(True)
            model.eval().zero_grad()

    def _set_up_optimiser(self, phase: Phase) -> None:
        trainer, args, model = self.trainer, self.trainer.args, self.trainer.model
        if args.device.type != "cpu" or args.world_size > 1 or model.config.fine_tune:
            trainer.accelerator.free_memory()  # It collects all garbage, which takes as long as a small round.
        trainer.optimizer = trainer.lr_scheduler = None
        optimizer = trainer.create_optimizer()
        encoder = set(model.encoder_of(phase.role).parameters())
        for group in list(optimizer.param_groups):
            slow = [weight for weight in group["params"] if weight in encoder]
            group |= {"params": [one for one in group["params"] if one not in encoder], "lr": phase.learning_rate}
            if slow:
                optimizer.add_param_group(group | {"params": slow, "lr": args.encoder_learning_rate})
        trainer.model_wrapped, trainer.optimizer = trainer.accelerator.prepare(PhaseLoss(trainer, phase), optimizer)
        trainer.accelerator.sync_gradients = True
        trainer.current_gradient_accumulation_steps = args.gradient_accumulation_steps
        trainer.callback_handler.optimizer = trainer.optimizer
        trainer.callback_handler.lr_scheduler = trainer.create_scheduler(phase.steps)
