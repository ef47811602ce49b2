"""The baseline: a tagger trained on the source, which never sees the target's text.

It standardises with the source's statistics and decides by the plain argmax.
"""

from collections.abc import Sequence

from scd_hf.training.adapter import Adapter
from scd_hf.training.phase_trainer import Phase
from scd_hf.training.sampler import SentenceSet

READS_POOL = False


def run(trainer: Adapter) -> None:
    train_teacher(trainer, trainer.domains.labelled_sets())
    trainer.copy_weights("teacher", "student")


def train_teacher(trainer: Adapter, sets: Sequence[SentenceSet] = ()) -> None:
    """By default on the sources alone, so that labelled target sentences can show how far off its odds are."""
    args, sets = trainer.args, sets or trainer.domains.source_sets()
    trainer.model.teacher.decision.is_fitted.fill_(False)  # A model that was trained before has another text's share.
    trainer.run_stage(
        Phase("teacher", sets, args.teacher_steps, args.learning_rate, role="teacher", stops_when_level=True)
    )
