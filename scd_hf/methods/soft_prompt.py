"""Soft-prompt joint learning (Soft Prompt Guided Joint Learning for Cross-Domain Sentiment Analysis).

    loss = α · tagging on the source + β · restoring masked parts of speech on source and target domain

Prompts and POS embeddings belong to the network (modeling/soft_prompts.py), so that any method can use them.
docs/research/soft-prompt.md lists the choices made where the paper is silent.
"""

from dataclasses import replace

from scd_hf.methods.base import Method
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run

# Unlabelled text serves only the syntax task, so it gets one sentence for every four of the source.
UNLABELLED_RATIO = 0.25


class SoftPrompt(Method):
    name = "soft-prompt"

    def train(self, run: Run) -> None:
        sets = [*run.domains.labelled_sets(), replace(run.domains.unlabelled_set(), batch_fraction=UNLABELLED_RATIO)]
        run.fit(Phase("student", sets, self.planned_steps(run), run.args.learning_rate, stops_early=True))
        run.copy("student", "teacher")  # There is one tagger, and the checkpoint holds it in both places.
