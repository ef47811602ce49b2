"""The baseline: a tagger trained on the source, which never sees the target domain.

It standardises with the source's statistics and decides by the plain argmax.
"""

from scd_hf.methods.base import Method
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run


class SourceOnly(Method):
    name = "source-only"
    needs_target = False

    def train(self, run: Run) -> None:
        train_teacher(run)
        run.copy("teacher", "student")

    def planned_steps(self, run: Run) -> int:
        return run.args.teacher_steps


def train_teacher(run: Run) -> None:
    args, sets = run.args, run.domains.labelled_sets()
    run.model.teacher.decision.reset()  # A model that was trained before has another text's threshold.
    run.fit(Phase("teacher", sets, args.teacher_steps, args.learning_rate, role="teacher", stops_early=True))
