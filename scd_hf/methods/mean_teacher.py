"""Mean teacher, after AHF (Zhou et al., 2021): the teacher is a moving average of an adversarial student.

    loss = tagging on the source + domain loss + tagging on the pool, with the teacher's tags of that batch

It takes as many steps as `scd`, and fits the teacher's threshold again after each round's worth of them.
"""

from dataclasses import dataclass, replace

import torch
from torch import nn

from scd_hf.methods.adversarial import DomainLoss, train_student
from scd_hf.methods.source_only import train_teacher
from scd_hf.modeling import ScdForTokenClassification, ScdOutput
from scd_hf.training.losses import tagging_loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import UNTAGGED, Batch

DECAY = 0.95


@dataclass(frozen=True)
class MeanTeacherLoss(DomainLoss):
    per: str
    decay: float = DECAY
    needs_teacher = True

    @torch.no_grad()
    def follow(self, teacher: nn.Module, student: nn.Module) -> None:
        for average, weight in zip(teacher.parameters(), student.parameters(), strict=True):
            average.lerp_(weight, 1 - self.decay)

    def extra(self, model: ScdForTokenClassification, output: ScdOutput, batch: Batch) -> torch.Tensor:
        self.follow(model.network_of("teacher").eval(), model.network_of("student"))
        with torch.no_grad():
            tags = model.teacher.decision(model(**batch.inputs, role="teacher").word_logits, batch.lengths).argmax(1)
        taught = replace(batch, tags=tags.masked_fill(batch.tags != UNTAGGED, UNTAGGED))
        return output.domain_loss + tagging_loss(output.word_logits, taught, self.per)


def train(run: Run) -> None:
    args = run.args
    train_teacher(run)
    train_student(run)
    run.copy("student", "teacher")
    sets = [*run.domains.labelled_sets(), run.domains.pool_set()]
    loss = MeanTeacherLoss(args.reversal, ramp=0, per=args.loss_per)
    for number in range(1, args.rounds + 1):
        phase = Phase(f"round {number}", sets, args.round_steps, args.round_learning_rate, loss)
        run.fit(phase, compare_with=run.pseudo_labels("student"))
        run.fit_threshold("teacher")
