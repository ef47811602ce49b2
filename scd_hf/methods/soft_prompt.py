"""Soft-prompt joint learning (Soft Prompt Guided Joint Learning for Cross-Domain Sentiment Analysis).

    loss = α · tagging on the source + β · restoring masked parts of speech on source and target

Prompts and POS embeddings belong to the network (modeling/soft_prompts.py), so that any method can use them.
docs/soft-prompt.md lists the choices made where the paper is silent.
"""

from dataclasses import replace

from scd_hf.training.adapter import Adapter
from scd_hf.training.phase_trainer import Phase

SETTINGS = {"encoder": "google-t5/t5-small", "prompts": 4, "pos_size": 16, "syntax_weight": 0.02}
# The pool serves only the syntax task, so it gets one sentence for every four of the source.
POOL_SHARE = 0.25


def run(trainer: Adapter) -> None:
    args = trainer.args
    sets = [*trainer.domains.labelled_sets(), replace(trainer.domains.pool_set(), batch_share=POOL_SHARE)]
    steps = args.teacher_steps + args.student_steps + args.rounds * args.round_steps
    trainer.run_stage(Phase("student", sets, steps, args.learning_rate, stops_when_level=True))
    trainer.copy_weights("student", "teacher")  # There is one tagger, and the checkpoint holds it in both places.
