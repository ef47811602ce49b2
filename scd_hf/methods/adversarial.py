"""Domain-adversarial training (Ganin and Lempitsky, 2015): the student of SCD, without the rounds.

    loss = tagging on the source + domain loss on source and pool

The domain head learns to tell the domains apart. Its gradient reaches the tagger reversed and times λ.
"""

from dataclasses import dataclass

import torch

from scd_hf.methods.source_only import train_teacher
from scd_hf.modeling import ScdForTokenClassification, ScdOutput
from scd_hf.training.losses import Loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import Batch


@dataclass(frozen=True)
class DomainLoss(Loss):
    strength: float
    ramp: float

    def reversal(self, batch: Batch) -> float:
        return self.strength * (min(batch.progress / self.ramp, 1) if self.ramp else 1)

    def extra(self, model: ScdForTokenClassification, output: ScdOutput, batch: Batch) -> torch.Tensor:
        return output.domain_loss


def train(run: Run) -> None:
    train_teacher(run)
    train_student(run)


def train_student(run: Run) -> None:
    args = run.args
    if not (args.student_steps and run.domains.sources):  # Without a source, there is nothing to tell from the pool.
        return run.copy("teacher", "student")
    if args.warm_start:
        run.copy("teacher", "student")
    sets = [*run.domains.labelled_sets(), run.domains.pool_set()]  # Each batch is half source, half pool.
    loss = DomainLoss(args.reversal, args.reversal_ramp)
    run.fit(Phase("student", sets, args.student_steps, args.learning_rate, loss, stops_when_level=True))
