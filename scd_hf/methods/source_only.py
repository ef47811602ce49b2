"""The baseline: a tagger trained on the source, which never sees the target's text.

It standardises with the source's statistics and decides by the plain argmax.
"""

from scd_hf.training.adapter import Adapter
from scd_hf.training.phase_trainer import Phase

READS_POOL = False


def run(trainer: Adapter) -> None:
    train_teacher(trainer)
    trainer.copy_weights("teacher", "student")


def train_teacher(trainer: Adapter) -> None:
    args, sets = trainer.args, trainer.domains.labelled_sets()
    trainer.model.teacher.decision.is_fitted.fill_(False)  # A model that was trained before has another text's share.
    trainer.run_stage(
        Phase("teacher", sets, args.teacher_steps, args.learning_rate, role="teacher", stops_when_level=True)
    )
