"""The baseline: a tagger trained on the source, which never sees the pool.

It standardises with the source's statistics and decides by the plain argmax.
"""

from scd_hf.training.own_labels import learn_own_labels
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run

READS_POOL = False
NEEDS_SOURCE = False


def train(run: Run) -> None:
    train_teacher(run)
    run.copy("teacher", "student")


def train_teacher(run: Run) -> None:
    args, sets = run.args, run.domains.labelled_sets()
    if not run.domains.sources:
        run.adopt_teacher()
        return learn_own_labels(run)
    run.model.teacher.decision.reset()  # A model that was trained before has another text's.
    run.fit(Phase("teacher", sets, args.teacher_steps, args.learning_rate, role="teacher", stops_when_level=True))
