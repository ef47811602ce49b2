"""One tagger from corpora that disagree on what a target is.

While it learns, each corpus has a layer of its own that corrects the tagger's logits. The corpus's habits go there, and
are dropped with it.
"""

from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import nn

from scd_hf.methods import Method
from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.encoded_text import words_of
from scd_hf.training.losses import Loss
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sampler import Batch


@dataclass(frozen=True)
class ConventionLoss(Loss):
    """A word's tags are its tag and its corpus. Only a usual corpus also teaches the uncorrected logits."""

    is_usual: tuple[bool, ...]

    def trained_parts(self, model: ScdForTokenClassification, role: Role | None) -> nn.ModuleDict:
        return nn.ModuleDict({**super().trained_parts(model, role), "corrections": model.corrections})

    def value(
        self, model: ScdForTokenClassification, batch: Batch, role: Role | None, args: ScdTrainingArguments
    ) -> torch.Tensor:
        output = model.tag(words_of(model, batch.inputs), "teacher", batch.domain_ids)
        tags, corpus = batch.tags.unbind(1)
        of_each_corpus = model.get_submodule("corrections")(output.states).unflatten(1, (len(self.is_usual), -1))
        corrected = output.logits + of_each_corpus[torch.arange(len(tags)), corpus]
        plain = torch.where(corpus.new_tensor(self.is_usual)[corpus, None] > 0, output.logits, corrected)
        return (nn.functional.cross_entropy(corrected, tags) + nn.functional.cross_entropy(plain, tags)) / 2


@dataclass(frozen=True)
class Conventions(Method):
    """In place of `source-only`, for one source whose records have the number of their `corpus`."""

    is_usual: tuple[bool, ...]
    name = "source-only"
    needs_target = False

    def train(self, run: Run) -> None:
        model, args, (source,) = run.model, run.args, run.domains.sources
        text, classifier = source.text, model.teacher.classifier
        corpora = torch.tensor(text.column("corpus")).repeat_interleave(torch.from_numpy(text.lengths))
        tags = torch.stack([cast(torch.Tensor, source.tags), corpora], dim=1)
        model.corrections = nn.Linear(
            classifier.in_features, len(self.is_usual) * classifier.out_features, device=model.device
        )
        for weight in model.corrections.parameters():
            nn.init.zeros_(weight)
        sets, loss = [replace(source, tags=tags)], ConventionLoss(self.is_usual)
        run.fit(Phase("teacher", sets, args.teacher_steps, args.learning_rate, loss, role="teacher"))
        del model.corrections
        run.copy("teacher", "student")
