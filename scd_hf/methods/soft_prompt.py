"""Soft-prompt joint learning (Soft Prompt Guided Joint Learning for Cross-Domain Sentiment Analysis).

    loss = α · tagging on the source + β · restoring masked parts of speech on source and pool

Prompts and POS embeddings belong to the network (modeling/soft_prompts.py), so that any method can use them.
docs/soft-prompt.md lists the choices made where the paper is silent.
"""

from dataclasses import replace

from scd_hf.training.phases import Phase
from scd_hf.training.run import Run

# The pool serves only the syntax task, so it gets one sentence for every four of the source.
POOL_SHARE = 0.25


def train(run: Run) -> None:
    args = run.args
    sets = [*run.domains.labelled_sets(), replace(run.domains.pool_set(), batch_share=POOL_SHARE)]
    steps = args.teacher_steps + args.student_steps + args.rounds * args.round_steps
    run.fit(Phase("student", sets, steps, args.learning_rate, stops_when_level=True))
    run.copy("student", "teacher")  # There is one tagger, and the checkpoint holds it in both places.
