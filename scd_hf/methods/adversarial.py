"""Domain-adversarial training (Ganin and Lempitsky, 2015): the student of SCD, without the rounds.

    loss = tagging on the source + domain loss on source and target

The domain head learns to tell the domains apart. Its gradient reaches the tagger reversed and times λ.
"""

from dataclasses import dataclass

import torch

from scd_hf.methods.source_only import train_teacher
from scd_hf.modeling import ScdForTokenClassification, ScdOutput
from scd_hf.training.adapter import Adapter
from scd_hf.training.losses import Loss
from scd_hf.training.phase_trainer import Phase
from scd_hf.training.sampler import Batch


@dataclass(frozen=True)
class DomainLoss(Loss):
    strength: float
    ramp: float

    def reversal(self, batch: Batch) -> float:
        return self.strength * (min(batch.progress / self.ramp, 1) if self.ramp else 1)

    def extra(self, model: ScdForTokenClassification, output: ScdOutput, batch: Batch) -> torch.Tensor:
        return output.domain_loss


def run(trainer: Adapter) -> None:
    train_teacher(trainer)
    train_student(trainer)


def train_student(trainer: Adapter) -> None:
    args = trainer.args
    if args.warm_start:
        trainer.copy_weights("teacher", "student")
    sets = [*trainer.domains.labelled_sets(), trainer.domains.pool_set()]  # Each batch is half source, half target.
    loss = DomainLoss(args.reversal, args.reversal_ramp)
    trainer.run_stage(Phase("student", sets, args.student_steps, args.learning_rate, loss, stops_when_level=True))
