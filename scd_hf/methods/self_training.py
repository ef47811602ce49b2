"""Adapting a trained model without its sources: it is the teacher, and a copy learns from its own pseudo-labels.

No source holds the student to the task. So it ends averaged with the teacher, and a guard that needs no labels keeps
the teacher if the text is unfit or the student has drifted.
"""

import logging

import torch

from scd_hf.inference.metrics import overlap
from scd_hf.methods.pseudo_label import PseudoLabel
from scd_hf.methods.scd import Scd
from scd_hf.methods.target_labels import adopt_teacher, learn_target_labels
from scd_hf.training.run import Run

logger = logging.getLogger(__name__)

# Below this F1 between the two taggers' spans, the student has drifted. Sound runs have over 0.8.
MIN_AGREEMENT = 0.7


class SelfTraining(PseudoLabel):
    name = "self-training"

    def train(self, run: Run) -> None:
        if run.domains.target_labelled:  # Labels hold the student to the task.
            return super().train(run)
        if fault := run.why_unfit():
            adopt_teacher(run)
            return keep_teacher(run, f"The text is unfit to adapt to: {fault}")
        super().train(run)
        text = run.domains.unlabelled
        agreement = run.history[-1]["agreement"] = overlap(run.targets(text, "teacher"), run.targets(text, "student"))
        if agreement < MIN_AGREEMENT:
            keep_teacher(run, f"The student drifted: its targets agree with the teacher's at an F1 of {agreement:.2f}")

    def train_teacher(self, run: Run) -> None:
        adopt_teacher(run)
        learn_target_labels(run)

    def train_student(self, run: Run) -> None:
        run.copy("teacher", "student")

    def train_rounds(self, run: Run) -> None:
        super().train_rounds(run)
        if run.args.teacher_weight and run.args.rounds:
            average_with_teacher(run)


class SourceFreeScd(SelfTraining):
    name = "scd"
    loss_terms = Scd.loss_terms


@torch.no_grad()
def average_with_teacher(run: Run) -> None:
    """The mean of the two taggers' weights keeps what the rounds have corrected, and undoes much of their drift."""
    student, teacher = run.model.network_of("student"), run.model.network_of("teacher")
    for weight, teachers in zip(student.parameters(), teacher.parameters(), strict=True):
        weight.lerp_(teachers, run.args.teacher_weight)
    run.fit_threshold("student")
    run.log("average", "student", steps=0, loss=run.history[-1]["loss"])


def keep_teacher(run: Run, reason: str) -> None:
    run.copy("teacher", "student")
    run.model.config.provenance = {**(run.model.config.provenance or {}), "kept the teacher": reason}
    logger.warning("%s. The model stays as it was.", reason)
