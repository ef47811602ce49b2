"""Self-training through classifier disagreement (Sun, Zhang, Mensah, Aletras, Mao and Liu, WWW 2023).

A teacher knows only the source, and a student is also pushed to ignore the domain. Where they tag an unlabelled
sentence differently, the student's tags hold what adapting has taught it, so these sentences get a term of their own:

    loss = mean over the source + mean over D_d (they disagree) + η · mean over D_a (they agree)

In the end, and unlike in the paper, the student is averaged with the teacher.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from scd_hf.methods.adversarial import Adversarial
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import SentenceSet


class Scd(Adversarial):
    """The teacher, the adversarial student, and the rounds. A subclass may replace any of the three phases."""

    name = "scd"

    def train(self, run: Run) -> None:
        self.train_teacher(run)
        self.train_student(run)
        self.train_rounds(run)

    def train_rounds(self, run: Run) -> None:
        args = run.args
        teacher_tags = run.pseudo_labels("teacher")
        labelled = run.domains.labelled_sets(args.filter_after_teacher)
        for number in range(1, args.rounds + 1):
            student_tags = run.pseudo_labels("student")
            disagree = run.domains.unlabelled.sentences_with(teacher_tags != student_tags)
            # For `auto`: the paper finds a small η best for distant domains, and those have much disagreement.
            eta = args.eta if isinstance(args.eta, int | float) else float(1 - disagree.mean())

            pseudo_labelled = run.domains.unlabelled_set(run.pseudo_labels("student", args.abstain))
            sets = [*labelled, *self.loss_terms(pseudo_labelled, disagree, eta)]
            phase = Phase(f"round {number}", sets, args.round_steps, args.round_learning_rate)
            metrics = run.fit(
                phase, student_tags, disagreed=int(disagree.sum()), agreed=int((~disagree).sum()), eta=eta
            )
            if metrics["changed"] < args.min_change:
                break
        self.average_with_teacher(run)

    def average_with_teacher(self, run: Run) -> None:
        args = run.args
        began_as_teacher = args.warm_start or not args.student_steps  # The mean of unrelated weights is noise.
        if args.teacher_weight and args.rounds and began_as_teacher:
            teacher_weight = 1 - run.strength * (1 - args.teacher_weight)
            with run.loop.epoch():
                average(run.model.network_of("student"), run.model.network_of("teacher"), teacher_weight)
                run.fit_threshold("student")
                run.log("average", "student", steps=0, loss=run.history[-1]["loss"])

    def loss_terms(self, pseudo_labelled: SentenceSet, disagree: np.ndarray, eta: float) -> list[SentenceSet]:
        """D_d and D_a, unless empty. They fill half of each batch, so the source is resampled to their size."""
        d_d = replace(pseudo_labelled, sentences=np.flatnonzero(disagree))
        d_a = replace(pseudo_labelled, sentences=np.flatnonzero(~disagree), weight=eta)
        terms = [term for term in (d_d, d_a) if len(term.sentences) and term.weight]
        return [replace(term, batch_fraction=1 / len(terms)) for term in terms]

    def planned_steps(self, run: Run) -> int:
        return super().planned_steps(run) + run.args.rounds * run.args.round_steps


@torch.no_grad()
def average(student: nn.Module, teacher: nn.Module, teacher_weight: float) -> None:
    """The mean of the two networks' weights keeps what the student has corrected, and undoes much of its drift."""
    for weight, teachers in zip(student.parameters(), teacher.parameters(), strict=True):
        if weight.requires_grad:
            weight.lerp_(teachers, teacher_weight)
