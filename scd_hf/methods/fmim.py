"""Fine-grained mutual information maximisation (Chen and Wan, 2022).

    loss = tagging on the source + λ · (H(Y|X) − H(Y))

Both entropies are over the tag distributions of a batch's words, of both domains. The first makes each word's tag
sure. The second keeps O from taking everything, and is dropped once H(Y) ≥ ρ. It takes as many steps as `scd`.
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
class MutualInformationLoss(Loss):
    weight: float = 0.01  # λ
    enough_entropy: float = 0.5  # ρ

    def extra(self, model: ScdForTokenClassification, tagged: TaggerOutput, batch: Batch) -> torch.Tensor:
        probabilities = tagged.logits.softmax(1)
        conditional, marginal = _entropy(probabilities).mean(), _entropy(probabilities.mean(0))
        return self.weight * (conditional - marginal * (marginal < self.enough_entropy))


class Fmim(Method):
    name = "fmim"

    def train(self, run: Run) -> None:
        args = run.args
        train_teacher(run)
        if args.warm_start:
            run.copy("teacher", "student")
        sets = [*run.domains.labelled_sets(), run.domains.unlabelled_set()]
        steps = args.student_steps + args.rounds * args.round_steps
        run.fit(Phase("student", sets, steps, args.learning_rate, MutualInformationLoss(), stops_early=True))


def _entropy(probabilities: torch.Tensor) -> torch.Tensor:
    return -(probabilities * probabilities.clamp(min=1e-12).log()).sum(-1)
