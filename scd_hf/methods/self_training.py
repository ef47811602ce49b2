"""Adapting a trained model without its sources: it is the teacher, and a copy learns from its own pseudo-labels.

No source holds the student to the task. So it ends averaged with the teacher, and a guard that needs no labels keeps
the teacher if the text is unfit or the student has drifted.
"""

import logging
from copy import deepcopy

from scd_hf.inference.metrics import overlap
from scd_hf.methods.pseudo_label import PseudoLabel
from scd_hf.methods.scd import Scd, average
from scd_hf.methods.target_labels import adopt_teacher, label_steps, learn_target_labels
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.statement_guard import hold_counts, polarity_agreement, sentence_log_odds
from scd_hf.training.statement_pseudo_labels import statement_pseudo_labels
from scd_hf.training.statements import StatementLoss

logger = logging.getLogger(__name__)

KEPT_TEACHER, KEPT_STATEMENTS = "kept the teacher", "kept the teacher's statements"
# Below this F1 between the two taggers' spans, the student has drifted. Across languages, sound runs fall below 0.7.
MIN_AGREEMENT = 0.6
# The same for which sentences complain and praise. Sound runs stay above 0.9.
MIN_STATEMENT_AGREEMENT = 0.8
# A student that must find the teacher's targets through this much noise learns more than the teacher knew.
FEATURE_DROPOUT, WORD_DROPOUT = 0.5, 0.15
STATEMENT_LEARNING_RATE = 2e-3


class SourceFreePseudoLabel(PseudoLabel):
    """The control: the tagger's rounds alone, with the dropout that the model came with."""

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

    def planned_steps(self, run: Run) -> int:
        return label_steps(run) + run.args.rounds * run.args.round_steps


class SelfTraining(SourceFreePseudoLabel):
    """A noisy student (Xie et al., 2020), and then the statement head."""

    name = "self-training"
    reads_ratings = True

    def train(self, run: Run) -> None:
        super().train(run)
        config = run.model.config
        is_kept = KEPT_TEACHER in (config.provenance or {})
        if config.statement_head and run.args.rounds and not (is_kept or run.why_unfit()):
            self.train_statements(run)

    def train_rounds(self, run: Run) -> None:
        config = run.model.config
        own = config.feature_dropout, config.word_dropout
        config.feature_dropout, config.word_dropout = FEATURE_DROPOUT, WORD_DROPOUT
        try:
            super().train_rounds(run)
        finally:
            config.feature_dropout, config.word_dropout = own

    def train_statements(self, run: Run) -> None:
        """A target takes its statement's polarity, so that is adapted too."""
        args, text, head = run.args, run.domains.unlabelled, run.model.heads["statements"]
        before = run.head_logits(text, "statements")
        sets = [run.domains.unlabelled_set(statement_pseudo_labels(text, before))]
        teacher, steps = deepcopy(head), args.rounds * args.round_steps
        run.fit(Phase("statements", sets, steps, STATEMENT_LEARNING_RATE, StatementLoss(), role=None))
        average(head, teacher, args.teacher_weight)

        of_teacher = sentence_log_odds(text, before)
        of_student = hold_counts(head, sentence_log_odds(text, run.head_logits(text, "statements")), of_teacher)
        agreement = run.history[-1]["statement_agreement"] = polarity_agreement(of_student, of_teacher)
        if agreement < MIN_STATEMENT_AGREEMENT:
            head.load_state_dict(teacher.state_dict())
            reason = f"The statements drifted: they agree with the teacher's at an F1 of {agreement:.2f}"
            run.model.config.provenance = {**(run.model.config.provenance or {}), KEPT_STATEMENTS: reason}
            logger.warning("%s. They stay as they were.", reason)

    def planned_steps(self, run: Run) -> int:
        statement_steps = run.args.rounds * run.args.round_steps if run.model.config.statement_head else 0
        return super().planned_steps(run) + statement_steps


class SourceFreeScd(SourceFreePseudoLabel):
    name = "scd"
    loss_terms = Scd.loss_terms


def keep_teacher(run: Run, reason: str) -> None:
    run.copy("teacher", "student")
    run.model.config.provenance = {**(run.model.config.provenance or {}), KEPT_TEACHER: reason}
    logger.warning("%s. The model stays as it was.", reason)
