"""Domain-adversarial training (Ganin and Lempitsky, 2015): the student of SCD, without the rounds.

    loss = tagging on the source + domain loss on source and target domain

The domain head learns to tell the domains apart. Its gradient reaches the tagger reversed and times λ.
"""

from dataclasses import dataclass

import torch

from scd_hf.methods.base import Method
from scd_hf.methods.source_only import train_teacher
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.tagger import TaggerOutput
from scd_hf.training.losses import Loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import Batch


@dataclass(frozen=True)
class DomainLoss(Loss):
    strength: float  # λ
    ramp: float

    def extra(self, model: ScdForTokenClassification, tagged: TaggerOutput, batch: Batch) -> torch.Tensor:
        reversal = self.strength * (min(batch.progress / self.ramp, 1) if self.ramp else 1)
        return model.domain_head(tagged, batch.lengths, batch.domain_ids, reversal)


class Adversarial(Method):
    name = "adversarial"

    def train(self, run: Run) -> None:
        self.train_teacher(run)
        self.train_student(run)

    def train_teacher(self, run: Run) -> None:
        train_teacher(run)

    def train_student(self, run: Run) -> None:
        args = run.args
        if args.warm_start or not args.student_steps:
            run.copy("teacher", "student")
        if args.student_steps:
            labelled = run.domains.labelled_sets(args.filter_after_teacher)
            sets = [*labelled, run.domains.unlabelled_set()]  # Each fills half of a batch.
            loss = DomainLoss(run.strength * args.reversal, args.reversal_ramp)
            run.fit(Phase("student", sets, args.student_steps, args.learning_rate, loss, stops_early=True))

    def planned_steps(self, run: Run) -> int:
        return run.args.teacher_steps + run.args.student_steps
