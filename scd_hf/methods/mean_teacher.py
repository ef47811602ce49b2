"""Mean teacher, after AHF (Zhou et al., 2021): the teacher is a moving average of an adversarial student.

    loss = tagging on the source + domain loss + tagging on unlabelled text, with the teacher's tags of that batch

It takes as many steps as `scd`, and fits the teacher's threshold again after each round's worth of them.
"""

from dataclasses import dataclass, replace

import torch
from torch import nn

from scd_hf.methods.adversarial import Adversarial, DomainLoss
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.tagger import TaggerOutput
from scd_hf.training.encoded_text import words_of
from scd_hf.training.losses import tagging_loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import UNTAGGED, Batch


@dataclass(frozen=True)
class MeanTeacherLoss(DomainLoss):
    per: str
    decay: float = 0.95
    needs_teacher = True

    @torch.no_grad()
    def follow(self, teacher: nn.Module, student: nn.Module) -> None:
        for average, weight in zip(teacher.parameters(), student.parameters(), strict=True):
            average.lerp_(weight, 1 - self.decay)

    def extra(self, model: ScdForTokenClassification, tagged: TaggerOutput, batch: Batch) -> torch.Tensor:
        self.follow(model.network_of("teacher").eval(), model.network_of("student"))
        with torch.no_grad():
            logits = model.tag(words_of(model, batch.inputs, "teacher"), "teacher", batch.domain_ids).logits
            tags = model.teacher.decision(logits, batch.lengths).argmax(1)
        taught = replace(batch, tags=tags.masked_fill(batch.tags != UNTAGGED, UNTAGGED))
        return super().extra(model, tagged, batch) + tagging_loss(tagged.logits, taught, self.per)


class MeanTeacher(Adversarial):
    name = "mean-teacher"

    def train(self, run: Run) -> None:
        args = run.args
        super().train(run)
        run.copy("student", "teacher")
        sets = [*run.domains.labelled_sets(args.filter_after_teacher), run.domains.unlabelled_set()]
        loss = MeanTeacherLoss(run.strength * args.reversal, ramp=0, per=args.loss_per)
        for number in range(1, args.rounds + 1):
            phase = Phase(f"round {number}", sets, args.round_steps, args.round_learning_rate, loss)
            run.fit(phase, compare_with=run.pseudo_labels("student"))
            run.fit_threshold("teacher")

    def planned_steps(self, run: Run) -> int:
        return super().planned_steps(run) + run.args.rounds * run.args.round_steps
